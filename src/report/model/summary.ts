import { dirname } from 'node:path'
import {
  examinerSpending,
  type Outcome,
  runOutcome,
  stepStatuses,
  totalSpending,
  weakestIsolation,
} from '../../engine/index.js'
import type { AttemptOutcome } from '../../measures/index.js'
import { acceptsDecisionsWhileLive, listRuns, listStoredDecisions, type Run } from '../../run/index.js'
import type { Isolation } from '../../sandbox/index.js'
import { hasSecretName } from '../../store/index.js'
import { readCurrentSteps } from './behaviour/current-steps.js'
import { summarizeUsage, type UsageSummary } from './round-summary.js'
import { type StepSummary, summarizeStep } from './step-summary.js'
import { takeCommands } from './take-commands.js'

/** Where a run stands. It is what `--json` prints. */
export interface Summary {
  run: string
  /** Whether it is its repository's latest run, which is the one that a command with no id acts on. */
  isLatest: boolean
  title: string
  outcome: Outcome
  /** Only for an attempt of a benchmark: how the benchmark's figures count it. */
  attemptOutcome?: AttemptOutcome
  running: boolean
  /** Whether steps can be approved, rejected and answered just now. A run with no sandbox takes no decision while it is going. */
  takesDecisions: boolean
  error: string | null
  /** Whether a sealed file changed under a seal that was only tamper-evident. */
  voided: boolean
  /** Whether the agent works in the user's checkout, through a hook or MCP. */
  attended: boolean
  /** The weakest seal that any round had. */
  isolation: Isolation
  /** The sockets that the plan let the agent and its code reach, if any. They make the seal tamper-evident. */
  sockets?: string[]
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
  /** The part of `usage` that the plan's examiner used during the run. */
  examinerUsage: UsageSummary
  /** Whether `usage.cost` leaves out rounds whose cost is unknown. */
  costIsPartial: boolean
  steps: StepSummary[]
}

export function summarize({ folder, state, isLive }: Run): Summary {
  const { started, launch, branch, halted, voided } = state
  const outcome = runOutcome(state, isLive)
  const { usage, isPartial } = totalSpending(state)
  const current = readCurrentSteps(state)
  const stored = acceptsDecisionsWhileLive(state)
    ? listStoredDecisions(folder).filter(({ id }) => !state.takenDecisions.has(id))
    : []
  const killed = 'The run was killed before it ended. Run `tieoff resume` to go on.'
  return {
    run: started.run,
    isLatest: isLatestRun(folder),
    title: launch.outline.title,
    outcome,
    running: isLive,
    takesDecisions: !voided && (!isLive || acceptsDecisionsWhileLive(state)),
    error: outcome === 'error' ? ((voided ?? halted)?.message ?? killed) : null,
    voided: voided !== undefined,
    attended: launch.attended,
    isolation: weakestIsolation(state),
    ...(state.sockets && { sockets: state.sockets }),
    agent: launch.agent,
    branch: branch ?? null,
    pendingBranch: state.pendingBranch ?? null,
    take: takeCommands(state),
    uncommitted: started.origin.edits,
    secretFiles: launch.copies.filter(hasSecretName),
    usage: summarizeUsage(usage),
    examinerUsage: summarizeUsage(examinerSpending(state).usage),
    costIsPartial: isPartial && usage.cost !== undefined,
    steps: stepStatuses(state).map((status) => summarizeStep(folder, state, status, current, stored)),
  }
}

function isLatestRun(folder: string): boolean {
  const project = dirname(dirname(folder))
  return (listRuns(project, { withUnbegun: true }).at(-1) ?? folder) === folder
}
