// What a run is doing just now. It follows from the journal and the transcript, so any process can tell.

import { existsSync } from 'node:fs'
import { type Action, type AttemptState, digestPath, next, openRound, transcriptPath } from '../../engine/index.js'
import { openJournal, type Run } from '../../run/index.js'
import type { RecordedEvent, SecretMask } from '../../store/index.js'
import { clip, formatDuration, oneLine, readTail } from '../../support/index.js'
import { createReportMask } from './mask.js'

export interface Activity {
  /** Absent while the start is tested. `position` counts from 1. */
  step?: { id: string; title: string; position: number; total: number }
  /** In words, such as "Grading". */
  phase: string
  /** When the phase began. */
  since: string
  /** When the wait for a rate limit ends. */
  until?: string
  /** What the agent last said, ran and edited in this round, oldest first. */
  latest: string[]
}

const phases: Record<Exclude<Action['kind'], 'halt'>, string> = {
  'test-start-tree': 'Testing the start',
  'apply-reference': 'Applying the reference solution',
  skip: 'Checking merged work',
  abandon: 'Saving the round that was cut short',
  audit: 'Auditing the tests',
  prepare: 'Preparing the step',
  precheck: 'Running its checks before the work',
  reapply: 'Moving its work onto the latest base',
  // A round is recorded as started only once its workspace and services are ready.
  call: 'Setting up the workspace',
  grade: 'Grading',
  keep: 'Committing',
  examine: 'The examiner is writing probes',
  compare: 'Comparing behaviour',
}

/** These arrive in the middle of a phase. */
const asides = new Set<RecordedEvent['type']>([
  'used',
  'examiner-used',
  'approved',
  'rejected',
  'answered',
  'rescheduled',
  'decision-refused',
])

/** One for each thing that is under way. A run that has ended, or was killed, has none. */
export function readActivities({ folder, state, isLive }: Run, now = Date.now()): Activity[] {
  if (!isLive || state.isAtRest) return []
  const { mask, since } = readOnce(folder, state)
  // A round from before the latest launch was killed.
  const rounds = [...state.steps.keys()]
    .flatMap((id) => openRound(state, id) ?? [])
    .filter(({ sequence }) => sequence > state.launch.sequence && !state.launch.attended)
  if (rounds.length > 0) {
    return rounds.map(({ step, round, at }) => ({
      step: describeStep(state, step, mask),
      phase: `The agent is working, round ${round}`,
      since: at,
      latest: readLatestLines(transcriptPath(folder, step, round), mask),
    }))
  }
  return next(state).flatMap((action): Activity[] => {
    if (action.kind === 'halt') return []
    const step = 'step' in action ? describeStep(state, action.step, mask) : undefined
    const activity = { step, phase: phases[action.kind], since, latest: [] }
    if (action.kind !== 'call' || !action.notBefore) return [activity]
    const end = new Date(action.notBefore).toISOString()
    if (action.notBefore > now) return [{ ...activity, phase: 'Waiting for a rate limit', until: end }]
    return [{ ...activity, since: action.notBefore > Date.parse(since) ? end : since }]
  })
}

const known = new WeakMap<AttemptState, { sequence: number; mask: SecretMask; since: string }>()

/** The live page asks every second, mostly about the same state. */
function readOnce(folder: string, state: AttemptState) {
  const { sequence, launch } = state
  const earlier = known.get(state)
  if (earlier?.sequence === sequence) return earlier
  const events = openJournal(folder).events.slice(0, sequence)
  const since = events.findLast(({ type }) => !asides.has(type))?.at ?? launch.at
  const read = { sequence, since, mask: createReportMask(folder, events) }
  known.set(state, read)
  return read
}

function describeStep({ launch }: AttemptState, id: string, mask: SecretMask): Activity['step'] {
  const { steps } = launch.outline
  const index = steps.findIndex((step) => step.id === id)
  const title = oneLine(mask(steps[index]?.request ?? '').split('\n')[0] ?? '')
  return { id, title: clip(title, 120), position: index + 1, total: steps.length }
}

/** An agent that reports its actions has a digest of them. Any other has only what it printed. */
function readLatestLines(transcript: string, mask: SecretMask): string[] {
  const path = [digestPath(transcript), transcript].find(existsSync)
  if (!path) return []
  const { text, isCut } = readTail(path, 16_384)
  // The first line may have lost the start of a secret, by which the mask would know it.
  const lines = mask(text)
    .split('\n')
    .slice(isCut ? 1 : 0)
  return lines
    .map((line) => oneLine(line.trimEnd().split('\r').at(-1) ?? ''))
    .filter((line) => line && !line.startsWith('{"'))
    .slice(-5)
    .map((line) => clip(line, 200))
}

export function activityPlace({ step }: Activity): string {
  return step ? `Step ${step.id} (${step.position} of ${step.total})` : 'Before the first step'
}

/** How long it is from `time` to now, or from now to it, in whole seconds. */
export function clockText(time: string, now = Date.now()): string {
  return formatDuration(Math.floor(Math.abs(now - Date.parse(time)) / 1000) * 1000)
}

/** For a terminal or Markdown: a line for each activity, with the agent's latest actions indented below it. */
export function activityLines(activities: Activity[], now = Date.now()): string[] {
  return activities.flatMap((activity) => {
    const { phase, since, until, latest } = activity
    const clock = until ? `${clockText(until, now)} left` : `${clockText(since, now)} so far`
    return [`${activityPlace(activity)}: ${phase} · ${clock}`, ...latest.map((line) => `  ${line}`)]
  })
}
