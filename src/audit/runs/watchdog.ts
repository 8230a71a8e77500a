import { statSync } from 'node:fs'
import { availableParallelism, loadavg } from 'node:os'
import type { Sandbox } from '../../sandbox/index.js'

/** How many times slower than usual things may be just now. */
export function machineLoad(): number {
  return Math.max(1, (loadavg()[0] ?? 0) / availableParallelism())
}

export interface LogWatch {
  log: string
  /** How long the log may stay unchanged on an idle machine. */
  quietMs: number
  deadline: number
}

const startMs = 120_000

/** A runner starts its own commands, so the watch reaches the sandbox's wrapper through a variable. */
export function watchVariables(watch: LogWatch): Record<string, string> {
  return { TIEOFF_AUDIT: JSON.stringify(watch) }
}

/** Ends a runner that has stopped making progress. One that is merely slow goes on writing its log. */
export function withWatchdog(sandbox: Sandbox): Sandbox {
  return {
    name: sandbox.name,
    async run(command, spec) {
      const { TIEOFF_AUDIT, ...env } = command.env
      if (!TIEOFF_AUDIT) return sandbox.run(command, spec)
      const { log, quietMs, deadline }: LogWatch = JSON.parse(TIEOFF_AUDIT)
      const stuck = new AbortController()
      let [size, since] = [0, Date.now()]
      const timer = setInterval(() => {
        const now = statSync(log, { throwIfNoEntry: false })?.size ?? 0
        if (now !== size) [size, since] = [now, Date.now()]
        if (Date.now() > deadline || Date.now() - since > (size > 0 ? quietMs : startMs) * machineLoad()) stuck.abort()
      }, 250)
      const signal = AbortSignal.any([stuck.signal, ...(command.signal ? [command.signal] : [])])
      const exit = await sandbox.run({ ...command, env, signal }, spec).finally(() => clearInterval(timer))
      return exit.ended && !command.signal?.aborted ? { ...exit, ended: 'timed-out' } : exit
    },
  }
}
