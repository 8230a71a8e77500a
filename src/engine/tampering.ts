import { hashSealedFiles } from '../project/index.js'
import { CannotRunError } from '../support/index.js'
import type { Attempt } from './attempt.js'

export const tamperingMessage =
  'The plan or a sealed file changed during the run, with no sandbox to keep the agent from it, so the run is void. Check those files, then start a new run.'

/** Without a sandbox the sealed files can only be watched. A change to one voids the run. */
export function voidIfTampered({ recorder, project }: Pick<Attempt, 'recorder' | 'project'>): void {
  const { launch, voided } = recorder.state
  const isIntact = voided || launch.isolation === 'enforced' || hashSealedFiles(project) === launch.sealedKey
  if (!isIntact) recorder.record({ type: 'voided', message: tamperingMessage })
}

export function ensureUntampered(attempt: Attempt): void {
  voidIfTampered(attempt)
  if (attempt.recorder.state.voided) throw new CannotRunError(tamperingMessage)
}
