import { type Check, checkKindOf } from '../../plan/index.js'
import { CannotRunError } from '../../support/index.js'
import type { CheckRunner, CheckRunners } from './check-runner.js'
import { commandRunner } from './command-runner.js'

/** Throws if there is none, because a check that nothing can run must never count as passed. */
export async function loadCheckRunner(check: Check, given: CheckRunners = {}): Promise<CheckRunner> {
  const { run } = checkKindOf(check)
  if (run) return { run: (each, { execContext }) => run(each, execContext) }
  const runners: CheckRunners = { command: async () => commandRunner, ...given }
  const load = runners[check.kind]
  if (load) return load()
  throw new CannotRunError(
    `This tieoff cannot run a check of the kind "${check.kind}". Upgrade it, or remove the check.`,
  )
}
