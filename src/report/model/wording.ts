import { formatCost, type Status } from '../../engine/index.js'
import { type EventOf, type Failure, suiteOwner } from '../../store/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import type { CheckOrigin, RunFigures } from './figures.js'
import type { ReportModel, StepReport } from './report-model.js'
import type { Summary } from './summary.js'
import { failuresOf, type StepTurn } from './turns.js'

export const statusNames: Record<Status, string> = {
  verified: 'Verified',
  'no-regressions': 'No regressions',
  merged: 'Merged',
  provisional: 'Provisional',
  failed: 'Failed',
  waiting: 'Waiting',
  error: 'Error',
  blocked: 'Blocked',
  pending: 'Not finished',
}

export const sourceNames: Record<CheckOrigin, string> = {
  person: 'Written by a person',
  recording: 'Recorded from the program',
  draft: 'Drafted by a model, accepted by a person',
  history: 'Mined from git history',
  suite: 'The project’s existing suite',
  unknown: 'Source not recorded',
}

export const sealMeanings: Record<Summary['isolation'], string> = {
  enforced: 'the agent could not read or change the checks',
  'tamper-evident': 'a determined agent could have read the checks',
}

export const endingNames: Record<string, string> = {
  'timed-out': 'timed out',
  silent: 'fell silent',
  'over-budget': 'over budget',
  'context-overflow': 'out of context',
  crashed: 'crashed',
}

export function outcomeLabel({ outcome, running, voided }: Summary): { name: string; status: Status } {
  if (voided) return { name: 'Void', status: 'error' }
  if (running) return { name: 'Running', status: 'pending' }
  if (outcome === 'passed') return { name: 'Passed', status: 'verified' }
  return { name: outcome === 'error' ? 'Stopped' : statusNames[outcome], status: outcome }
}

/** The whole run in a sentence or two. */
export function runHeadline({ steps, summary }: ReportModel): string {
  if (summary.voided) return 'No verdict of this run can be trusted.'
  const idsOf = (status: Status) => steps.flatMap((step) => (step.status === status ? step.id : []))
  const some = (status: Status, one: string, many = one) => {
    const ids = idsOf(status)
    if (ids.length === 0) return []
    return ids.length === 1 ? `Step ${oneLine(ids[0] ?? '')} ${one}.` : `${stepsNamed(ids)} ${many}.`
  }
  const verified = idsOf('verified').length
  const all =
    steps.length === 1 ? 'The one step is' : steps.length === 2 ? 'Both steps are' : `All ${steps.length} steps are`
  return [
    verified === steps.length ? `${all} verified.` : `${verified} of ${count(steps.length, 'step')} verified.`,
    some('failed', 'failed'),
    some('error', 'could not run'),
    some('waiting', 'waits for a person', 'wait for a person'),
    some('blocked', 'is blocked', 'are blocked'),
    some('pending', 'is not finished', 'are not finished'),
    some('no-regressions', 'broke nothing, but is unproven', 'broke nothing, but are unproven'),
  ]
    .flat()
    .join(' ')
}

function stepsNamed(ids: string[]): string {
  return ids.length > 4
    ? count(ids.length, 'step')
    : `Steps ${someOf(ids.slice(0, -1), 3)} and ${oneLine(ids.at(-1) ?? '')}`
}

/** Why a step has its status. */
export function statusReason(step: StepReport): string {
  const repairs = step.rounds > 1 ? `after ${count(step.rounds - 1, 'repair')}` : ''
  const isMended = step.turns.some(({ by }) => by === 'person')
  const reasons: Record<Status, string> = {
    verified: isMended ? 'after a person’s edits' : step.isApproved ? 'by a person' : repairs,
    'no-regressions': 'but unproven',
    merged: 'before this run',
    provisional: `until ${stepsNamed(step.restsOn)} is approved`,
    failed: step.failures.every(({ inherited }) => inherited) ? 'by what earlier steps left' : repairs,
    waiting: step.needsApproval ? 'for approval of its edits' : 'for a person',
    error: '',
    blocked: `by step ${step.blockedBy}`,
    pending: step.awaitsRegrading ? 'until it is graded again' : '',
  }
  return reasons[step.status]
}

export function statusName({ status, turns, isVoid }: StepReport): string {
  if (isVoid) return 'Void'
  return status === 'pending' && turns.length === 0 ? 'Not started' : statusNames[status]
}

export function statusWithReason(step: StepReport): string {
  return `${statusName(step)}${step.status === 'no-regressions' ? ',' : ''} ${statusReason(step)}`.trim()
}

/** What the checks found in one turn, in a few words. */
export function turnResultText(turn: StepTurn): string {
  if (!turn.graded) return 'Not graded yet'
  const failures = failuresOf(turn)
  if (turn.graded.verdict.needsApproval) return 'Passes only with its edits to a test or tool'
  if (failures.length === 0) return turn.graded.verdict.failures.length > 0 ? 'No new failure' : 'Everything passed'
  const own = failures.filter(({ step }) => step === turn.step).length
  const broken = [...new Set(failures.flatMap(({ step }) => (step === turn.step ? [] : ownerName(step))))]
  if (own === 0) return `Broke ${someOf(broken, 3)}`
  return `${count(own, 'check')} failed${broken.length > 0 ? `, and broke ${someOf(broken, 3)}` : ''}`
}

export function failureName({ test, step }: Failure): string {
  return `${oneLine(test) || 'The checks'} (${ownerName(step)})`
}

/** An `--agent-cmd`, which has no `testRun`, claims all that it printed, so only its last line is taken. */
export function claimGist(ended: Pick<EventOf<'round-ended'>, 'claim' | 'testRun'> | undefined): string {
  const { claim = '', testRun } = ended ?? {}
  return oneLine(testRun === undefined ? (claim.trimEnd().split('\n').at(-1) ?? '') : claim)
}

export function costText({ usage, costIsPartial }: Summary): string {
  return usage.cost === null ? 'unknown' : `${costIsPartial ? '≥ ' : ''}${formatCost(usage.cost)}`
}

export function ratesText({ defectsPerHour, defectsPerDollar }: RunFigures): string {
  const rate = (amount: number | null, unit: string) =>
    amount === null
      ? `per ${unit} unknown`
      : `${amount.toLocaleString('en-US', { maximumSignificantDigits: 2 })} per ${unit}`
  return [rate(defectsPerHour, 'hour'), rate(defectsPerDollar, 'dollar')].join(', ')
}

/** A command's folders mean nothing to whoever reads the report. */
export function agentLabel({ summary, within }: ReportModel): string {
  const name = clip(oneLine(summary.agent).replace(/(?<=^|[\s'"])\/\S*\//g, ''), 80)
  return within?.isScripted ? `${name} (scripted, or not known to be a model)` : name
}

export function ownerName(step: string): string {
  return step === suiteOwner ? 'the suite' : `step ${step}`
}
