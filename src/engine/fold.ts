import { addUsage, type EventOf, itemsToApprove, type RecordedEvent } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { applyKept, applySkipped, reopen } from './kept-steps.js'
import { applyPlanChanges } from './plan-changes.js'
import { applyExamined, applyLaunchedProbes } from './probes/step-inputs.js'
import { type AttemptState, enterPhase, type StepState, type StepWork, stateOfStep } from './state.js'
import { applySuiteChanges } from './suite-changes.js'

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
    workedOn: [],
    takenDecisions: new Set(),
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
  if ((event.type === 'round-started' || event.type === 'graded') && state.launch.sockets)
    state.sockets = [...new Set([...(state.sockets ?? []), ...state.launch.sockets])]
  if ('stored' in event && event.stored) state.takenDecisions.add(event.stored)
  if (event.type === 'launched') applyLaunchedProbes(state, event)
  if (event.type === 'launched') relaunch(state, event)
  else if (event.type === 'rescheduled') reschedule(state)
  else if (event.type === 'resealed') state.launch = { ...state.launch, sealedKey: event.sealedKey }
  else if (event.type === 'branched') applyBranch(state, event)
  else if (event.type === 'pending-branched') state.pendingBranch = event.branch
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
      step.prechecks.set(event.key, event.probe)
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
      if (isRepair(step.work, event)) step.repairs++
      // What stood on the work that an answer has shown to be wrong must be decided anew.
      if (step.work?.hasNewAnswers && step.work.tree !== event.tree) reopen(state, event.step, 'work')
      step.rounds.push(event)
      if (event.unfinishedRef) step.refs.push(event.unfinishedRef)
      state.workedOn = [...state.workedOn.filter((id) => id !== event.step), event.step]
      replaceWork(step, event, 'agent').question = event.question
      break
    case 'mended':
      reopen(state, event.step, 'work')
      step.opened = event.opened
      step.approvedEdits = []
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
    case 'examined':
      applyExamined(step, event)
      break
    case 'examiner-used':
      step.examinerUsage = addUsage(step.examinerUsage ?? {}, event.usage)
      break
    case 'compared':
      step.compared = event
      break
    case 'decision-refused':
      step.refusedDecisions.push(event)
      break
    case 'skipped':
      applySkipped(state, event)
      break
    default:
      if (!step.work) throw new CannotRunError(`The journal has no work on step ${event.step}. Start a new run.`)
      applyToWork(state, step, step.work, event)
  }
}

/** Neither a round that asks a question, nor one that gets an answer, uses up a repair. */
function isRepair(earlier: StepWork | undefined, { question }: EventOf<'round-ended'>): boolean {
  if (!earlier || earlier.isRequestChanged || earlier.hasNewAnswers) return false
  return earlier.question === undefined && question === undefined
}

type WorkEvent = EventOf<'reapplied' | 'graded' | 'approved' | 'rejected' | 'answered' | 'kept' | 'kept-provisionally'>

function applyToWork(state: AttemptState, step: StepState, work: StepWork, event: WorkEvent): void {
  if (['approved', 'rejected', 'answered'].includes(event.type)) step.refusedDecisions = []
  switch (event.type) {
    case 'reapplied': {
      const moved = { ...work, base: event.base, tree: event.tree }
      moved.hasNewConflicts ||= event.conflicts.length > 0
      enterPhase(step, { phase: 'ungraded', work: moved, grading: undefined })
      noteConflicts(step, moved, event)
      break
    }
    case 'graded': {
      const kept = state.kept.map((each) => each.step)
      enterPhase(step, { phase: 'graded', work, grading: { ...event, kept, rules: state.launch.rules } })
      step.gradings.push(event)
      work.awaitsRegrading = false
      break
    }
    case 'approved': {
      // Only a step that passes waits for a person, and shows them its conflicts.
      if (step.grading?.verdict.failures.length === 0) work.unsettled = []
      // The person saw what the last verdict asks, and nothing that a later one may.
      const { needsApproval, needsPerson } = step.gradings.at(-1)?.verdict ?? {}
      work.approval = { items: itemsToApprove({ needsApproval, needsPerson }) }
      step.approvedEdits.push(...itemsToApprove({ needsApproval }))
      break
    }
    case 'rejected':
      reopen(state, event.step, 'work')
      work.rejectionReason = event.reason
      work.isRejected = true
      work.approval = undefined
      step.approvedEdits = []
      break
    case 'answered':
      // A second answer before the resume corrects the first.
      if (work.answer !== undefined) step.answers.pop()
      step.answers.push({ question: work.question ?? '', answer: event.answer })
      work.answer = event.answer
      break
    default:
      applyKept(state, step, event)
  }
}

/** New work needs a new verdict and a new approval, and ends the round that was under way. */
function replaceWork(step: StepState, event: EventOf<'round-ended' | 'mended'>, by: StepWork['by']): StepWork {
  const { base, tree, at, leftOut, unsettled = [] } = event
  const isRejected = step.work?.isRejected === true && step.work.tree === tree
  const work = { base, tree, firstTree: tree, at, by, leftOut, unsettled, isRejected }
  enterPhase(step, { phase: 'ungraded', work, grading: undefined })
  step.pendingRound = undefined
  return work
}

function noteConflicts(step: StepState, work: StepWork, { conflicts, clashes }: EventOf<'reapplied' | 'mended'>): void {
  work.unsettled = [...new Set([...work.unsettled, ...conflicts])]
  step.everInConflict = [...new Set([...step.everInConflict, ...conflicts])]
  const earlier = Object.entries(step.clashes).filter(([path]) => !conflicts.includes(path))
  step.clashes = { ...Object.fromEntries(earlier), ...clashes }
}

/** A resume may bring another agent, or a plan whose requests or checks have changed. */
function relaunch(state: AttemptState, launch: EventOf<'launched'>): void {
  const before = state.launch
  Object.assign(state, { launch, halted: undefined, limited: undefined, waitedMs: 0, workedOn: [] })
  reschedule(state)
  for (const path of launch.copies) state.everCopied.add(path)
  for (const { id, keys } of launch.outline.steps) {
    if (launch.agent !== before.agent) stateOfStep(state, id).conversation = undefined
    applyPlanChanges(state, id, before.outline.steps.find((other) => other.id === id)?.keys ?? keys, keys)
  }
  applySuiteChanges(state)
}

/** Provisional steps are kept anew, under the plan and the approvals as they now stand. Their verdicts still hold. */
function reschedule(state: AttemptState): void {
  state.kept = state.kept.filter(({ isProvisional }) => !isProvisional)
  state.isAtRest = false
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
