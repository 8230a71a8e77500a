import type { AttemptState } from '../../../engine/index.js'
import type { Step } from '../../../plan/index.js'
import { readPlanOfRun } from '../../../project/index.js'
import { InputError } from '../../../support/index.js'

/** The steps as the plan has them now, for the answers that it has gained since the run. A plan that is gone has none. */
export function readCurrentSteps(state: AttemptState): Step[] {
  const hasInputs = state.launch.outline.steps.some(
    ({ id, keys, questions = [] }) =>
      questions.length > 0 || keys.answers !== undefined || state.steps.get(id)?.compared,
  )
  try {
    return hasInputs ? readPlanOfRun(state).chain.steps : []
  } catch (error) {
    if (error instanceof InputError) return []
    throw error
  }
}
