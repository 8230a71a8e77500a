import type { AttemptWithAgent, Progress } from '../../../engine/index.js'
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

export interface StepActivityOptions {
  workflow: WorkflowInput
  activity: ActivityInput
  lease: Lease
  /** Whether the hall is as this attempt's last turn left it. Otherwise it is empty. */
  isWarm: boolean
  signal: AbortSignal
  onProgress(progress: Progress): void
}

const usageEveryMs = 15_000
const endsCall = (type: string) => type === 'round-ended' || type === 'limited'

/**
 * Plays one turn in a hall that no other worker sees, and saves checkpoints as it goes.
 * Returns whether the hall is worth keeping for the next turn.
 */
export async function runStepActivity(
  context: BenchContext,
  spec: AttemptSpec,
  options: StepActivityOptions,
): Promise<boolean> {
  const { workflow: order, activity: turn, lease } = options
  const folder = attemptFolder(context.out, spec.planned.id)
  const lead = attemptFolder(context.out, spec.planned.forks ?? '')
  const { checkpoint } = lease.tip
  let { isWarm } = options
  let { luggage } = checkpoint
  if (!isWarm && checkpoint.lead) await restoreAttempt(context.store, lead, { [journalName]: checkpoint.lead })
  if (!isWarm) await restoreAttempt(context.store, folder, checkpoint.files)

  const lost = new AbortController()
  const signal = AbortSignal.any([options.signal, lost.signal])
  const save = (change: (last: Checkpoint) => Partial<Checkpoint>) =>
    lease.save(change).catch((error) => lost.abort(error))
  const saveAll = (isDone?: true) => {
    const { journal } = sitting.attempt.recorder
    const now = { files: captureAttempt(context.store, folder), luggage, isDone }
    // A checkpoint comes before each call, so the first one past the fork still has the luggage of the round that failed.
    const atFork = !journal.parent && forkPoint(journal) ? luggage : undefined
    return save((last) => ({ ...now, forkLuggage: last.forkLuggage ?? atFork }))
  }
  let usageSavedAt = 0
  const onProgress = (progress: Progress) => {
    options.onProgress(progress)
    const type = progress.type === 'recorded' && progress.event.type
    if (type && endsCall(type)) void saveAll()
    if (type !== 'used' || Date.now() - usageSavedAt < usageEveryMs) return
    usageSavedAt = Date.now()
    const journal = captureAttempt(context.store, folder, true)
    void save((last) => ({ files: { ...last.files, ...journal } }))
  }

  const parent = order.forksAt === undefined ? undefined : { path: journalPath(lead), sequence: order.forksAt }
  const sitting = await openBenchAttempt(context, spec, {
    parent,
    hasForks: false,
    isOnward: turn.number > 1,
    onProgress,
    signal,
  })
  const attempt = sitting.attempt as AttemptWithAgent
  const { agent, recorder } = attempt
  // An earlier try may have made this turn's call, and been lost before the grading.
  let calls = recorder.journal.events
    .slice(turn.since ?? Number.POSITIVE_INFINITY)
    .filter(({ type }) => endsCall(type)).length
  const warn = (message: string) => options.onProgress({ type: 'warning', message })
  attempt.agent = {
    ...agent,
    async call(call) {
      calls++
      const hasMoved = !isWarm && luggage !== undefined && (await restoreAgentState(attempt, call.step, luggage))
      isWarm = true
      // No money is spent on a round that the storage does not know of.
      await saveAll()
      if (signal.aborted) throw new Interrupted()
      const reply = await agent.call({ ...call, hasMoved })
      if (spec.agentConfig.agent) luggage = await archiveAgentState(attempt, call.step, warn)
      return reply
    },
  }
  try {
    // Its processes end with the turn, so a task that has some is played to its end in one.
    const staysHere = spec.chain.task?.hasServices && turn.calls !== 0
    const mayCall = () => staysHere || calls < (turn.calls ?? Number.POSITIVE_INFINITY)
    do await sitting.advance(mayCall)
    while (staysHere && !sitting.state.isAtRest)
  } finally {
    await sitting.close()
  }
  const wasCut = signal.aborted || sitting.state.halted?.stopped
  await saveAll(wasCut ? undefined : true)
  lost.signal.throwIfAborted()
  if (wasCut) throw new Interrupted('The step was stopped.')
  return isWarm && !isOver(sitting.state)
}
