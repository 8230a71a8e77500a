import {
  type AttemptState,
  applyEvent,
  fold,
  newFailures,
  type RoundReason,
  reasonForRound,
  roundUsage,
  stateOfStep,
} from '../../engine/index.js'
import type { EventOf, Failure, RecordedEvent, TreeId, Usage, Verdict } from '../../store/index.js'
import { type ChecksRun, deferChecksRun } from './checks-run.js'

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
}

/** Replays a journal into its turns, in the order in which they began. */
export function replayTurns(events: readonly RecordedEvent[]): StepTurn[] {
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
    const sinceMs = elapsedBefore(events, position)
    if (event.type === 'round-started' && !(last?.round && !last.round.ended)) {
      const change = { from: event.tree, to: event.tree }
      begin({ step: event.step, by: 'agent', round: beginRound(event, state), change })
    } else if (event.type === 'mended')
      begin({ step: event.step, by: 'person', change: { from: workBefore(event, state), to: event.tree } })
    else if (event.type === 'graded') {
      const turn = last && !last.graded ? last : begin({ step: event.step, by: 'regrading' })
      turn.graded = { verdict: event.verdict, tookMs: sinceMs, scope: deferChecksRun(state, event) }
    } else if (last?.round && last.change && !last.round.ended) {
      if (event.type !== 'round-started') last.round.workedMs += sinceMs
      if (event.type === 'round-ended') [last.round.ended, last.change.to] = [event, event.tree]
    }
    applyEvent(state, event)
  }
  for (const { step, round } of turns) if (round) round.usage = roundUsage(state, step, round.number)
  return turns
}

const decisions = ['approved', 'rejected', 'answered', 'resealed']

/** The time that led up to an event, unless nothing was working then: between processes, or in a wait for a limit. */
export function elapsedBefore(events: readonly RecordedEvent[], position: number): number {
  const [before, event] = [events[position - 1], events[position]]
  if (!before || !event) return 0
  const isByHand = [...decisions, 'launched', 'opened'].includes(event.type)
  const isIdle = isByHand || [...decisions, 'finished', 'limited'].includes(before.type)
  return isIdle ? 0 : Math.max(Date.parse(event.at) - Date.parse(before.at), 0)
}

/** What the turn's own work is to blame for. */
export function failuresOf({ graded }: StepTurn): Failure[] {
  return newFailures(graded?.verdict)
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
