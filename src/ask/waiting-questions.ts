import { openPlanToExamine } from './examine/session.js'
import { findMergedSteps } from './examine-plan.js'
import { type PlanChoice, readLikelyPlans } from './find-question.js'
import { readPlanQuestions, type StepQuestion } from './open-questions.js'

/** The questions that `tieoff ask` has left open, with no examiner called. With no choice, those of every likely plan. */
export async function listWaitingQuestions(cwd: string, choice: PlanChoice): Promise<StepQuestion[]> {
  const waiting: StepQuestion[] = []
  for (const { root, plan } of await readLikelyPlans(cwd, choice)) {
    if (readPlanQuestions(root, plan, []).open.length === 0) continue
    const merged = await findMergedSteps(await openPlanToExamine(root, plan))
    waiting.push(...readPlanQuestions(root, plan, merged).open)
  }
  return waiting
}
