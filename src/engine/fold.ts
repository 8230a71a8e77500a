import { addUsage, type EventOf, questionsOf, type RecordedEvent, statusOf } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { type AttemptState, type KeptWork, type StepState, stateOfStep } from './state.js'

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
  else if (event.type === 'branched') branch(state, event)
  else if (event.type === 'surveyed') state.surveyed = event
  else if (event.type === 'halted') state.halted = event
  else if (event.type === 'voided') state.voided = event
  else if (event.type === 'finished') state.isAtRest = true
  else if (event.type !== 'started') applyToStep(state, stateOfStep(state, event.step), event)
}

type StepEvent = Exclude<
  RecordedEvent,
  { type: 'started' | 'launched' | 'resealed' | 'branched' | 'surveyed' | 'halted' | 'voided' | 'finished' }
>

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
      step.unfinished = event
      step.workingSince ??= event.at
      state.isAtRest = false
      step.hasLostCost ||= step.owesCost
      state.limited = undefined
      break
    case 'used':
      step.usage.set(event.round, addUsage(step.usage.get(event.round) ?? {}, event.usage))
      step.owesCost = event.usage.cost === undefined
      break
    case 'limited':
      step.paused = {
        base: step.unfinished?.base ?? event.tree,
        tree: event.tree,
        times: (step.paused?.times ?? 0) + 1,
      }
      step.unfinished = undefined
      state.limited = event
      state.waitedMs += event.waitMs
      break
    case 'round-abandoned':
      step.unfinished = undefined
      step.wasUndone = true
      // Without a finished or paused round, there is nothing in the conversation to go on from.
      if (step.rounds.length === 0 && !step.paused) step.conversation = undefined
      break
    case 'round-ended':
      if (step.work && !step.isReworded) step.repairs++
      step.rounds.push(event)
      takeWork(step, event, 'agent')
      break
    case 'mended':
      reopen(state, event.step, 'work')
      step.opened = event.opened
      takeWork(step, event, 'person')
      noteConflicts(step, event)
      break
    case 'reapplied':
      if (step.work) step.work = { ...step.work, base: event.base, tree: event.tree }
      step.graded = undefined
      step.conflicts = [...new Set([...step.conflicts, ...event.conflicts])]
      noteConflicts(step, event)
      break
    case 'opened':
      step.opened = event.tree
      break
    case 'closed':
      step.opened = undefined
      break
    case 'graded':
      step.graded = { ...event, kept: state.kept.map((kept) => kept.step), rules: state.launch.rules }
      step.gradings.push(event)
      step.standing = undefined
      break
    case 'advised':
      step.advised = event
      break
    case 'approved':
      // Only a step that passes waits for a person, and shows them its conflicts.
      if (step.graded?.verdict.failures.length === 0) step.unsettled = []
      step.approval = { questions: lastQuestionsOf(step) }
      break
    case 'rejected':
      reopen(state, event.step, 'work')
      Object.assign(step, { rejection: event.reason, isRejected: true, approval: undefined })
      break
    case 'kept':
      keep(state, step, event)
  }
}

/** A person is shown what the last verdict asks, and nothing that a later one may. */
function lastQuestionsOf({ gradings }: StepState): string[] {
  const last = gradings.at(-1)
  return last ? questionsOf(last.verdict) : []
}

function noteConflicts(step: StepState, { conflicts, clashes }: EventOf<'reapplied' | 'mended'>): void {
  step.marked = [...new Set([...step.marked, ...conflicts])]
  step.unsettled = [...new Set([...step.unsettled, ...conflicts])]
  const earlier = Object.entries(step.clashes).filter(([path]) => !conflicts.includes(path))
  step.clashes = { ...Object.fromEntries(earlier), ...clashes }
}

function branch(state: AttemptState, { branch: name, rebuilt }: EventOf<'branched'>): void {
  state.branch = name
  if (!rebuilt) return
  const { origin } = state.started
  const renamed = (commit: string | undefined) => commit && (rebuilt[commit] ?? commit)
  state.started = { ...state.started, origin: { ...origin, commit: renamed(origin.commit) } }
  state.kept = state.kept.map((kept) => ({ ...kept, commit: renamed(kept.commit) }))
  for (const [tree, commit] of state.commits) state.commits.set(tree, rebuilt[commit] ?? commit)
}

/** New work needs a new verdict and a new approval, and settles any round that was owed. */
function takeWork(
  step: StepState,
  { base, tree, at, leftOut, unsettled = [] }: EventOf<'round-ended' | 'mended'>,
  by: 'agent' | 'person',
): void {
  step.isRejected &&= tree === step.work?.tree
  const settled = {
    unfinished: undefined,
    paused: undefined,
    rejection: undefined,
    isReworded: false,
    wasUndone: false,
    conflicts: [],
    workingSince: undefined,
  }
  Object.assign(step, settled, {
    work: { base, tree, at, by, leftOut },
    unsettled,
    graded: undefined,
    approval: undefined,
    standing: undefined,
  })
}

function keep(state: AttemptState, step: StepState, { step: id, tree, commit }: EventOf<'kept'>): void {
  if (!step.graded) throw new CannotRunError(`The journal keeps step ${id} without a verdict. Start a new run.`)
  const { verdict } = step.graded
  const kept: KeptWork = { step: id, tree, verdict, commit, status: statusOf(verdict, step.approval !== undefined) }
  state.kept.push(kept)
  step.isReworded = false
  if (commit) state.commits.set(tree, commit)
}

/** Takes a kept step back, and with it all that was kept later: that work comes back to be graded again. */
function reopen(state: AttemptState, id: string, changing: 'work' | 'checks'): void {
  const index = state.kept.findIndex((kept) => kept.step === id)
  const reopened = new Set([id])
  let isBelowFoundation = false
  for (const { id: other, buildsOn, foundation } of state.launch.outline.steps) {
    if (isBelowFoundation || buildsOn.some((earlier) => reopened.has(earlier))) reopened.add(other)
    isBelowFoundation ||= foundation && reopened.has(other)
  }
  for (const { step, status } of index === -1 ? [] : state.kept.splice(index)) {
    stateOfStep(state, step).standing = status === 'failed' ? undefined : status
  }
  for (const other of reopened) {
    const step = stateOfStep(state, other)
    step.standing = undefined
    // A dependent's verdict and approval stood on work that is now changing.
    if (changing === 'work' && other !== id) Object.assign(step, { graded: undefined, approval: undefined, repairs: 0 })
  }
}

function relaunch(state: AttemptState, launch: EventOf<'launched'>): void {
  const before = state.launch
  Object.assign(state, { launch, halted: undefined, limited: undefined, waitedMs: 0, isAtRest: false })
  for (const path of launch.copies) state.everCopied.add(path)
  for (const { id, keys } of launch.outline.steps) {
    const step = stateOfStep(state, id)
    const old = before.outline.steps.find((other) => other.id === id)?.keys ?? keys
    if (launch.agent !== before.agent || old.request !== keys.request) step.conversation = undefined
    if (old.request !== keys.request) Object.assign(step, { isReworded: step.work !== undefined, paused: undefined })
    if (old.request === keys.request && old.checks === keys.checks) continue
    reopen(state, id, 'checks')
    Object.assign(step, { repairs: 0, approval: undefined })
  }
}
