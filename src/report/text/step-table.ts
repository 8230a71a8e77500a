import { condenseFailures } from '../../grading/index.js'
import { clip, count, oneLine } from '../../support/index.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import { nameSteps } from '../model/step-names.js'
import type { StepSummary } from '../model/step-summary.js'
import { afterRepairs, blockerText, byAnswers, claimGist, endingNames, ownerName, waitText } from '../model/wording.js'
import { paint, statusMark, type TextStyle } from './style.js'

const mostRows = 24

/** One row a step: what the agent said, beside what the checks found. */
export function stepTable<Step extends StepSummary>(
  steps: Step[],
  style: TextStyle,
  verdictOf = (step: Step) => verdictText(step, steps),
): string[] {
  const rows = foldRows(steps, verdictOf).map((group) => {
    const [first, last] = [group[0], group.at(-1) ?? group[0]]
    const isOne = first === last
    return {
      status: first.status,
      id: clip(oneLine(isOne ? first.id : `${first.id}–${last.id}`), 16),
      claim: isOne ? claimText(first) : first.status === 'blocked' ? '' : `(${count(group.length, 'step')})`,
      verdict: verdictOf(first),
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

/** Steps that say the same share a row: those that were not worked on in any long plan, and others when the table would not fit a screen. */
function foldRows<Step extends StepSummary>(steps: Step[], verdictOf: (step: Step) => string) {
  const mayFold = ({ status }: StepSummary) =>
    steps.length > (['blocked', 'pending', 'merged'].includes(status) ? 8 : mostRows)
  return groupAdjacent(steps, (step) => (mayFold(step) ? verdictOf(step) : step))
}

function claimText({ claim, history, question }: StepSummary): string {
  if (question !== null) return '(a question)'
  if (claim === null) return ''
  const round = history.at(-1)
  const gist = claimGist({ claim, testRun: round?.testRun ?? undefined })
  const ending = endingNames[round?.ending ?? '']
  return `${ending ? `(${ending}) ` : ''}${gist || '(nothing)'}`
}

function verdictText(step: StepSummary, steps: StepSummary[]): string {
  const { status, failures, decision, restsOn } = step
  if (step.isDecisionStored) return `${status}: ${decision}, and the run has yet to act on that`
  switch (status) {
    case 'verified':
    case 'no-regressions':
      return acceptedText(step)
    case 'merged':
      return 'merged before this run'
    case 'provisional':
      return `provisional: ${decision === 'approved' ? 'approved, but ' : ''}rests on ${nameSteps(restsOn, steps)}`
    case 'failed':
      return `failed${afterRepairs(step, ' ')}: ${count(condenseFailures(failures).length, 'failure')}`
    case 'waiting':
      return `waiting ${waitText(step)}`
    case 'blocked':
      return `blocked ${blockerText(step)}`
    case 'pending':
      return pendingText(step)
    default:
      return status
  }
}

function acceptedText(step: StepSummary): string {
  const { id, status, history, repairs, decision, proof } = step
  if (status === 'verified' && byAnswers(step)) return `${status} ${byAnswers(step)}`
  const caught = history.find((round) => round.failures.length > 0 && !round.isOverturned)?.failures[0]
  if (caught && repairs > 0)
    return `${status}: repaired ${caught.step === id ? 'a miss' : `a regression in ${ownerName(caught.step)}`}`
  if (decision === 'approved' && proof.length === 0) return `${status} by a person`
  if (status === 'no-regressions' && step.checks.some(({ kind }) => kind === 'behaviour'))
    return `${status}: its probes did not change`
  return `${status}${afterRepairs(step, ' ')}${status === 'no-regressions' ? ': no check shows it done' : ''}`
}

function pendingText({ awaitsRegrading, decision, pendingCommit }: StepSummary): string {
  if (awaitsRegrading) return 'pending: to be graded again'
  if (decision === 'answered' || decision === 'rejected') return `pending: ${decision}, back to the agent`
  if (decision === 'approved') return 'pending: approved, not on the branch yet'
  return pendingCommit ? 'pending: passed, not on the branch yet' : 'pending'
}
