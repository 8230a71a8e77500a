import type { AttemptWithAgent, Progress, ProgressOptions } from '../../../engine/index.js'
import { journalPath } from '../../../run/index.js'
import { attemptFolder } from '../../../store/index.js'
import { Interrupted } from '../../../support/index.js'
import { type BenchContext, openBenchAttempt } from '../../attempt/attempt-handle.js'
import { forkPoint, isOver } from '../../attempt/fork.js'
import type { AttemptSpec } from '../../matrix.js'
import type { ActivityInput, WorkflowInput } from '../messages.js'
import { type Checkpoint, captureAttempt, journalName, restoreAttempt } from '../storage/checkpoint.js'
import type { Lease } from '../storage/lease.js'
import { archiveAgentState, restoreAgentState } from './agent-state-archive.js'

export interface StepActivityOptions extends Required<ProgressOptions> {
  workflow: WorkflowInput
  activity: ActivityInput
  lease: Lease
  /** Whether the context's folder is as this attempt's last activity left it. Otherwise it is empty. */
  isWarm: boolean
}

const usageEveryMs = 15_000
const endsCall = (type: string) => type === 'round-ended' || type === 'limited'

/**
 * Advances an attempt by one activity in a folder that no other worker sees, and saves checkpoints as it goes.
 * Returns whether the folder is worth keeping for the next activity.
 */
export async function runStepActivity(
  context: BenchContext,
  spec: AttemptSpec,
  options: StepActivityOptions,
): Promise<boolean> {
  const { workflow, activity, lease } = options
  const { store, out } = context
  const folder = attemptFolder(out, spec.planned.id)
  const lead = attemptFolder(out, spec.planned.forks ?? '')
  const { checkpoint } = lease.tip
  let { isWarm } = options
  let archive = checkpoint.luggage
  if (!isWarm && checkpoint.lead) await restoreAttempt(store, lead, { [journalName]: checkpoint.lead })
  if (!isWarm) await restoreAttempt(store, folder, checkpoint.files)

  const lost = new AbortController()
  const signal = AbortSignal.any([options.signal, lost.signal])
  const save = (change: (last: Checkpoint) => Partial<Checkpoint>) =>
    lease.save(change).catch((error) => lost.abort(error))
  const saveAll = (isDone?: true) => {
    const { journal } = handle.attempt.recorder
    const now = { files: captureAttempt(store, folder), luggage: archive, isDone }
    // A checkpoint comes before each call, so the first one past the fork still has the archive of the round that failed.
    const atFork = !journal.parent && forkPoint(journal) ? archive : undefined
    return save((last) => ({ ...now, forkLuggage: last.forkLuggage ?? atFork }))
  }
  let usageSavedAt = 0
  const onProgress = (progress: Progress) => {
    options.onProgress(progress)
    const type = progress.type === 'recorded' && progress.event.type
    if (type && endsCall(type)) void saveAll()
    if (type !== 'used' || Date.now() - usageSavedAt < usageEveryMs) return
    usageSavedAt = Date.now()
    const journal = captureAttempt(store, folder, true)
    void save((last) => ({ files: { ...last.files, ...journal } }))
  }

  const parent = workflow.forksAt === undefined ? undefined : { path: journalPath(lead), sequence: workflow.forksAt }
  const isContinuation = activity.number > 1
  const handle = await openBenchAttempt(context, spec, { parent, hasForks: false, isContinuation, onProgress, signal })
  const attempt = handle.attempt as AttemptWithAgent
  const { agent, recorder } = attempt
  // An earlier try may have made this activity's call, and been lost before the grading.
  let calls = recorder.journal.events
    .slice(activity.since ?? Number.POSITIVE_INFINITY)
    .filter(({ type }) => endsCall(type)).length
  const warn = (message: string) => options.onProgress({ type: 'warning', message })
  attempt.agent = {
    ...agent,
    async call(call) {
      calls++
      let hasMoved = false
      if (!isWarm && archive) hasMoved = await restoreAgentState(attempt, store, call.step, archive)
      isWarm = true
      // No money is spent on a round that the storage does not know of.
      await saveAll()
      if (signal.aborted) throw new Interrupted()
      const reply = await agent.call({ ...call, hasMoved })
      if (spec.agentConfig.agent) archive = await archiveAgentState(attempt, store, call.step, warn)
      return reply
    },
  }
  try {
    // Processes end with the activity, so a task that has services runs to its end in one.
    const staysHere = spec.chain.task?.hasServices && activity.calls !== 0
    const mayCall = () => staysHere || calls < (activity.calls ?? Number.POSITIVE_INFINITY)
    do await handle.advance(mayCall)
    while (staysHere && !handle.state.isAtRest)
  } finally {
    await handle.close()
  }
  const wasCut = signal.aborted || handle.state.halted?.stopped
  await saveAll(wasCut ? undefined : true)
  lost.signal.throwIfAborted()
  if (wasCut) throw new Interrupted('The step was stopped.')
  return isWarm && !isOver(handle.state)
}
