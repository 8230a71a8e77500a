import { quote } from 'shell-quote'
import { formatCost, type Status } from '../../engine/index.js'
import { describeApproval } from '../../store/index.js'
import { clip, count, oneLine, plainText, someOf } from '../../support/index.js'
import { cautions } from '../model/cautions.js'
import type { StepSummary, Summary } from '../model/summary.js'
import { stepTable } from './step-table.js'
import { failureLines, paint, type TextStyle } from './style.js'

const mostDetailed = 2

/** The closing summary, for one screen. */
export function summaryText(summary: Summary, style: TextStyle): string {
  const { steps, error, secretFiles } = summary
  const stopped = steps.filter(({ status }) => status === 'failed' || status === 'waiting')
  const blocks = [
    [heading(summary, style), ...stepTable(steps, style)],
    [
      ...stopped.slice(0, mostDetailed).flatMap((step) => details(step, stopped.length === 1, style)),
      ...(stopped.length > mostDetailed ? [`Why the other steps stopped: tieoff report --open`] : []),
    ],
    [
      ...cautions(steps).map((line) => clip(line, Math.max(2 * style.width, 300))),
      ...(secretFiles.length > 0 ? [`Your secret files, which are never committed: ${someOf(secretFiles, 6)}`] : []),
      ...(error ? [paint('error', plainText(error), style)] : []),
    ],
    [tally(summary), ...nextCommands(summary, style)],
  ]
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n')
}

function heading({ title, outcome, running, run, isolation }: Summary, style: TextStyle): string {
  const status: Status = running ? 'pending' : outcome === 'passed' ? 'verified' : outcome
  const word = paint(status, running ? 'running' : outcome, style)
  return `${style.colors.bold(`${clip(oneLine(title), 50)}: ${word}`)}  ${style.colors.dim(`run ${run}, seal ${isolation}`)}`
}

function details(step: StepSummary, isOnly: boolean, style: TextStyle): string[] {
  const { id, status, failures, tasks, needsApproval, refs } = step
  const saved = refs.at(-1)
  if (status === 'failed') {
    return [
      `Step ${id} failed:`,
      ...failureLines(failures, style, isOnly ? 3 : 1, 3),
      ...(saved ? [`  Its work is saved as ${saved}`] : []),
    ]
  }
  const asked = tasks.map((task) => clip(`  ${oneLine(task)}`, 2 * style.width))
  if (!needsApproval) return [`Step ${id} waits for you:`, ...asked]
  const changes = plainText(needsApproval.diff)
    .split('\n')
    .filter((line) => /^[+-](?!\+\+ |-- )/.test(line))
  return [
    `Step ${id} waits for you:`,
    `  ${clip(oneLine(describeApproval({ ...needsApproval, failures })), 4 * style.width)}`,
    ...changes
      .slice(0, 6)
      .map((line) => style.colors[line.startsWith('+') ? 'green' : 'red'](clip(`  ${line}`, style.width))),
    ...(changes.length > 6 ? [`  and ${count(changes.length - 6, 'more line')}: tieoff report --open`] : []),
    ...asked,
  ]
}

function tally({ steps, usage, costIsPartial }: Summary): string {
  const statuses: Status[] = ['verified', 'no-regressions', 'failed', 'waiting', 'error', 'blocked', 'pending']
  const counts = statuses.flatMap((status) => {
    const amount = steps.filter((step) => step.status === status).length
    return amount > 0 ? `${amount} ${status}` : []
  })
  const rounds = steps.reduce((sum, step) => sum + step.rounds, 0)
  const tokens = [usage.input, usage.cacheRead, usage.cacheWrite, usage.output].filter((amount) => amount !== null)
  const spent = [
    count(rounds, 'round'),
    ...(tokens.length > 0 ? [`${tokens.reduce((a, b) => a + b).toLocaleString('en-US')} tokens`] : []),
    usage.cost === null ? 'cost unknown' : `${costIsPartial ? 'at least ' : ''}${formatCost(usage.cost)}`,
  ]
  return `${counts.join(', ')}.${rounds > 0 ? ` ${spent.join(', ')}.` : ''}`
}

export function nextCommands(
  { steps, take, uncommitted, running, outcome, voided, attended }: Summary,
  { colors }: TextStyle,
): string[] {
  if (running) return []
  const first = (status: Status) => steps.filter((step) => step.status === status).map(({ id }) => quote([id]))[0]
  const [failed, waiting] = [first('failed'), first('waiting')]
  const isAgentsTurn = attended && outcome === 'waiting' && !waiting
  const choices: [string | undefined | false, string][] = [
    [!attended && failed && `tieoff open ${failed}`, 'mend it by hand; or mend its check or request in the plan'],
    [!attended && waiting && `tieoff open ${waiting}`, 'try it'],
    [waiting && `tieoff approve ${waiting}`, `or: tieoff reject ${waiting} --reason "what is wrong"`],
    [attended && failed && `tieoff reject ${failed} --reason TEXT`, 'give the agent another round'],
    [
      outcome !== 'passed' && !isAgentsTurn && 'tieoff resume',
      attended ? 'grade the checkout as it now stands' : 'go on from here',
    ],
  ]
  const commands = voided ? [] : choices.flatMap(([command, note]) => (command ? [[command, note] as const] : []))
  const width = Math.max(...commands.map(([command]) => command.length))
  const lead = `To take the accepted work${uncommitted.length > 0 ? ', whose first commit holds your uncommitted edits' : ''}:`
  return [
    ...(take.length > 0 ? [lead, ...take.map((command) => `  ${colors.bold(command)}`)] : []),
    ...(isAgentsTurn
      ? [`Step ${first('pending')} is not verified yet. It is graded when the agent stops, or submits it.`]
      : []),
    ...(commands.length > 0 ? ['Next:'] : []),
    ...commands.map(([command, note]) => `  ${colors.bold(command.padEnd(width))}  ${colors.dim(`# ${note}`)}`),
  ]
}
