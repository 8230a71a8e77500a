import { CannotRunError, messageOf } from '../../../support/index.js'

/**
 * No work at all could be graded here, so the step gets no reward, which Harbor takes for an error. Harbor leaves such a
 * step out of its mean, so an error that the work could have caused must never be one of these.
 */
export class Ungradable extends CannotRunError {}

/** For the errors of something that the work has no part in. */
export function asUngradable(error: unknown): never {
  throw new Ungradable(messageOf(error))
}
