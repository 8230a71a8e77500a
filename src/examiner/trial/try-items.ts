import { maskLike, matchesMaskedOutcome, splitExitLine } from '../../inputs/index.js'
import { requestWithoutAnswers, type Step } from '../../plan/index.js'
import type { Probe, Question } from '../../store/index.js'
import { hashOf } from '../../support/index.js'
import type { AskedQuestion, DiscardedItem, ExaminerItems } from '../sound-items.js'
import type { InputTrial, TriedInput } from './input-trial.js'

export interface UsefulItems {
  questions: Question[]
  probes: Probe[]
  discarded: DiscardedItem[]
}

const mostQuestions = 2

/** Runs what an examiner gave, and keeps what is of use. */
export async function tryItems(trial: InputTrial, step: Step, items: ExaminerItems): Promise<UsefulItems> {
  const asked = items.questions.map(({ command }) => command)
  const commands = [...new Set([...asked, ...items.probes.map(({ command }) => command)])]
  return keepUsefulItems(step, items, await trial.run(step, commands, asked))
}

export function keepUsefulItems(step: Step, items: ExaminerItems, results: TriedInput[]): UsefulItems {
  const useful: UsefulItems = { questions: [], probes: [], discarded: [...items.discarded] }
  const resultOf = (command: string) => results.find((result) => result.command === command) as TriedInput
  const isOpen = ({ command }: AskedQuestion) => !step.answers?.some((answer) => answer.command === command)
  for (const asked of items.questions) {
    const result = resultOf(asked.command)
    const question = completeQuestion(step, asked, result)
    const isOneTooMany = isOpen(asked) && useful.questions.filter(isOpen).length === mostQuestions
    const reason =
      result.whyUseless ||
      (question.options.length < 2 && 'its options are the same outcome, once what varies is masked') ||
      (isOneTooMany && `a step has at most ${mostQuestions} questions`)
    if (reason) useful.discarded.push({ command: asked.command, reason })
    else useful.questions.push(question)
  }
  for (const probe of items.probes) {
    const { whyUseless, trouble } = resultOf(probe.command)
    // A question may be about the very thing that is unsteady today. Of a probe, no difference could be told.
    const reason = whyUseless ?? (trouble && `it ${trouble.message}`)
    if (reason) useful.discarded.push({ command: probe.command, reason })
    else useful.probes.push(probe)
  }
  return useful
}

function completeQuestion(
  step: Step,
  { text, command, options: written }: AskedQuestion,
  result: TriedInput,
): Question {
  const today = result.outcome
  const masked = withTodaysExitLine(written, today).map((option) => maskLike(option, today, command))
  const accepts = (expected: string, outcome: string) => matchesMaskedOutcome(expected, command, outcome)
  const isSame = (a: string, b: string) => a === b || (accepts(a, b) && accepts(b, a))
  const options = masked.filter((option, index) => !masked.slice(0, index).some((earlier) => isSame(earlier, option)))
  const id = `${step.id}-${hashOf([requestWithoutAnswers(step.request), text, command, options]).slice(0, 4)}`
  return { id, step: step.id, text, command, today, options }
}

/** `grep -c` prints 0 and exits with 1. An option of "0" means that outcome, and no right work could give it as written. */
function withTodaysExitLine(options: string[], today: string): string[] {
  if (options.includes(today)) return options
  return options.map((option) => (option === splitExitLine(today).text ? today : option))
}
