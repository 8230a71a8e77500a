import { formatCost, type Status } from '../../engine/index.js'
import { type EditToApprove, type EventOf, type Failure, suiteOwner } from '../../store/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import type { CheckOrigin, RunFigures } from './figures.js'
import type { ReportModel, StepReport } from './report-model.js'
import { nameSteps } from './step-names.js'
import type { StepSummary, WaitReason } from './step-summary.js'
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
  // What an earlier run merged is none of this one's doing.
  const own = steps.length - idsOf('merged').length
  const all = own === 1 ? 'The one step is' : own === 2 ? 'Both steps are' : `All ${own} steps are`
  const score = verified === steps.length ? `${all} verified.` : `${verified} of ${count(own, 'step')} verified.`
  return [
    own > 0 ? score : [],
    some('failed', 'failed'),
    some('error', 'could not run'),
    some('waiting', 'waits for a person', 'wait for a person'),
    some('provisional', 'rests on unapproved work', 'rest on unapproved work'),
    some('blocked', 'is blocked', 'are blocked'),
    some('pending', 'is not finished', 'are not finished'),
    some('no-regressions', 'broke nothing, but is unproven', 'broke nothing, but are unproven'),
    some('merged', 'was merged before this run', 'were merged before this run'),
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
  const repairs = afterRepairs(step)
  const isMended = step.turns.some(({ by }) => by === 'person')
  const isDecided = step.decision !== null || step.pendingCommit !== null
  const reasons: Record<Status, string> = {
    verified: isMended
      ? 'after a person’s edits'
      : step.decision === 'approved'
        ? 'by a person'
        : byAnswers(step) || repairs,
    'no-regressions': 'but unproven',
    merged: 'before this run',
    provisional: `until ${nameSteps(step.restsOn)} ${step.restsOn.length === 1 ? 'is' : 'are'} approved`,
    failed: step.failures.every(({ inherited }) => inherited) ? 'by what earlier steps left' : repairs,
    waiting: waitText(step),
    error: '',
    blocked: `by step ${step.blockedBy}`,
    pending: step.awaitsRegrading ? 'until it is graded again' : isDecided ? 'until the run is resumed' : '',
  }
  return reasons[step.status]
}

/** `after 2 repairs`, with `lead` before it, or nothing for a step that had none. */
export function afterRepairs({ repairs }: StepSummary, lead = ''): string {
  return repairs > 0 ? `${lead}after ${count(repairs, 'repair')}` : ''
}

/** Completes "verified", for a step that the person's own answers show to be done. */
export function byAnswers(step: StepSummary): string {
  const proving = step.checks.filter(({ kind, name }) => kind === 'example' && step.proof.includes(name))
  return proving.length > 0 ? `by your answer${proving.length > 1 ? 's' : ''}${afterRepairs(step, ', ')}` : ''
}

/** Completes "waiting". */
export function waitText({ waitsFor, needsApproval }: StepSummary): string {
  const texts: Record<WaitReason, string> = {
    answer: 'for an answer',
    conflict: 'for a decision on a conflict',
    rejection: 'though rejected: nothing changed',
    edits: `for approval of its ${editsNoun(needsApproval?.changes ?? [])}`,
    confirmation: 'for confirmation: no change',
    review: 'for a person',
  }
  return texts[waitsFor ?? 'review']
}

export function editsNoun(changes: EditToApprove[]): string {
  if (changes.length > 0 && changes.every(({ kind }) => kind === 'install')) return 'install script'
  const isOfTests = changes.length > 0 && changes.every(({ kind }) => kind !== 'install' && kind !== 'other')
  return isOfTests ? 'test changes' : 'edits'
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
  if (!turn.graded) return turn.round?.ended?.question === undefined ? 'Not graded yet' : 'Asked a question'
  const failures = failuresOf(turn)
  const { needsApproval } = turn.graded.verdict
  if (needsApproval) return `Passes with its ${editsNoun(needsApproval.changes ?? [])}`
  if (failures.length === 0) return turn.graded.verdict.failures.length > 0 ? 'No new failure' : 'Everything passed'
  const own = new Set(failures.flatMap(({ step, test }) => (step === turn.step ? test : []))).size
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

/** Follows the total cost, in a run whose examiner reported any usage. */
export function examinerShare({ examinerUsage }: Summary): string {
  if (examinerUsage.cost !== null) return `, of which ${formatCost(examinerUsage.cost)} for the examiner`
  return Object.values(examinerUsage).some((amount) => amount !== null) ? ', and the examiner’s cost is unknown' : ''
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
