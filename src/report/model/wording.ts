import { formatCost, type Status } from '../../engine/index.js'
import type { AttemptOutcome } from '../../measures/index.js'
import { type EditToApprove, type EventOf, type Failure, suiteOwner } from '../../store/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import type { CheckOrigin, RunFigures } from './figures.js'
import type { ReportModel, StepReport } from './report-model.js'
import { capitalize, nameSteps } from './step-names.js'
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

export const attemptOutcomeNames: Record<AttemptOutcome, string> = {
  clean: 'All steps passed',
  completed: 'Completed in the end',
  failed: 'Failed',
  error: 'Error',
  unfinished: 'Unfinished',
}

export const sourceNames: Record<CheckOrigin, string> = {
  person: 'Written by a person',
  recording: 'Recorded from the program',
  draft: 'Drafted by a model, accepted by a person',
  history: 'Mined from git history',
  suite: 'The project’s existing suite',
  unknown: 'Source not recorded',
}

const sealMeanings: Record<Summary['isolation'], string> = {
  enforced: 'the agent could not read or change the checks',
  'tamper-evident': 'a determined agent could have read the checks',
}

export function sealMeaning({ isolation, sockets }: Summary): string {
  if (!sockets) return sealMeanings[isolation]
  return `the plan allowed ${sockets.join(' and ')}, and through such a socket a determined agent could have read the checks, and read or changed any of your files`
}

export const endingNames: Record<string, string> = {
  'timed-out': 'timed out',
  silent: 'fell silent',
  'over-budget': 'over budget',
  'context-overflow': 'out of context',
  crashed: 'crashed',
}

export function outcomeLabel({ outcome, running, voided, attemptOutcome }: Summary): { name: string; status: Status } {
  if (voided) return { name: 'Void', status: 'error' }
  if (running) return { name: 'Running', status: 'pending' }
  const status = outcome === 'passed' ? 'verified' : outcome
  if (attemptOutcome) return { name: attemptOutcomeNames[attemptOutcome], status }
  return { name: outcome === 'error' ? 'Stopped' : capitalize(outcome), status }
}

type Standing = Status | 'passed' | NonNullable<StepSummary['decision']>

/** A step's status, unless its row of `steps.csv` has another word, or a decision that has yet to take effect says more. */
function standingOf({ status, decision, row }: StepReport): Standing {
  if (row) return row.status
  return decision && ['pending', 'provisional', 'blocked'].includes(status) ? decision : status
}

/** The whole run in a sentence or two. */
export function runHeadline({ steps, summary }: ReportModel): string {
  if (summary.voided) return 'No verdict of this run can be trusted.'
  const idsOf = (standing: Standing) => steps.flatMap((step) => (standingOf(step) === standing ? step.id : []))
  const some = (standing: Standing, one: string, many = one) => {
    const ids = idsOf(standing)
    if (ids.length === 0) return []
    return ids.length === 1 ? `Step ${oneLine(ids[0] ?? '')} ${one}.` : `${stepsNamed(ids)} ${many}.`
  }
  const word = summary.attemptOutcome ? 'passed' : 'verified'
  const good = idsOf(word).length
  // What an earlier run merged is none of this one's doing.
  const own = steps.length - idsOf('merged').length
  const all = own === 1 ? 'The one step' : own === 2 ? 'Both steps' : `All ${own} steps`
  const verb = word === 'passed' ? '' : own === 1 ? ' is' : ' are'
  const score = good === steps.length ? `${all}${verb} ${word}.` : `${good} of ${count(own, 'step')} ${word}.`
  return [
    own > 0 ? score : [],
    some('failed', 'failed'),
    some('error', 'could not run'),
    some('waiting', 'waits for a person', 'wait for a person'),
    some('approved', 'is approved', 'are approved'),
    some('rejected', 'is rejected', 'are rejected'),
    some('answered', 'has its answer', 'have their answers'),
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
  const inherited = step.failures.filter((failure) => failure.inherited).length
  if (step.row?.status === 'passed')
    return [repairs, inherited > 0 && `with ${count(inherited, 'failure')} left by earlier steps`]
      .filter(Boolean)
      .join(', ')
  const reasons: Record<Status, string> = {
    verified: isMended
      ? 'after a person’s edits'
      : step.decision === 'approved'
        ? 'by a person'
        : byAnswers(step) || repairs,
    'no-regressions': 'but unproven',
    merged: 'before this run',
    provisional: `${step.decision ? 'but provisional ' : ''}until ${nameSteps(step.restsOn)} ${step.restsOn.length === 1 ? 'is' : 'are'} approved`,
    failed: inherited === step.failures.length ? 'by what earlier steps left' : repairs,
    waiting: waitText(step),
    error: '',
    blocked: `${step.decision ? 'but blocked ' : ''}${blockerText(step)}`,
    pending: pendingReason(step),
  }
  return reasons[step.status]
}

function pendingReason({ decision, awaitsRegrading, pendingCommit, isLive }: StepReport): string {
  const when = isLive ? '' : ' when the run is resumed'
  if (decision === 'approved')
    return awaitsRegrading ? 'and to be graded again' : `and goes on the branch${when || ' next'}`
  if (decision) return `and goes back to the agent${when}`
  if (awaitsRegrading) return 'until it is graded again'
  return pendingCommit && !isLive ? 'until the run is resumed' : ''
}

/** Completes "blocked". Only an attempt of a benchmark can end with no step to blame. */
export function blockerText({ blockedBy }: StepSummary): string {
  return blockedBy === null ? 'by the attempt’s early end' : `by step ${blockedBy}`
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

export function statusName(step: StepReport): string {
  const standing = standingOf(step)
  if (step.isVoid) return 'Void'
  if (standing !== step.status) return capitalize(standing)
  return standing === 'pending' && step.turns.length === 0 ? 'Not started' : statusNames[step.status]
}

export function statusWithReason(step: StepReport): string {
  const reason = statusReason(step)
  return `${statusName(step)}${/^(and|but|with) /.test(reason) ? ',' : ''} ${reason}`.trim()
}

/** The status whose colour a turn has. */
export function turnStatus(turn: StepTurn): Status {
  if (!turn.graded) return turn.round?.ended?.question === undefined ? 'pending' : 'waiting'
  if (turn.isRejected || failuresOf(turn).length > 0) return 'failed'
  if (turn.isOverturned) return 'pending'
  return turn.graded.verdict.needsApproval ? 'waiting' : 'verified'
}

/** What the checks found in one turn, in a few words. */
export function turnResultText(turn: StepTurn): string {
  if (!turn.graded) return turn.round?.ended?.question === undefined ? 'Not graded yet' : 'Asked a question'
  const failures = failuresOf(turn)
  const { needsApproval } = turn.graded.verdict
  if (turn.isRejected && failures.length === 0) return 'Rejected by a person'
  if (turn.isOverturned) return 'The same work passed a later grading'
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

/** A rate per hour that is taken over less than this would mislead. */
const shortestRatedMs = 10 * 60_000

export function ratesText({ activeMs, defectsPerHour, defectsPerDollar }: RunFigures): string {
  const rate = (amount: number | null, unit: string) =>
    amount === null
      ? `per ${unit} unknown`
      : `${amount.toLocaleString('en-US', { maximumSignificantDigits: 2 })} per ${unit}`
  if (activeMs >= shortestRatedMs) return `${rate(defectsPerHour, 'hour')}, ${rate(defectsPerDollar, 'dollar')}`
  return defectsPerDollar === null ? 'too short a run for a rate' : rate(defectsPerDollar, 'dollar')
}

/** A command's folders mean nothing to whoever reads the report. */
export function withoutFolders(command: string): string {
  return oneLine(command).replace(/(?<=^|[\s'"])\/\S*\//g, '')
}

export function agentLabel({ summary, within }: ReportModel): string {
  const name = clip(withoutFolders(summary.agent), 80)
  return within?.isScripted ? `${name} (scripted, or not known to be a model)` : name
}

export function ownerName(step: string): string {
  return step === suiteOwner ? 'the suite' : `step ${step}`
}
