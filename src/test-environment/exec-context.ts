import { type Installation, runToCompletion, type Services } from '../environment/index.js'
import type { GradingContext } from '../grading/index.js'
import type { ExecContext } from '../runners/index.js'
import { commandSandboxSpec, commandVariables } from './sandbox-specs.js'

interface SiteOptions {
  /** A judge that starts afresh may be given others. */
  current(): { installation: Installation; services: Services }
  limitMs: number
  isAgents: ExecContext['isAgentFile']
  /** Told when a command starts, and then how long it took. */
  onStart(): void
  onEnd(ms: number): void
}

/** A laid tree as runners and judges see it: a place to run commands in the sandbox, beside the plan's services. */
export function createExecContext(
  grader: GradingContext,
  { current, limitMs, isAgents, onStart, onEnd }: SiteOptions,
): ExecContext {
  const { runtime: host, installations } = grader
  const scratch = installations.scratch()
  const envFor = (script = '') =>
    commandVariables(grader, current().installation, current().services.variablesFor(script))
  return {
    root: current().installation.folder,
    scratch,
    cache: installations.compiled,
    env: envFor(),
    isAgentFile: isAgents,
    async exec(argv, options = {}) {
      const began = Date.now()
      onStart()
      const { installation, services } = current()
      const { folder, virtualenv } = installation
      const env = { ...envFor(argv.join(' ')), ...options.env }
      const command = { ...options, argv, cwd: options.cwd ?? folder, env, timeoutMs: limitMs }
      const exit = await runToCompletion(
        host,
        command,
        services.extendSpec(commandSandboxSpec(grader, installation, [virtualenv, scratch])),
      )
      onEnd(Date.now() - began)
      return exit
    },
  }
}
