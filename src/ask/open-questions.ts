import type { Answer, Plan, Step } from '../plan/index.js'
import { readExamination } from '../project/index.js'
import type { Question } from '../store/index.js'

export interface StepQuestion {
  step: Step
  question: Question
  answer?: Answer | undefined
}

/** What the examiner has given for the steps that are still to be done. */
export interface PlanQuestions {
  /** Those of foundations first, and then in the plan's order. */
  all: StepQuestion[]
  open: StepQuestion[]
  answered: number
  probes: number
}

export function readPlanQuestions(root: string, plan: Plan, merged: string[]): PlanQuestions {
  const examined = plan.chain.steps
    .filter(({ id }) => !merged.includes(id))
    .toSorted((a, b) => Number(b.foundation) - Number(a.foundation))
    .map((step) => ({ step, questions: [], probes: [], ...readExamination(root, plan, step) }))
  const questionsOf = (step: Step) => readExamination(root, plan, step)?.questions ?? []
  const all = examined
    .flatMap(({ step, questions }) => questions.map((question) => ({ step, question })))
    .map((each) => ({ ...each, answer: findAnswer(each, plan.chain.steps, questionsOf) }))
  const open = all.filter(({ answer }) => !answer)
  return { all, open, answered: all.length - open.length, probes: examined.flatMap(({ probes }) => probes).length }
}

/** A question's result may be pinned on another step that changed it. That step's answer to its own question is no such pin. */
function findAnswer(
  { step, question }: StepQuestion,
  steps: Step[],
  questionsOf: (step: Step) => Question[],
): Answer | undefined {
  const hasInput = ({ command }: { command: string }) => command === question.command
  for (const other of steps) {
    const answer = other.answers?.find(hasInput)
    if (!answer) continue
    if (other.id === step.id || (answer.question === question.text && !questionsOf(other).some(hasInput))) return answer
  }
  return undefined
}

/** A question as scripts get it. */
export function questionJson({ question: { id, step, text, command, today, options } }: StepQuestion): Question {
  return { id, step, text, command, today, options }
}
