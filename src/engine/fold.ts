import { addUsage, type EventOf, questionsOf, type RecordedEvent, statusOf } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { type AttemptState, type StepPhase, type StepState, type StepWork, stateOfStep } from './state.js'

/** Everything that is known about an attempt follows from its events. */
export function fold(events: readonly RecordedEvent[]): AttemptState {
  const [started, launch] = events
  if (started?.type !== 'started' || launch?.type !== 'launched') {
    throw new CannotRunError('This run was stopped before it began. Start a new one with `tieoff run`.')
  }
  const state: AttemptState = {
    started,
    launch,
    steps: new Map(),
    kept: [],
    commits: new Map(),
    everCopied: new Set(launch.copies),
    waitedMs: 0,
    isAtRest: false,
    sequence: 2,
  }
  for (const event of events.slice(2)) applyEvent(state, event)
  return state
}

/** Brings a state up to date with one more event. */
export function applyEvent(state: AttemptState, event: RecordedEvent): void {
  state.sequence = event.sequence + 1
  if ('ref' in event && event.ref && event.step) stateOfStep(state, event.step).refs.push(event.ref)
  if ((event.type === 'round-started' || event.type === 'graded') && state.weakestSeal !== 'tamper-evident')
    state.weakestSeal = state.launch.isolation
  if (event.type === 'launched') relaunch(state, event)
  else if (event.type === 'resealed') state.launch = { ...state.launch, sealedKey: event.sealedKey }
  else if (event.type === 'branched') applyBranch(state, event)
  else if (event.type === 'surveyed') state.surveyed = event
  else if (event.type === 'halted') state.halted = event
  else if (event.type === 'voided') state.voided = event
  else if (event.type === 'finished') state.isAtRest = true
  else if (event.type !== 'started') applyToStep(state, stateOfStep(state, event.step), event)
}

type StepEvent = Extract<RecordedEvent, { step: string }>

function applyToStep(state: AttemptState, step: StepState, event: StepEvent): void {
  if ('conversation' in event && event.conversation) step.conversation = event.conversation
  switch (event.type) {
    case 'referenced':
      step.reference = event.tree
      break
    case 'prepared':
      step.prepared = event
      break
    case 'probed':
      step.probes.set(event.key, event.probe)
      break
    case 'round-started':
      step.pendingRound = { since: event.at, ...step.pendingRound, call: event }
      step.hasLostCost ||= step.owesCost
      state.isAtRest = false
      state.limited = undefined
      break
    case 'used':
      step.usage.set(event.round, addUsage(step.usage.get(event.round) ?? {}, event.usage))
      step.owesCost = event.usage.cost === undefined
      break
    case 'limited': {
      const { call, paused, ...round } = step.pendingRound ?? { since: event.at }
      const times = (paused?.times ?? 0) + 1
      step.pendingRound = { ...round, paused: { base: call?.base ?? event.tree, tree: event.tree, times } }
      state.limited = event
      state.waitedMs += event.waitMs
      break
    }
    case 'round-abandoned':
      step.pendingRound = { since: event.at, ...step.pendingRound, call: undefined, wasUndone: true }
      // Without a finished or paused round, there is nothing in the conversation to go on from.
      if (step.rounds.length === 0 && !step.pendingRound.paused) step.conversation = undefined
      break
    case 'round-ended':
      if (step.work && !step.work.isRequestChanged) step.repairs++
      step.rounds.push(event)
      replaceWork(step, event, 'agent')
      break
    case 'mended':
      reopen(state, event.step, 'work')
      step.opened = event.opened
      noteConflicts(step, replaceWork(step, event, 'person'), event)
      break
    case 'opened':
      step.opened = event.tree
      break
    case 'closed':
      step.opened = undefined
      break
    case 'advised':
      step.audit = event
      break
    default:
      if (!step.work) throw new CannotRunError(`The journal has no work on step ${event.step}. Start a new run.`)
      applyToWork(state, step, step.work, event)
  }
}

type WorkEvent = EventOf<'reapplied' | 'graded' | 'approved' | 'rejected' | 'kept'>

function applyToWork(state: AttemptState, step: StepState, work: StepWork, event: WorkEvent): void {
  switch (event.type) {
    case 'reapplied': {
      const moved = { ...work, base: event.base, tree: event.tree }
      moved.hasNewConflicts ||= event.conflicts.length > 0
      enter(step, { phase: 'ungraded', work: moved, grading: undefined })
      noteConflicts(step, moved, event)
      break
    }
    case 'graded': {
      const kept = state.kept.map((each) => each.step)
      enter(step, { phase: 'graded', work, grading: { ...event, kept, rules: state.launch.rules } })
      step.gradings.push(event)
      work.awaitsRegrading = false
      break
    }
    case 'approved': {
      // Only a step that passes waits for a person, and shows them its conflicts.
      if (step.grading?.verdict.failures.length === 0) work.unsettled = []
      // The person saw what the last verdict asks, and nothing that a later one may.
      const shown = step.gradings.at(-1)?.verdict
      work.approval = { questions: shown ? questionsOf(shown) : [] }
      break
    }
    case 'rejected':
      reopen(state, event.step, 'work')
      work.rejectionReason = event.reason
      work.isRejected = true
      work.approval = undefined
      break
    case 'kept':
      keep(state, step, event)
  }
}

function enter(step: StepState, phase: StepPhase): void {
  Object.assign(step, phase)
}

/** New work needs a new verdict and a new approval, and ends the round that was under way. */
function replaceWork(step: StepState, event: EventOf<'round-ended' | 'mended'>, by: StepWork['by']): StepWork {
  const { base, tree, at, leftOut, unsettled = [] } = event
  const isRejected = step.work?.isRejected === true && step.work.tree === tree
  const work = { base, tree, at, by, leftOut, unsettled, isRejected }
  enter(step, { phase: 'ungraded', work, grading: undefined })
  step.pendingRound = undefined
  return work
}

function noteConflicts(step: StepState, work: StepWork, { conflicts, clashes }: EventOf<'reapplied' | 'mended'>): void {
  work.unsettled = [...new Set([...work.unsettled, ...conflicts])]
  step.everInConflict = [...new Set([...step.everInConflict, ...conflicts])]
  const earlier = Object.entries(step.clashes).filter(([path]) => !conflicts.includes(path))
  step.clashes = { ...Object.fromEntries(earlier), ...clashes }
}

function keep(state: AttemptState, step: StepState, { step: id, tree, commit }: EventOf<'kept'>): void {
  if (step.phase !== 'graded')
    throw new CannotRunError(`The journal keeps step ${id} without a verdict. Start a new run.`)
  const { verdict } = step.grading
  state.kept.push({ step: id, tree, verdict, commit, status: statusOf(verdict, step.work.approval !== undefined) })
  step.work.isRequestChanged = false
  if (commit) state.commits.set(tree, commit)
}

/** Takes a kept step back, and with it all that was kept later: that work comes back to be graded again. */
function reopen(state: AttemptState, id: string, changing: 'work' | 'checks'): void {
  const index = state.kept.findIndex((kept) => kept.step === id)
  for (const { step, status } of index === -1 ? [] : state.kept.splice(index)) {
    const { work } = stateOfStep(state, step)
    if (work) work.awaitsRegrading = status !== 'failed'
  }
  for (const affected of withDependents(state, id)) {
    const step = stateOfStep(state, affected)
    if (!step.work) continue
    step.work.awaitsRegrading = false
    if (changing === 'checks' || affected === id) continue
    // A dependent's verdict and approval stood on work that is now changing.
    enter(step, { phase: 'ungraded', work: { ...step.work, approval: undefined }, grading: undefined })
    step.repairs = 0
  }
}

/** A step, and all that build on it. Everything after a foundation builds on that. */
function withDependents({ launch }: AttemptState, id: string): Set<string> {
  const ids = new Set([id])
  let isAfterFoundation = false
  for (const { id: other, buildsOn, foundation } of launch.outline.steps) {
    if (isAfterFoundation || buildsOn.some((earlier) => ids.has(earlier))) ids.add(other)
    isAfterFoundation ||= foundation && ids.has(other)
  }
  return ids
}

/** A resume may bring another agent, or a plan whose requests or checks have changed. */
function relaunch(state: AttemptState, launch: EventOf<'launched'>): void {
  const before = state.launch
  Object.assign(state, { launch, halted: undefined, limited: undefined, waitedMs: 0, isAtRest: false })
  for (const path of launch.copies) state.everCopied.add(path)
  for (const { id, keys } of launch.outline.steps) {
    const step = stateOfStep(state, id)
    const old = before.outline.steps.find((other) => other.id === id)?.keys ?? keys
    const isRequestChanged = old.request !== keys.request
    if (isRequestChanged || launch.agent !== before.agent) step.conversation = undefined
    if (isRequestChanged && step.pendingRound) step.pendingRound.paused = undefined
    if (!isRequestChanged && old.checks === keys.checks) continue
    reopen(state, id, 'checks')
    if (!step.work) continue
    step.repairs = 0
    step.work.approval = undefined
    step.work.isRequestChanged ||= isRequestChanged
  }
}

function applyBranch(state: AttemptState, { branch, rebuilt }: EventOf<'branched'>): void {
  state.branch = branch
  if (!rebuilt) return
  const { origin } = state.started
  const renamed = (commit: string | undefined) => commit && (rebuilt[commit] ?? commit)
  state.started = { ...state.started, origin: { ...origin, commit: renamed(origin.commit) } }
  state.kept = state.kept.map((kept) => ({ ...kept, commit: renamed(kept.commit) }))
  for (const [tree, commit] of state.commits) state.commits.set(tree, rebuilt[commit] ?? commit)
}
