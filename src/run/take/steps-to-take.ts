import {
  type AttemptState,
  acceptedSteps,
  findStepCommits,
  type Status,
  type StepCommit,
  stateOfStep,
  stepStatuses,
} from '../../engine/index.js'
import { isAncestorCommit, type OutlineStep, type RecordedEvent, type Verdict } from '../../store/index.js'
import { InputError } from '../../support/index.js'

export interface AcceptedWork {
  step: OutlineStep
  commit: string
  verdict: Verdict
  /** How it stands on the user's branch. */
  place: 'missing' | 'present' | 'reverted'
}

/** A step of the run that is not on the result branch. */
export interface StepLeftBehind {
  step: string
  status: Status
  /** Whether it has passed and is approved, so that `tieoff resume` accepts it with no agent. */
  needsOnlyResume: boolean
}

/** The run's accepted steps, in order, and whether the history of `head` has each. */
export async function locateAcceptedWork(
  state: AttemptState,
  events: readonly RecordedEvent[],
  head: string | undefined,
): Promise<AcceptedWork[]> {
  const { outline } = state.launch
  const { root } = state.started
  const commits = await findStepCommits(outline, root, head)
  const located: AcceptedWork[] = []
  let isAncestor = true
  for (const { step: id, commit, verdict } of acceptedSteps(state)) {
    const step = outline.steps.find((each) => each.id === id)
    if (!step || !commit) continue
    const latest = commits.get(id)
    // The run built on that commit, and did the step again for its new checks.
    const found = latest?.commit === step.mergedAs ? undefined : latest
    // Each commit builds on the one before, so after one that the history lacks there is no need to ask.
    if (!found) isAncestor &&= head !== undefined && (await isAncestorCommit(root, commit, head))
    const place = found ? placeByTrailer(state, events, id, found) : isAncestor ? 'present' : 'missing'
    located.push({ step, commit, verdict, place })
  }
  return located
}

function placeByTrailer(state: AttemptState, events: readonly RecordedEvent[], id: string, found: StepCommit) {
  const workedAt = stateOfStep(state, id).work?.at ?? ''
  // A commit is dated by its work, so an earlier one holds other work on the same request.
  const isOlderWork = found.time < Math.floor(Date.parse(workedAt) / 1000)
  if (found.isReverted) return isOlderWork ? 'missing' : 'reverted'
  const wasRedone = events.some((event) => event.type === 'kept' && event.step === id && event.at < workedAt)
  if (!isOlderWork || !wasRedone) return 'present'
  throw new InputError(
    `Your branch has an earlier version of step ${id}, which has been redone since. Undo that with \`git revert ${found.commit.slice(0, 10)}\`, and take again.`,
  )
}

export function listLeftBehind(state: AttemptState): StepLeftBehind[] {
  const isDone = (id: string) => state.kept.some(({ step, isProvisional }) => step === id && !isProvisional)
  return stepStatuses(state)
    .filter(({ step }) => !isDone(step.id))
    .map(({ step: { id }, status }) => {
      const { grading, work } = stateOfStep(state, id)
      const hasPassed = grading?.verdict.failures.length === 0 && !work?.isRejected
      return { step: id, status, needsOnlyResume: status === 'pending' && hasPassed }
    })
}
