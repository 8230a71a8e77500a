import { openPlanToExamine } from './examine/session.js'
import { findMergedSteps } from './examine-plan.js'
import { type PlanChoice, readLikelyPlans } from './find-question.js'
import { readPlanQuestions, type StepQuestion } from './open-questions.js'

/** The questions of `tieoff ask`, each with its answer if it has one. No examiner is called. With no choice, those of every likely plan. */
export async function listWaitingQuestions(cwd: string, choice: PlanChoice): Promise<StepQuestion[]> {
  const waiting: StepQuestion[] = []
  for (const { root, plan } of await readLikelyPlans(cwd, choice)) {
    const { all, open } = readPlanQuestions(root, plan, [])
    const merged = open.length === 0 ? [] : await findMergedSteps(await openPlanToExamine(root, plan))
    waiting.push(...all.filter(({ step }) => !merged.includes(step.id)))
  }
  return waiting
}
