import {
  type AttemptState,
  type Outcome,
  openQuestion,
  roundUsage,
  runOutcome,
  type Status,
  type StepState,
  type StepStatus,
  stateOfStep,
  stepStatuses,
  totalSpending,
  transcriptPath,
  weakestIsolation,
} from '../../engine/index.js'
import type { Run } from '../../run/index.js'
import type { Isolation } from '../../sandbox/index.js'
import {
  type CheckSource,
  type EventOf,
  type Failure,
  type Finding,
  hasSecretName,
  type Usage,
} from '../../store/index.js'
import { takeCommands } from './take-commands.js'
import { unchangedFailures } from './unchanged-failures.js'

/** Usage in which what is unknown is null. */
export type UsageSummary = Record<keyof Usage, number | null>

export interface RoundSummary extends Pick<EventOf<'round-ended'>, 'round' | 'claim' | 'claimedDone' | 'ending'> {
  testRun: EventOf<'round-ended'>['testRun'] | null
  usage: UsageSummary
  /** What the first grading of the round's work found. */
  failures: Failure[]
  transcript: string
}

export interface StepSummary {
  id: string
  request: string
  status: Status
  /** It was accepted, and has left the branch with an earlier step until it is graded again. */
  awaitsRegrading: boolean
  rounds: number
  claim: string | null
  failures: Failure[]
  /** Failures of a failed step that a repair left exactly as they were, so the check itself may be wrong. */
  doubted: Failure[]
  /** The step's own checks, and who made each. */
  checks: CheckSource[]
  /** What browser QA and the test audit say of the step's latest work. */
  findings: Finding[]
  blockedBy: string | null
  /** The steps that wait for a person, and on whose work this one's was done. */
  restsOn: string[]
  /** What the agent needs a person to decide, in full. `tieoff answer` answers it. */
  question: string | null
  /** What a person is asked to do, or the agent's edits to the tests that they are asked to approve. */
  tasks: string[]
  needsApproval: { paths: string[]; diff: string } | null
  /** The checks that failed before the step and pass after it. */
  proof: string[]
  editedTests: string[]
  flaky: string[]
  notes: string[]
  commit: string | null
  /** Refs that hold work which is not on the branch, oldest first. */
  refs: string[]
  /** Files that the step wrote or needs, and that are not in its work. `tieoff open` has those that are stored. */
  leftOut: { path: string; reason: string; isStored: boolean }[]
  history: RoundSummary[]
}

/** Where a run stands. It is what `--json` prints. */
export interface Summary {
  run: string
  title: string
  outcome: Outcome
  running: boolean
  error: string | null
  /** Whether a sealed file changed under a seal that was only tamper-evident. */
  voided: boolean
  /** Whether the agent works in the user's checkout, through a hook or MCP. */
  attended: boolean
  /** The weakest seal that any round had. */
  isolation: Isolation
  agent: string
  branch: string | null
  /** The result branch, and on top of it the steps that wait for approval or rest on one that does. */
  pendingBranch: string | null
  /** Shell commands that bring the accepted work into the user's checkout. */
  take: string[]
  /** Paths that were uncommitted at the start, and are the branch's first commit. */
  uncommitted: string[]
  /** The user's untracked secret files, which the agent and the checks get and no commit does. */
  secretFiles: string[]
  usage: UsageSummary
  /** Whether `usage.cost` leaves out rounds whose cost is unknown. */
  costIsPartial: boolean
  steps: StepSummary[]
}

export function summarize({ folder, state, isLive }: Run): Summary {
  const { started, launch, branch, halted, voided } = state
  const outcome = runOutcome(state, isLive)
  const { usage, isPartial } = totalSpending(state)
  const killed = 'The run was killed before it ended. Run `tieoff resume` to go on.'
  return {
    run: started.run,
    title: launch.outline.title,
    outcome,
    running: isLive,
    error: outcome === 'error' ? ((voided ?? halted)?.message ?? killed) : null,
    voided: voided !== undefined,
    attended: launch.attended,
    isolation: weakestIsolation(state),
    agent: launch.agent,
    branch: branch ?? null,
    pendingBranch: state.pendingBranch ?? null,
    take: takeCommands(state),
    uncommitted: started.origin.edits,
    secretFiles: launch.copies.filter(hasSecretName),
    usage: withNulls(usage),
    costIsPartial: isPartial && usage.cost !== undefined,
    steps: stepStatuses(state).map((status) => summarizeStep(folder, state, status)),
  }
}

function summarizeStep(
  folder: string,
  state: AttemptState,
  { step, status, blockedBy, restsOn }: StepStatus,
): StepSummary {
  const stepState = stateOfStep(state, step.id)
  const verdict = stepState.gradings.at(-1)?.verdict
  const { work, audit } = stepState
  const leftOut = work?.leftOut ?? []
  const isOfCheck = ({ test }: Failure) =>
    !stepState.everInConflict.includes(test) && !leftOut.some(({ path }) => path === test)
  const displaced = stepState.rounds.findLast(({ ref }) => ref)?.ref
  const review = status === 'waiting' ? verdict?.needsApproval : undefined
  return {
    id: step.id,
    request: step.request,
    // No verdict of a void run can be trusted.
    status: state.voided && status !== 'blocked' ? 'error' : status,
    awaitsRegrading: work?.awaitsRegrading === true,
    rounds: stepState.rounds.length,
    claim: stepState.rounds.at(-1)?.claim ?? null,
    failures: review?.failures ?? verdict?.failures ?? [],
    doubted: status === 'failed' ? unchangedFailures(state, step.id).filter(isOfCheck) : [],
    checks: step.checks ?? [],
    findings: [...(verdict?.findings ?? []), ...(audit && audit.tree === work?.tree ? audit.findings : [])],
    blockedBy: blockedBy ?? null,
    restsOn,
    question: openQuestion(stepState) ?? null,
    tasks: [...(status === 'waiting' ? reasonsToWait(stepState) : []), ...step.tasks],
    needsApproval: review ? { paths: review.paths, diff: review.diff } : null,
    proof: verdict?.proof ?? [],
    editedTests: verdict?.editedTests ?? [],
    flaky: verdict?.flaky ?? [],
    notes: [
      ...(verdict?.notes ?? []),
      ...(displaced
        ? [`The agent wrote a file where a sealed one belongs. It is left out, and saved as ${displaced}.`]
        : []),
    ],
    commit: state.kept.find((kept) => kept.step === step.id)?.commit ?? null,
    refs: [...new Set(stepState.refs.toReversed())].reverse(),
    leftOut: leftOut.map(({ path, reason, entry }) => ({ path, reason, isStored: entry !== undefined })),
    history: stepState.rounds.map((ended) => summarizeRound(folder, state, ended)),
  }
}

function reasonsToWait({ work, clashes, gradings }: StepState): string[] {
  const conflicts = (work?.unsettled ?? []).map((path) => {
    const clash = clashes[path] ?? 'both sides changed it'
    return `Settle the conflict in ${path}: ${clash}. Approving keeps this step's side, and drops the other.`
  })
  const rejection = work?.isRejected && 'You rejected this work, and the agent has changed nothing in it.'
  return [rejection, ...conflicts, gradings.at(-1)?.verdict.needsPerson].flatMap((reason) => reason || [])
}

function summarizeRound(folder: string, state: AttemptState, ended: EventOf<'round-ended'>): RoundSummary {
  const { step, round, claim, claimedDone, ending, testRun = null } = ended
  const graded = stateOfStep(state, step).gradings.find(({ sequence }) => sequence > ended.sequence)
  return {
    round,
    claim,
    claimedDone,
    ending,
    testRun,
    usage: withNulls(roundUsage(state, step, round)),
    failures: graded?.verdict.failures ?? [],
    transcript: transcriptPath(folder, step, round),
  }
}

function withNulls({ input, cacheRead, cacheWrite, output, calls, cost }: Usage): UsageSummary {
  return {
    input: input ?? null,
    cacheRead: cacheRead ?? null,
    cacheWrite: cacheWrite ?? null,
    output: output ?? null,
    calls: calls ?? null,
    cost: cost ?? null,
  }
}
