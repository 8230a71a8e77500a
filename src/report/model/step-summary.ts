import {
  type AttemptState,
  hasChangedNothing,
  openQuestion,
  type Status,
  type StepState,
  type StepStatus,
  seenWork,
  stateOfStep,
} from '../../engine/index.js'
import type { Step } from '../../plan/index.js'
import type { StoredDecision } from '../../run/index.js'
import {
  type ChangeSummary,
  type CheckSource,
  type EditToApprove,
  type EventOf,
  type Failure,
  type Finding,
  itemsToApprove,
  type OutlineStep,
} from '../../store/index.js'
import { type StepBehaviour, summarizeBehaviour } from './behaviour/step-behaviour.js'
import { type RoundSummary, summarizeRound } from './round-summary.js'
import { judgeUnchangedFailures } from './unchanged-failures.js'

/**
 * What a waiting step needs first: an answer; a decision on a conflict, or on rejected work that came back unchanged; approval
 * of its edits to tests; confirmation that nothing needed changing; or a review, which its `tasks` describe.
 */
export type WaitReason = 'answer' | 'conflict' | 'rejection' | 'edits' | 'confirmation' | 'review'

/** The agent's edits to tests, scripts or settings, which a person is asked to approve. */
export interface EditsSummary {
  paths: string[]
  diff: string
  /** The same edits by kind. Empty for a run that an older tieoff graded. */
  changes: EditToApprove[]
  /** What fails or is gone without the edits. */
  failures: Failure[]
}

export interface StepSummary extends StepBehaviour {
  id: string
  request: string
  status: Status
  /** It was accepted, and has left the branch with an earlier step until it is graded again. */
  awaitsRegrading: boolean
  rounds: number
  /** How many of the rounds were repairs. */
  repairs: number
  claim: string | null
  /** With `needsApproval`, these fail only without the agent's edits, and are no fault of the work. */
  failures: Failure[]
  /** Failures of the step's own checks that a repair left exactly as they were, so the check itself may be wrong. */
  doubted: Failure[]
  /** What to try, when a repair has left a failure exactly as it was. */
  advice: string | null
  /** The step's own checks, and who made each. */
  checks: CheckSource[]
  /** What browser QA and the test audit say of the step's latest work. */
  findings: Finding[]
  blockedBy: string | null
  /** The steps that wait for a person, and on whose work this one's was done. */
  restsOn: string[]
  waitsFor: WaitReason | null
  /** Names its work as this summary shows it. A decision that is given it is refused once that has changed. */
  seen: string
  /** What a person has decided about the step's latest work. */
  decision: 'approved' | 'rejected' | 'answered' | null
  /** Whether that decision was made in mid-run and has yet to be taken in. Until then the status is as it was. */
  isDecisionStored: boolean
  /** Decisions from mid-run that no longer held when their turn came, each with its reason or answer, and why. */
  refusedDecisions: Pick<EventOf<'decision-refused'>, 'decision' | 'text' | 'message'>[]
  /** What the agent needs a person to decide, in full. `tieoff answer` answers it. */
  question: string | null
  /** The agent's questions that a person has answered, oldest first. */
  answers: { question: string; answer: string }[]
  /** What the agent says that it assumed, in any round. */
  assumptions: string[]
  /** What a person is asked to do. */
  tasks: string[]
  needsApproval: EditsSummary | null
  /** The checks that failed before the step and pass after it. */
  proof: string[]
  /** The files and dependencies that its latest graded work changes. Null for a run of an older tieoff. */
  change: ChangeSummary | null
  editedTests: string[]
  flaky: string[]
  notes: string[]
  /** Its commit on the result branch. */
  commit: string | null
  /** Its commit on the pending branch, for as long as it is only there. */
  pendingCommit: string | null
  /** Refs that hold work which is not on the branch, oldest first. */
  refs: string[]
  /** Files that the step wrote or needs, and that are not in its work. `tieoff open` has those that are stored. */
  leftOut: { path: string; reason: string; isStored: boolean }[]
  history: RoundSummary[]
}

export function summarizeStep(
  folder: string,
  state: AttemptState,
  standing: StepStatus,
  current: Step[],
  stored: StoredDecision[] = [],
): StepSummary {
  const { step, status, blockedBy, restsOn } = standing
  const stepState = stateOfStep(state, step.id)
  const { work, audit, rounds, gradings } = stepState
  const storedDecision = stored.findLast((each) => each.step === step.id)?.decision
  const question = openQuestion(stepState)
  // Work that ends in a question is not graded, so any verdict is about earlier work.
  const { verdict, change = null } = (work?.question === undefined && gradings.at(-1)) || {}
  const awaitsApproval = status === 'waiting' && question === undefined
  const edits = awaitsApproval ? unapprovedEdits(stepState) : null
  const history = rounds.map((ended) => summarizeRound(folder, state, ended))
  const kept = state.kept.find((entry) => entry.step === step.id)
  const { notes = [] } = (status === 'merged' ? kept?.verdict : verdict) ?? {}
  const { doubted = [], advice = null } = status === 'failed' ? judgeUnchangedFailures(state, step) : {}
  return {
    id: step.id,
    request: step.request,
    // No verdict of a void run can be trusted.
    status: state.voided && status !== 'blocked' ? 'error' : status,
    awaitsRegrading: work?.awaitsRegrading === true,
    rounds: rounds.length,
    repairs: history.filter(({ isRepair }) => isRepair).length,
    claim: rounds.at(-1)?.claim ?? null,
    failures: edits?.failures ?? verdict?.failures ?? [],
    doubted,
    advice,
    checks: step.checks ?? [],
    findings: [...(verdict?.findings ?? []), ...(audit && audit.tree === work?.tree ? audit.findings : [])],
    blockedBy: blockedBy ?? null,
    restsOn,
    waitsFor: status === 'waiting' && !state.voided ? findWaitReason(state, step) : null,
    seen: seenWork(state, step.id),
    decision: storedDecision ?? decisionOn(stepState),
    isDecisionStored: storedDecision !== undefined,
    refusedDecisions: stepState.refusedDecisions.map(({ decision, text, message }) => ({ decision, text, message })),
    question: question ?? null,
    answers: stepState.answers,
    assumptions: [...new Set(rounds.flatMap(({ assumptions = [] }) => assumptions))],
    tasks: [...(awaitsApproval ? reasonsToWait(stepState) : []), ...step.tasks],
    needsApproval: edits,
    proof: verdict?.proof ?? [],
    change,
    ...summarizeBehaviour(state, step, current),
    editedTests: verdict?.editedTests ?? [],
    flaky: verdict?.flaky ?? [],
    notes: [...notes, ...displacedFileNotes(stepState)],
    commit: (!kept?.isProvisional && kept?.commit) || null,
    pendingCommit: (kept?.isProvisional && kept.commit) || null,
    refs: [...new Set(stepState.refs.toReversed())].reverse(),
    leftOut: (work?.leftOut ?? []).map(({ path, reason, entry }) => ({ path, reason, isStored: entry !== undefined })),
    history,
  }
}

function unapprovedEdits({ gradings, approvedEdits }: StepState): EditsSummary | null {
  const { needsApproval } = gradings.at(-1)?.verdict ?? {}
  if (!needsApproval) return null
  const items = itemsToApprove({ needsApproval })
  if (approvedEdits.length > 0 && items.every((item) => approvedEdits.includes(item))) return null
  const { paths, diff, failures, changes = [] } = needsApproval
  return { paths, diff, changes, failures }
}

function findWaitReason(state: AttemptState, step: OutlineStep): WaitReason {
  const stepState = stateOfStep(state, step.id)
  if (openQuestion(stepState) !== undefined) return 'answer'
  if (stepState.work?.isRejected && !stepState.work.approval) return 'rejection'
  if (stepState.work?.unsettled.length) return 'conflict'
  if (unapprovedEdits(stepState)) return 'edits'
  return hasChangedNothing(state, step) ? 'confirmation' : 'review'
}

function decisionOn({ work }: StepState): StepSummary['decision'] {
  if (work?.rejectionReason !== undefined) return 'rejected'
  if (work?.answer !== undefined) return 'answered'
  return work?.approval ? 'approved' : null
}

function reasonsToWait({ work, clashes, gradings }: StepState): string[] {
  const conflicts = (work?.unsettled ?? []).map((path) => {
    const clash = clashes[path] ?? 'both sides changed it'
    return `Settle the conflict in ${path}: ${clash}. Approving keeps this step's side, and drops the other.`
  })
  const rejection = work?.isRejected && 'You rejected this work, and the agent has changed nothing in it.'
  return [rejection, ...conflicts, gradings.at(-1)?.verdict.needsPerson].flatMap((reason) => reason || [])
}

function displacedFileNotes({ rounds }: StepState): string[] {
  const ref = rounds.findLast((round) => round.ref)?.ref
  return ref ? [`The agent wrote a file where a sealed one belongs. It is left out, and saved as ${ref}.`] : []
}
