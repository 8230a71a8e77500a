import type { WithAgent } from '../../engine/attempt.js'
import type { Progress } from '../../engine/progress.js'
import { journalIn } from '../../engine/runs.js'
import { attemptIn } from '../../store/benchmark.js'
import { Interrupted } from '../../support/errors.js'
import { forkOf, isOver } from '../fork.js'
import type { Cell } from '../matrix.js'
import { type Hall, takeUp } from '../sitting.js'
import { type Checkpoint, captureAttempt, journalName, layAttempt } from './checkpoint.js'
import type { Lease } from './lease.js'
import { packLuggage, unpackLuggage } from './luggage.js'
import type { Order, Turn } from './orders.js'

export interface StepOptions {
  order: Order
  turn: Turn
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
export async function playTurn(hall: Hall, cell: Cell, options: StepOptions): Promise<boolean> {
  const { order, turn, lease } = options
  const folder = attemptIn(hall.out, cell.planned.id)
  const lead = attemptIn(hall.out, cell.planned.forks ?? '')
  const { checkpoint } = lease.tip
  let { isWarm } = options
  let { luggage } = checkpoint
  if (!isWarm && checkpoint.lead) await layAttempt(hall.store, lead, { [journalName]: checkpoint.lead })
  if (!isWarm) await layAttempt(hall.store, folder, checkpoint.files)

  const lost = new AbortController()
  const signal = AbortSignal.any([options.signal, lost.signal])
  const save = (change: (last: Checkpoint) => Partial<Checkpoint>) =>
    lease.save(change).catch((error) => lost.abort(error))
  const saveAll = (isDone?: true) => {
    const { journal } = sitting.attempt.recorder
    const now = { files: captureAttempt(hall.store, folder), luggage, isDone }
    // A checkpoint comes before each call, so the first one past the fork still has the luggage of the round that failed.
    const atFork = !journal.parent && forkOf(journal) ? luggage : undefined
    return save((last) => ({ ...now, forkLuggage: last.forkLuggage ?? atFork }))
  }
  let usageSavedAt = 0
  const onProgress = (progress: Progress) => {
    options.onProgress(progress)
    const type = progress.type === 'recorded' && progress.event.type
    if (type && endsCall(type)) void saveAll()
    if (type !== 'used' || Date.now() - usageSavedAt < usageEveryMs) return
    usageSavedAt = Date.now()
    const journal = captureAttempt(hall.store, folder, true)
    void save((last) => ({ files: { ...last.files, ...journal } }))
  }

  const parent = order.forksAt === undefined ? undefined : { path: journalIn(lead), sequence: order.forksAt }
  const sitting = await takeUp(hall, cell, { parent, hasForks: false, isOnward: turn.number > 1, onProgress, signal })
  const attempt = sitting.attempt as WithAgent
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
      const hasMoved = !isWarm && luggage !== undefined && (await unpackLuggage(attempt, call.step, luggage))
      isWarm = true
      // No money is spent on a round that the storage does not know of.
      await saveAll()
      if (signal.aborted) throw new Interrupted()
      const reply = await agent.call({ ...call, hasMoved })
      if (cell.entrant.agent) luggage = await packLuggage(attempt, call.step, warn)
      return reply
    },
  }
  try {
    // Its processes end with the turn, so a task that has some is played to its end in one.
    const staysHere = cell.chain.task?.hasServices && turn.calls !== 0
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
