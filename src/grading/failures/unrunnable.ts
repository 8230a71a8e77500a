import { CannotRunError } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { failingOnBase, type GradeRequest } from '../context.js'
import { serviceFailure } from './report-failures.js'

/** The failures of a tree on which no check can run. */
export const unrunnableTests = { setup: 'setup', runner: 'the test runner' }

/** A policy that carries on may keep such a tree. That is the agent's doing, and no error in the steps that follow. */
export function startsUnrunnable(request: Pick<GradeRequest, 'base' | 'kept'>): boolean {
  return failingOnBase(request).some((test) => Object.values(unrunnableTests).includes(test))
}

/**
 * On a tree that holds no work to grade, a service is either up or not written yet. Anything else is an error: checks
 * that failed for want of it would seem to be mended by whatever came next.
 */
export function ensureServed(prepared: PreparedTree, request?: GradeRequest): void {
  const inherited = request ? failingOnBase(request) : []
  // An app whose build has failed has every reason not to start.
  const down = [...prepared.downServices.values()].filter((each) => !prepared.buildFailure || each.isDatabase)
  const broken = down.find((each) => !each.isUnwritten && !inherited.includes(serviceFailure(each).test))
  if (!broken) return
  const when = request?.kept.length ? 'on the last accepted tree' : 'before any step'
  throw new CannotRunError(`The service ${broken.name} does not start ${when}: it ${broken.message}`)
}
