import { count } from '../../../support/index.js'
import type { RunCommands } from '../commands.js'
import { nameSteps } from '../step-names.js'
import type { StepSummary } from '../step-summary.js'
import { type InputCard, questionCard } from './cards.js'
import type { ExaminerQuestion } from './examiner-questions.js'

interface StepQuestion {
  step: StepSummary
  question: ExaminerQuestion
}

const awaitsPerson = ({ gives, isAnswered }: ExaminerQuestion) => gives !== null && !isAnswered

export function openQuestionCards({ id, examinerQuestions }: StepSummary, commands?: RunCommands): InputCard[] {
  return examinerQuestions.filter(awaitsPerson).map((question) => questionCard(id, question, commands))
}

/** The `most` open questions that most need a look, and sentences that count the rest. */
export function overviewQuestions(
  steps: StepSummary[],
  commands: RunCommands,
  most: number,
): { shown: StepQuestion[]; notes: string[] } {
  const all = steps.flatMap((step) => step.examinerQuestions.map((question) => ({ step, question })))
  const tried = all.filter(({ question }) => awaitsPerson(question)).sort((a, b) => rankOf(a) - rankOf(b))
  const untried = all.filter(
    ({ question: { gives, words, isAnswered } }) => gives === null && words === null && !isAnswered,
  )
  const unshown = tried.slice(most)
  const merged = untried.filter(({ step }) => step.status === 'merged')
  const unfinished = untried.filter(({ step }) => step.status !== 'merged')
  const answered = steps.filter(({ hasNewAnswers }) => hasNewAnswers)
  const counted = (some: StepQuestion[], noun = 'open question') => {
    const owners = steps.filter((step) => some.some((each) => each.step === step))
    return `${count(some.length, noun)} of ${nameSteps(owners, steps)}`
  }
  const notes = [
    unshown.length > 0 &&
      `Not shown: ${counted(unshown, 'more open question')}. \`${commands.forStep('diff', 'STEP')}\` shows a step's, and \`${commands.forRun('report --open')}\` all.`,
    unfinished.length > 0 && `No finished work to try yet for ${counted(unfinished)}. See \`tieoff ask\`.`,
    merged.length > 0 && `Merged with no answer: ${counted(merged)}. See \`tieoff ask\`.`,
    answered.length > 0 && `The plan has new answers for ${nameSteps(answered, steps)}, which no grading has used yet.`,
  ]
  return { shown: tried.slice(0, most), notes: notes.flatMap((note) => note || []) }
}

/** A result that the examiner did not foresee comes first, then one that a later step changed. */
function rankOf({ question }: StepQuestion): number {
  if (question.option === null) return 0
  return question.changedBy === null ? 2 : 1
}
