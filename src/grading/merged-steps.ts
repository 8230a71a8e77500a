import type { Verdict } from '../store/index.js'
import type { GradeRequest, GradingContext } from './context.js'
import { verdictWithoutResults } from './required/step-test-files.js'

/** What the checks of a step that was merged before the run require of later steps. */
export async function judgeMergedStep(context: GradingContext, { step, startResults }: GradeRequest): Promise<Verdict> {
  return verdictWithoutResults({ ...context, startResults }, step)
}
