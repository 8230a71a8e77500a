import type { InputRun } from '../outcome.js'
import type { InputRunner } from './input-runner.js'

// With fewer, restarting the services for each costs no more than the extra passes do.
const fewestToShare = 5

const sendsData = /\s(-[a-zA-Z]*[dFTK]|-[a-zA-Z]*X(?! *GET\b)|--(request(?! +GET\b)|data|json|form|upload|config))/

/** Whether this is one `curl` that only gets a page, perhaps piped into something that does not name a service. */
function looksLikeRead(command: string): boolean {
  const [request = '', ...filters] = command.trim().split('|')
  const isSimple = !/[;\n`]|&&|\$\(/.test(command) && !/curl|_(URL|PORT|DATA)\b/.test(filters.join())
  return isSimple && /^curl\s/.test(request) && !sendsData.test(request)
}

/**
 * Runs the requests that look like reads without restarting the services between them. A GET may still write, as to a
 * counter, so they run in order on fresh services, in reverse on fresh services, and then in order once more. Only those
 * that gave the same outcome each time are returned, and the others are left to run alone.
 */
export async function runReadsTogether(runner: InputRunner, commands: string[]): Promise<InputRun[]> {
  const reads = commands.filter(looksLikeRead)
  if (reads.length < fewestToShare) return []
  const first = await runPass(runner, reads)
  runner.refreshBeforeNext()
  const later = first && (await runPass(runner, [...reads.toReversed(), ...reads]))
  runner.refreshBeforeNext()
  if (!first || !later) return []
  return first.filter((run) =>
    later.every(({ command, outcome }) => command !== run.command || outcome === run.outcome),
  )
}

/** Gives up at the first that writes a file or hangs. */
async function runPass(runner: InputRunner, commands: string[]): Promise<InputRun[] | undefined> {
  const all: InputRun[] = []
  for (const command of commands) {
    const { runs, wroteFiles } = await runner.run([command], { keepsServices: true })
    if (wroteFiles || runs.some(({ trouble }) => trouble)) return undefined
    all.push(...runs)
  }
  return all
}
