import type { AskedPlan, SavedAnswer, StepQuestion } from '../../../ask/index.js'
import { formatCost } from '../../../engine/index.js'
import { clip, count, groupBy, oneLine, someOf, typedCommand } from '../../../support/index.js'
import { resumeCommand } from './answer-text.js'
import { currentScreen, printedCard, wrapWords } from './question-card.js'

/** A pipe gets whole lines, which a script can search. */
const paragraph = (text: string) =>
  process.stdout.isTTY ? wrapWords(oneLine(text), currentScreen().columns) : [oneLine(text)]

/** What the examiner's work came to. */
export function examinationLines({
  examined,
  discarded,
  usage,
  open,
  answered,
  probes,
  unexamined,
  merged,
}: AskedPlan): string[] {
  const cost = usage.cost === undefined ? '; the examiner reported no cost' : ` for ${formatCost(usage.cost)}`
  const work = examined.length > 0 && `Examined ${count(examined.length, 'step')}${cost}.`
  const reuse = unexamined.length === 0 ? 'No step needed the examiner.' : ''
  const questions = `${count(open.length, 'open question')}${answered > 0 ? `, ${answered} answered` : ''}`
  return [
    ...discarded.map(
      ({ step, command, reason }) => `Step ${step}: discarded \`${clip(oneLine(command), 120)}\`, because ${reason}`,
    ),
    ...(merged.length > 0 ? [`Skipped ${count(merged.length, 'step')} whose work is already merged.`] : []),
    `${work || reuse} The plan has ${questions} and ${count(probes, 'probe')}.`,
  ].flatMap(paragraph)
}

export function unexaminedLines({ unexamined }: AskedPlan): string[] {
  return [...groupBy(unexamined, ({ message }) => message)].flatMap(([message, steps]) => {
    const ids = someOf(
      steps.map(({ step }) => step),
      30,
    )
    return paragraph(`${steps.length > 1 ? `Steps ${ids} were` : `Step ${ids} was`} not examined. ${message}`)
  })
}

/** A question with the commands that answer it. */
export function printedQuestion(asked: StepQuestion, planPath?: string): string[] {
  const { id, options } = asked.question
  const command = typedCommand(['tieoff', 'answer', id, ...(planPath === undefined ? [] : ['--plan', planPath])])
  const card = printedCard(asked, currentScreen())
  return ['', ...card, '', ...options.map((_, at) => `  ${oneLine(command)} --option ${at + 1}`)]
}

/** What is left, and what to do next. */
export async function closingLines(
  asked: AskedPlan,
  planPath: string | undefined,
  saved: SavedAnswer[],
): Promise<string[]> {
  const { open, unexamined } = asked
  const withPlan = (verb: string) =>
    `\`${typedCommand(['tieoff', verb, ...(planPath === undefined ? [] : [planPath])])}\``
  const run = saved.find((answer) => answer.run)?.run
  const last = saved.at(-1)
  const correction = last
    ? [
        `Saved ${count(saved.length, 'answer')} in the plan. To change the last one:`,
        `  ${oneLine(typedCommand(['tieoff', 'answer', last.id]))} --option N`,
      ]
    : []
  const sentences = [
    open.length > 0 &&
      `${count(open.length, 'question')} ${open.length > 1 ? 'are' : 'is'} open. ${withPlan('ask')} in a terminal takes one key for each, and \`tieoff answer ID\` takes --option N, --any, --expect TEXT or --text WORDS. An open question is no check: the report shows what the code gives for it.`,
    open.length > 0 && '`tieoff review` shows the open questions on a page, where you can answer them too.',
    open.length + unexamined.length === 0 && 'No question is open.',
    run
      ? `Next: \`${await resumeCommand(run)}\` grades the work again with your answers.`
      : unexamined.length === 0 && `Next: ${withPlan('run')} starts the agent.`,
  ]
  return [
    '',
    ...correction,
    ...sentences.flatMap((sentence) => (sentence ? paragraph(sentence) : [])),
    ...unexaminedLines(asked),
  ]
}
