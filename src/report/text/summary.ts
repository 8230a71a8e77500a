import { quote } from 'shell-quote'
import { formatCost, type Status } from '../../engine/index.js'
import { describeApproval } from '../../store/index.js'
import { clip, count, oneLine, plainText, someOf } from '../../support/index.js'
import { cautions } from '../model/cautions.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import type { StepSummary, Summary } from '../model/summary.js'
import { claimGist, endingNames, ownerName } from '../model/wording.js'
import { failureLines, paint, statusMark, type TextStyle } from './style.js'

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

export function nextCommands(summary: Summary, { colors }: TextStyle): string[] {
  const { steps, take, uncommitted, running, outcome, voided, attended } = summary
  if (running) return []
  const first = (status: Status) => steps.filter((step) => step.status === status).map(({ id }) => quote([id]))[0]
  const [failed, waiting] = [first('failed'), first('waiting')]
  const isAgentsTurn = attended && outcome === 'waiting' && !waiting
  const mayResume = outcome !== 'passed' && !isAgentsTurn
  const choices: [string | undefined | false, string][] = [
    [!attended && failed && `tieoff open ${failed}`, 'mend it by hand; or mend its check or request in the plan'],
    [!attended && waiting && `tieoff open ${waiting}`, 'try it'],
    [waiting && `tieoff approve ${waiting}`, `or: tieoff reject ${waiting} --reason "what is wrong"`],
    [attended && failed && `tieoff reject ${failed} --reason TEXT`, 'give the agent another round'],
    [mayResume && 'tieoff resume', attended ? 'grade the checkout as it now stands' : 'go on from here'],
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

const mostRows = 24

/** One row a step: what the agent said, beside what the checks found. */
export function stepTable(steps: StepSummary[], style: TextStyle): string[] {
  const rows = foldRows(steps).map((group) => {
    const [first, last] = [group[0], group.at(-1) ?? group[0]]
    const isOne = first === last
    return {
      status: first.status,
      id: clip(oneLine(isOne ? first.id : `${first.id}–${last.id}`), 16),
      claim: isOne ? claimText(first) : first.status === 'blocked' ? '' : `(${count(group.length, 'step')})`,
      verdict: verdictText(first),
    }
  })
  const idWidth = Math.max(4, ...rows.map(({ id }) => id.length))
  const room = Math.min(style.width, 160) - idWidth - 6
  const claimWidth = Math.min(Math.floor(room * 0.4), Math.max(14, ...rows.map(({ claim }) => claim.length)))
  const cells = (id: string, claim: string) => `${id.padEnd(idWidth)}  ${clip(claim, claimWidth).padEnd(claimWidth)}  `
  return [
    style.colors.dim(`  ${cells('step', 'the agent said')}the checks found`),
    ...rows.map(
      ({ status, id, claim, verdict }) =>
        `${statusMark(status, style)} ${cells(id, claim)}${paint(status, clip(verdict, room - claimWidth), style)}`,
    ),
  ]
}

/** Steps that say the same share a row: blocked ones always, and others when the table would not fit a screen. */
function foldRows(steps: StepSummary[]) {
  const mayFold = ({ status }: StepSummary) =>
    steps.length > (status === 'blocked' || status === 'pending' ? 8 : mostRows)
  return groupAdjacent(steps, (step) => (mayFold(step) ? verdictText(step) : step))
}

function claimText({ claim, history }: StepSummary): string {
  if (claim === null) return ''
  const round = history.at(-1)
  const gist = claimGist({ claim, testRun: round?.testRun ?? undefined })
  const ending = endingNames[round?.ending ?? '']
  return `${ending ? `(${ending}) ` : ''}${gist || '(nothing)'}`
}

function verdictText(step: StepSummary): string {
  const { status, failures, history, blockedBy, needsApproval } = step
  const caught = history.find((round) => round.failures.length > 0)?.failures[0]
  const repairs = step.rounds > 1 ? ` after ${count(step.rounds - 1, 'repair')}` : ''
  switch (status) {
    case 'verified':
    case 'no-regressions': {
      const cause = caught && (caught.step === step.id ? 'a miss' : `a regression in ${ownerName(caught.step)}`)
      const lack = status === 'no-regressions' ? ': no check shows it done' : ''
      return repairs && cause ? `${status}: repaired ${cause}` : `${status}${repairs}${lack}`
    }
    case 'failed':
      return `failed${repairs}: ${count(failures.length, 'failure')}`
    case 'waiting':
      return needsApproval ? 'waiting: passes only with its edits to a test or tool' : 'waiting for a person'
    case 'blocked':
      return `blocked by step ${blockedBy}`
    case 'pending':
      return step.awaitsRegrading ? 'pending: to be graded again' : status
    default:
      return status
  }
}
