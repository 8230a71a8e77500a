import type { ServiceFailure } from '../../environment/index.js'
import type { Step } from '../../plan/index.js'
import { type Failure, suiteOwner } from '../../store/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { type CheckResult, hasFailed } from '../checks/run-checks.js'
import { failingOnBase, type GradeRequest, type Grading, stepsInForce } from '../context.js'
import { sealedFilesInForce } from '../trees/grading-trees.js'
import { createScrubber } from './scrub.js'

/** Failures as a verdict has them: each once, the step's own first, and with no line of a sealed file. */
export async function reportFailures(grading: Grading, failures: Failure[]): Promise<Failure[]> {
  if (failures.length === 0) return []
  const { step, startResults } = grading
  const sealed = sealedFilesInForce(grading, stepsInForce(grading, step), startResults.held)
  const scrub = await createScrubber(grading, sealed)
  const isInherited = inheritedMatcher(grading)
  const rank = ({ step: owner }: Failure) => (owner === step.id ? 0 : owner === suiteOwner ? 2 : 1)
  const distinct = new Map(failures.map((each) => [[each.test, each.step, each.message].join('\n'), each]))
  return [...distinct.values()]
    .sort((a, b) => rank(a) - rank(b))
    .map((failure, index) => ({
      test: failure.test,
      step: failure.step,
      message: scrub(failure.message, index),
      ...(isInherited(failure) && { inherited: true }),
    }))
}

/** Whether a failure was there before the step began. Its own checks are never excused so. */
export function inheritedMatcher(request: Pick<GradeRequest, 'step' | 'base' | 'kept'>): (failure: Failure) => boolean {
  const inherited = new Set(failingOnBase(request))
  const fileOf = (test: string) => test.split(/::| > /)[0] ?? ''
  return ({ test, step }) => step !== request.step.id && (inherited.has(test) || inherited.has(fileOf(test)))
}

export function suiteFailure(test: string, message: string): Failure {
  return { test, step: suiteOwner, message }
}

export function serviceFailure({ name, message }: ServiceFailure): Failure {
  return suiteFailure(`service: ${name}`, message)
}

export function buildFailures({ buildFailure, environment }: PreparedTree): Failure[] {
  return buildFailure ? [suiteFailure(`build: ${environment.settings.build}`, buildFailure)] : []
}

export function tamperingFailures({ tampered }: PreparedTree, step: Step): Failure[] {
  const message = 'was rewritten or removed while the checks ran. Nothing may change a test, its data or a sealed file.'
  return [...tampered].map((test) => ({ test, step: step.id, message }))
}

export function checkFailures(results: CheckResult[], step: Step): Failure[] {
  return results
    .flatMap(({ cases }) => cases.filter(hasFailed))
    .map(({ name, failure = '' }) => ({ test: name, step: step.id, message: failure }))
}
