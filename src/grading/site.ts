import { runOn } from '../environment/host.js'
import type { Installation } from '../environment/installation.js'
import type { Services } from '../environment/services/services.js'
import type { Site } from '../runners/runner.js'
import type { Grader } from './assignment.js'
import { variablesOf, viewOf } from './stage-views.js'

interface SiteOptions {
  /** A judge that starts afresh may be given others. */
  current(): { installation: Installation; services: Services }
  limitMs: number
  isAgents: Site['isAgents']
  /** Told when a command starts, and then how long it took. */
  onStart(): void
  onEnd(ms: number): void
}

/** A laid tree as runners and judges see it: a place to run commands in the sandbox, beside the plan's services. */
export function siteOf(grader: Grader, { current, limitMs, isAgents, onStart, onEnd }: SiteOptions): Site {
  const { host, installations } = grader
  const scratch = installations.scratch()
  const envFor = (script = '') => variablesOf(grader, current().installation, current().services.variablesFor(script))
  return {
    root: current().installation.folder,
    scratch,
    cache: installations.compiled,
    env: envFor(),
    isAgents,
    async exec(argv, options = {}) {
      const began = Date.now()
      onStart()
      const { installation, services } = current()
      const { folder, virtualenv } = installation
      const env = { ...envFor(argv.join(' ')), ...options.env }
      const command = { ...options, argv, cwd: options.cwd ?? folder, env, timeoutMs: limitMs }
      const exit = await runOn(host, command, services.joined(viewOf(grader, installation, [virtualenv, scratch])))
      onEnd(Date.now() - began)
      return exit
    },
  }
}
