import type { ProgressOptions } from '../engine/index.js'
import type { Plan } from '../plan/index.js'
import type { Question } from '../store/index.js'
import { type AskFlags, examinePlan, type PlanExamination } from './examine-plan.js'
import { rememberAskedPlan } from './find-question.js'
import { type PlanQuestions, questionJson, readPlanQuestions } from './open-questions.js'

export type AskedPlan = PlanExamination & PlanQuestions

/** What `tieoff ask --json` prints. */
export interface AskResult extends PlanExamination {
  /** Those that are still open. */
  questions: Question[]
  answered: number
  probes: number
}

/** Examines the steps that need it, and gives the questions that wait for a person. */
export async function askPlan(
  root: string,
  plan: Plan,
  flags: AskFlags,
  progress: ProgressOptions,
): Promise<AskedPlan> {
  const examination = await examinePlan(root, plan, flags, progress)
  rememberAskedPlan(root, plan)
  return { ...examination, ...readPlanQuestions(root, plan, examination.merged) }
}

export function summarizeAsking({ open, ...rest }: AskedPlan): AskResult {
  return { questions: open.map(questionJson), ...rest }
}
