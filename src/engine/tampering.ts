import { CannotRunError } from '../support/errors.js'
import type { Attempt } from './attempt.js'
import { sealedKeyOf } from './project.js'

const message =
  'The plan or a sealed file changed during the run, with no sandbox to keep the agent from it, so the run is void. Check those files, then start a new run.'

/** Without a sandbox the sealed files can only be watched. A change to one voids the run. */
export function ensureUntampered({ recorder, project }: Attempt): void {
  const { launch, voided } = recorder.state
  if (voided || launch.isolation === 'enforced' || sealedKeyOf(project) === launch.sealedKey) return
  recorder.record({ type: 'voided', message })
  throw new CannotRunError(message)
}
