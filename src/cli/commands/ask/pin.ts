import { listResults, type PinnedResult, pinResults, type SeenResult } from '../../../ask/index.js'
import { fold } from '../../../engine/index.js'
import { maskEvent } from '../../../project/index.js'
import { createReportMask } from '../../../report/index.js'
import { findRun, openJournal } from '../../../run/index.js'
import { groupBy, oneLine } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { answerLine, briefOutcome, resumeAdvice } from '../../terminal/questions/answer-text.js'

type Options = OutputOptions & { run?: string; before?: boolean; seen?: string }

export async function pin(ids: string[], options: Options): Promise<void> {
  const folder = await findRun(process.cwd(), options.run)
  if (ids.length === 0) return listPinnable(folder, options)
  const pinned = await pinResults(folder, ids, options)
  const resume = await resumeAdvice(pinned[0]?.run ?? '')
  const next = `${resume} to grade the work again. The agent is called only for work that fails.`
  printResult(options, { pinned }, () => [...pinned.flatMap(pinnedLines), next].join('\n'))
}

function pinnedLines(pinned: PinnedResult): string[] {
  const warnings = pinned.contradicts.map(
    (step) => `  Step ${oneLine(step)} gave something else, so it will go back to the agent.`,
  )
  return [answerLine(pinned), ...warnings]
}

function listPinnable(folder: string, options: Options): void {
  const { events } = openJournal(folder)
  const mask = createReportMask(folder, events)
  const state = fold(events.map((event) => maskEvent(event, mask)))
  const results = listResults(state).filter(({ whyUnusable }) => whyUnusable === undefined)
  const command = `tieoff pin ID${options.run === undefined ? '' : ` --run ${state.started.run}`}`
  const lines = [
    ...[...groupBy(results, ({ step }) => step)].flatMap(([step, own]) => [
      `Step ${oneLine(step)}`,
      ...own.flatMap(resultLines),
    ]),
    results.length > 0
      ? `\n\`${command}\` makes a result a check. With --before, it pins the earlier one.`
      : 'This run has no result to pin. `tieoff ask` writes the probes that a run then tries.',
  ]
  printResult(options, { results }, () => lines.join('\n'))
}

function resultLines({ id, command, before, after, isChanged }: SeenResult): string[] {
  const outcomes = isChanged
    ? [`before     ${briefOutcome(before)}`, `after      ${briefOutcome(after)}`]
    : [`unchanged  ${briefOutcome(after)}`]
  return [`  ${oneLine(id)}  ${oneLine(command)}`, ...outcomes.map((line) => `    ${line}`)]
}
