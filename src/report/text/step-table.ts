import { clip, count, oneLine } from '../../support/index.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import type { StepSummary } from '../model/summary.js'
import { endingNames } from '../model/wording.js'
import { paint, statusMark, type TextStyle } from './style.js'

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
  // A command's claim is all that it printed, and its conclusion comes last.
  const said = round?.testRun === null ? (claim.trimEnd().split('\n').at(-1) ?? '') : claim
  const ending = endingNames[round?.ending ?? '']
  return `${ending ? `(${ending}) ` : ''}${oneLine(said) || '(nothing)'}`
}

function verdictText(step: StepSummary): string {
  const { status, failures, history, blockedBy, needsApproval } = step
  const caught = history.find((round) => round.failures.length > 0)?.failures[0]
  const repairs = step.rounds > 1 ? ` after ${count(step.rounds - 1, 'repair')}` : ''
  switch (status) {
    case 'verified':
    case 'no-regressions': {
      const cause =
        caught &&
        (caught.step === step.id
          ? 'a miss'
          : `a regression in ${caught.step === 'suite' ? 'the suite' : `step ${caught.step}`}`)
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
