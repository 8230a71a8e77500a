import { group, sum } from 'd3-array'
import {
  type AttemptState,
  applyEvent,
  fold,
  newFailures,
  openRound,
  type RoundReason,
  reasonForRound,
  roundUsage,
  stateOfStep,
} from '../../engine/index.js'
import { groupIntoCalls, isRoundEvent } from '../../measures/index.js'
import type { EventOf, Failure, RecordedEvent, TreeId, Usage, Verdict } from '../../store/index.js'
import { type ChecksRun, deferChecksRun } from './checks-run.js'
import { isOverturned } from './round-summary.js'

export interface RoundReport {
  number: number
  prompt: string
  feedback: EventOf<'round-started'>['feedback']
  /** Absent for the first round, and for a repair. */
  reason?: RoundReason
  /** Why a person sent the work back. */
  rejection?: string
  /** Absent while the round is under way, or if it was cut short. */
  ended?: EventOf<'round-ended'>
  usage: Usage
  /** As `steps.csv` counts it, and with the call that is under way. */
  workedMs: number
}

/** A piece of work on a step, and its verdict. Without a round it is a person's edits, or old work graded again. */
export interface StepTurn {
  step: string
  /** Its position among all the turns of the run. */
  index: number
  by: 'agent' | 'person' | 'regrading'
  round?: RoundReport
  change?: { from: TreeId; to: TreeId }
  graded?: { verdict: Verdict; tookMs: number; scope(): ChecksRun }
  /** Whether a person rejected the work as this turn left it. */
  isRejected?: boolean
  /** Whether its work failed, and the very same tree has passed since. */
  isOverturned?: boolean
}

/** Replays a journal into its turns, in the order in which they began. `now` is given while a process works on it. */
export function replayTurns(events: readonly RecordedEvent[], now?: number): StepTurn[] {
  const state = fold(events.slice(0, 2))
  const turns: StepTurn[] = []
  const latest = new Map<string, StepTurn>()
  const begin = (turn: Omit<StepTurn, 'index'>) => {
    const begun = { ...turn, index: turns.length }
    turns.push(begun)
    latest.set(turn.step, begun)
    return begun
  }
  for (const [position, event] of events.entries()) {
    if (position < 2) continue
    const last = 'step' in event && event.step !== undefined ? latest.get(event.step) : undefined
    if (event.type === 'round-started' && !(last?.round && !last.round.ended)) {
      const change = { from: event.tree, to: event.tree }
      begin({ step: event.step, by: 'agent', round: beginRound(event, state), change })
    } else if (event.type === 'mended')
      begin({ step: event.step, by: 'person', change: { from: workBefore(event, state), to: event.tree } })
    else if (event.type === 'graded') {
      const turn = last && !last.graded ? last : begin({ step: event.step, by: 'regrading' })
      const tookMs = elapsedBefore(events, position)
      turn.graded = { verdict: event.verdict, tookMs, scope: deferChecksRun(state, event) }
      turn.isRejected = stateOfStep(state, event.step).work?.isRejected
    } else if (event.type === 'round-ended' && last?.round && last.change)
      [last.round.ended, last.change.to] = [event, event.tree]
    else if (event.type === 'rejected' || event.type === 'approved')
      for (const turn of turnsOfLatestWork(turns, event.step)) turn.isRejected = event.type === 'rejected'
    applyEvent(state, event)
  }
  const roundEvents = group(events.filter(isRoundEvent), ({ step }) => step)
  for (const turn of turns) {
    const { step, round } = turn
    if (!round) continue
    const calls = groupIntoCalls(roundEvents.get(step) ?? [], undefined)
    const open = round.ended ? undefined : openRound(state, step)
    const openMs = open && now && open.sequence > state.launch.sequence ? Math.max(now - Date.parse(open.at), 0) : 0
    round.workedMs = sum(calls, (call) => (call.round === round.number ? call.ms : 0)) + openMs
    round.usage = roundUsage(state, step, round.number)
    turn.isOverturned = round.ended && isOverturned(stateOfStep(state, step), round.ended)
  }
  return turns
}

/** The turn that made a step's latest work, and those that graded it again. */
function turnsOfLatestWork(turns: StepTurn[], id: string): StepTurn[] {
  const own = turns.filter(({ step }) => step === id)
  return own.slice(own.findLastIndex(({ by, round }) => by === 'person' || round?.ended))
}

/** What a person does, between processes or while one works. It says nothing of whether one was working. */
const isByHand = ({ type }: RecordedEvent) =>
  ['approved', 'rejected', 'answered', 'decision-refused', 'resealed', 'opened', 'closed'].includes(type)

/** The time that led up to an event, unless nothing was working then: between processes, or in a wait for a limit. */
function elapsedBefore(events: readonly RecordedEvent[], position: number): number {
  const event = events[position]
  return !event || event.type === 'launched' || isByHand(event)
    ? 0
    : workedUntil(Date.parse(event.at), events, position)
}

function workedUntil(time: number, events: readonly RecordedEvent[], position: number): number {
  let before = events[--position]
  while (before && isByHand(before)) before = events[--position]
  if (!before || before.type === 'finished' || before.type === 'limited') return 0
  return Math.max(time - Date.parse(before.at), 0)
}

/** The time in which the agent or the checks were working. */
export function workingMs(events: readonly RecordedEvent[], now?: number): number {
  return (
    sum(events, (_, position) => elapsedBefore(events, position)) + (now ? workedUntil(now, events, events.length) : 0)
  )
}

/** What the turn's own work is to blame for. */
export function failuresOf({ graded, isOverturned }: StepTurn): Failure[] {
  return isOverturned ? [] : newFailures(graded?.verdict)
}

export function isFalseDone(turn: StepTurn): boolean {
  return turn.round?.ended?.claimedDone === true && failuresOf(turn).length > 0
}

function beginRound({ step, round, prompt, feedback }: EventOf<'round-started'>, state: AttemptState): RoundReport {
  const { work } = stateOfStep(state, step)
  const reason = reasonForRound(work)
  return { number: round, prompt, feedback, reason, rejection: work?.rejectionReason, usage: {}, workedMs: 0 }
}

function workBefore({ step, base }: EventOf<'mended'>, state: AttemptState): TreeId {
  const { work } = stateOfStep(state, step)
  return work?.base === base ? work.tree : base
}
