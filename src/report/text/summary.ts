import { formatCost, type Status } from '../../engine/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import { additionLines } from '../model/additions.js'
import { branchLines, cautions } from '../model/cautions.js'
import { RunCommands } from '../model/commands.js'
import { listDecisions, statementsOf } from '../model/decisions.js'
import { roundCount, tokenCount } from '../model/figures.js'
import { describeRefusal } from '../model/refused-decisions.js'
import type { StepSummary } from '../model/step-summary.js'
import type { Summary } from '../model/summary.js'
import { examinerShare, outcomeLabel, sealMeaning, statusNames } from '../model/wording.js'
import { behaviourBlocks } from './behaviour.js'
import { nextCommandLines } from './command-lines.js'
import { decisionBlocks } from './decisions.js'
import { stepTable } from './step-table.js'
import { paint, type TextStyle } from './style.js'
import { labelledLines, wholeLines } from './wrap.js'

/** The closing summary: a line a step, what needs a person, and the way to finish. With `namesRun`, every command names the run. */
export function summaryText(summary: Summary, style: TextStyle, namesRun = false): string {
  const { steps, error, secretFiles } = summary
  const commands = new RunCommands(summary, namesRun)
  const paragraphs = (texts: string[]) => texts.flatMap((text) => wholeLines(text, '', style))
  const worthKnowing = [
    ...cautions(steps, commands).map((line) => clip(line, Math.max(2 * style.width, 300))),
    ...(summary.sockets ? [`The seal is only tamper-evident: ${sealMeaning(summary)}.`] : []),
    ...(secretFiles.length > 0 ? [`Your secret files, which are never committed: ${someOf(secretFiles, 6)}`] : []),
  ]
  const refusals = steps.flatMap(({ id, refusedDecisions }) =>
    refusedDecisions.map((each) => describeRefusal(id, each)),
  )
  const isAllMerged = steps.every(({ status }) => status === 'merged')
  const standing = isAllMerged ? [nothingToDo] : [tally(summary), ...branchLines(summary)]
  const blocks = [
    [heading(summary, style), ...stepTable(steps, style)],
    ...decisionBlocks(
      listDecisions(summary, commands).filter(({ step }) => !step.isDecisionStored),
      commands,
      style,
    ),
    ...behaviourBlocks(summary, commands, style),
    steps.flatMap((step) => statementLines(step, style)),
    paragraphs(refusals.map((text) => commands.inMessage(oneLine(text)))),
    paragraphs(worthKnowing),
    paragraphs(error ? [commands.inMessage(error)] : []).map((line) => paint('error', line, style)),
    [...paragraphs([...additionLines(steps), ...standing]), ...nextCommandLines(summary, commands, style)],
  ]
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n')
}

const nothingToDo = 'Every step was merged before this run, so there was nothing to do.'

function statementLines(step: StepSummary, style: TextStyle): string[] {
  return statementsOf(step).flatMap(({ label, text }) =>
    labelledLines(`In step ${oneLine(step.id)}, ${label.toLowerCase()}`, text, '', style),
  )
}

function heading(summary: Summary, style: TextStyle): string {
  const { title, outcome, running, run, isolation } = summary
  const word = paint(outcomeLabel(summary).status, running ? 'running' : outcome, style)
  return `${style.colors.bold(`${clip(oneLine(title), 50)}: ${word}`)}  ${style.colors.dim(`run ${run}, seal ${isolation}`)}`
}

function tally(summary: Summary): string {
  const { steps, usage, costIsPartial } = summary
  const statuses = Object.keys(statusNames) as Status[]
  const counts = statuses.flatMap((status) => {
    const amount = steps.filter((step) => step.status === status).length
    return amount > 0 ? `${amount} ${status}` : []
  })
  const [rounds, tokens] = [roundCount(summary), tokenCount(usage)]
  const spent = [
    count(rounds, 'round'),
    ...(tokens !== null ? [`${tokens.toLocaleString('en-US')} tokens`] : []),
    usage.cost === null ? 'cost unknown' : `${costIsPartial ? 'at least ' : ''}${formatCost(usage.cost)}`,
  ]
  return `${counts.join(', ')}.${rounds > 0 ? ` ${spent.join(', ')}${examinerShare(summary)}.` : ''}`
}
