import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { applyEvent, fold } from '../../src/engine/fold.js'
import { next } from '../../src/engine/next.js'
import { pendingStep } from '../../src/engine/schedule.js'
import { acceptedSteps, stateOfStep } from '../../src/engine/state.js'
import { stepStatuses } from '../../src/engine/status.js'
import { emptyVerdict } from '../../src/grading/context.js'
import { launched } from '../measures/journals.js'

const sometimes = fc.nat(3).map((value) => value === 3)
const rarely = fc.nat(6).map((value) => value === 6)

/** A chain, a policy, what people do between resumes, and the dice that decide what the agent and the checks do. */
export const worlds = fc.record({
  steps: fc.array(
    fc.record({
      on: fc.array(fc.nat(), { maxLength: 2 }),
      isAfterPrevious: fc.boolean(),
      foundation: rarely,
      person: rarely,
      hasProbes: sometimes,
      keepsBehaviour: rarely,
    }),
    { minLength: 1, maxLength: 6 },
  ),
  isBenchmark: sometimes,
  keepsGoing: sometimes,
  examines: sometimes,
  policy: fc.record({
    feedback: fc.constantFrom('named', 'signal', 'none'),
    repairs: fc.nat(2),
    afterFailure: fc.constantFrom('gate', 'gate', 'carry-on'),
    startFrom: fc.constant('own'),
    conversation: fc.constantFrom('new', 'continuous'),
  }),
  moves: fc.array(
    fc.tuple(
      fc.constantFrom(
        'resume',
        'approve',
        'approve last',
        'approve all',
        'answer',
        'reject',
        'mend',
        'edit check',
        'reword',
        'ask again',
        'void',
      ),
      fc.nat(5),
    ),
    { maxLength: 8 },
  ),
  dice: fc.integer(),
})

export const isProbing = ({ type }) => ['examiner-used', 'examined', 'compared'].includes(type)

const hash = (text) => createHash('sha1').update(text).digest('hex')

/** Plays a world through the engine's decisions, with no process and no file. `observe` sees every state, and `betweenActions` may record decisions. */
export function simulate(world, observe = (_state, _events) => {}, betweenActions = (_state, _record) => {}) {
  const { steps, policy, moves, dice, isBenchmark, keepsGoing, examines } = world
  const hasPerson = !isBenchmark && policy.afterFailure === 'gate'
  let launch = { ...launched(steps.length), policy, hasPerson }
  launch.outline.keepsGoing = keepsGoing
  launch.outline.examines = examines
  launch.outline.steps = launch.outline.steps.map((step, index) => ({
    ...step,
    buildsOn: index === 0 ? [] : [...new Set(steps[index].on.map((other) => String((other % index) + 1)))],
    after: index > 0 && steps[index].isAfterPrevious ? [String(index)] : [],
    foundation: steps[index].foundation,
    // A benchmark has no person to ask.
    tasks: steps[index].person && policy.afterFailure === 'gate' ? ['Look'] : [],
    probes: steps[index].hasProbes ? [{ command: `probe ${step.id}` }] : [],
    checks: steps[index].keepsBehaviour ? [{ kind: 'behaviour', name: 'keeps: behaviour', source: 'person' }] : [],
  }))
  const start = { tree: hash('start'), ignores: {}, submodules: [], committed: {} }
  const stamped = (event, sequence) => ({ ...event, sequence, at: new Date(sequence * 1000).toISOString() })
  const events = [{ type: 'started', run: 'r', root: '', plan: '', start, origin: { edits: [] } }, launch].map(stamped)
  const state = fold(events)
  // Probing throws no dice, so a world plays out in the same way with it and without.
  let turn = events.length
  const record = (event) => {
    if (!isProbing(event)) turn++
    events.push(stamped(event, events.length))
    applyEvent(state, events.at(-1))
    observe(state, events)
  }
  const fresh = (what = '') => hash(`${dice} ${turn} ${what}`)
  const oneIn = (sides, what) => Number.parseInt(fresh(what).slice(0, 6), 16) % sides === 0

  const verdictOn = ({ step, mayReview, mayBeUnchanged, work }) => {
    const failures = [{ test: 't', step, message: '' }]
    const isEmpty = work.tree === work.base
    if (oneIn(4, 'fails') || (isEmpty && !mayBeUnchanged)) return { ...emptyVerdict(), failures }
    if (isEmpty) return { ...emptyVerdict(), needsPerson: 'Nothing changed.' }
    // A step mostly makes the same edit to a test, in every round and on every base.
    const hasEdits = Number.parseInt(hash(`${dice} ${step}`).slice(0, 6), 16) % 2 === 0
    const diff = `+${oneIn(5, 'other edit') ? fresh() : step}`
    const needsApproval = mayReview && hasEdits ? { paths: ['t'], diff, failures } : undefined
    return { ...emptyVerdict(), proof: oneIn(4, 'no proof') ? [] : ['t'], needsApproval }
  }
  const perform = (action) => {
    const { kind, step, base, key, work, tree, round } = action
    const none = { passed: {}, failed: {}, skipped: {} }
    if (kind === 'test-start-tree')
      record({ type: 'surveyed', key: '', survey: { ...none, suites: [], problems: [], held: {}, slowestMs: 0 } })
    else if (kind === 'precheck')
      record({ type: 'probed', step, key, probe: { ...none, broken: [], failedChecks: [] } })
    else if (kind === 'abandon') record({ type: 'round-abandoned', step })
    else if (kind === 'halt') record({ type: 'halted', step, message: action.message })
    else if (kind === 'keep')
      record({ type: action.isProvisional ? 'kept-provisionally' : 'kept', step, tree: work.tree })
    else if (kind === 'grade') record({ type: 'graded', step, base, tree: work.tree, key, verdict: verdictOn(action) })
    else if (kind === 'reapply' && work.tree === work.base)
      record({ type: 'reapplied', step, base, tree: base, conflicts: [] })
    else if (kind === 'reapply')
      record({ type: 'reapplied', step, base, tree: fresh(), conflicts: oneIn(4, 'conflict') ? ['a'] : [] })
    else {
      record({ type: 'round-started', step, base, tree, round, prompt: '', feedback: 'none' })
      if (oneIn(10, 'killed')) return record(launch)
      if (oneIn(10, 'limited')) return record({ type: 'limited', step, tree: fresh(), message: '', waitMs: 0 })
      const left = oneIn(6, 'idle') ? tree : fresh()
      const question = hasPerson && oneIn(8, 'asks') ? 'Which?' : undefined
      const said = { claim: '', claimedDone: true, ending: 'finished', question }
      record({ type: 'round-ended', step, base, tree: left, round, ...said })
    }
  }
  const probe = ({ kind, step, base, tree }) => {
    if (kind === 'compare') return record({ type: 'compared', step, base, tree, results: [] })
    record({ type: 'examiner-used', step, usage: { cost: 1 } })
    const given = oneIn(3, 'examiner fails') ? { probes: [], problem: 'No.' } : { probes: [{ command: fresh() }] }
    record({ type: 'examined', step, tree, ...given })
  }
  const runLoop = () => {
    const nextAction = () => {
      betweenActions(state, record)
      return next(state)[0]
    }
    for (let action = nextAction(), count = 0; action; action = nextAction()) {
      if (++count > 500) throw new Error('The engine does not come to an end.')
      if (action.kind === 'examine' || action.kind === 'compare') probe(action)
      else if (action.kind !== 'abandon' && oneIn(40, 'outage'))
        record({ type: 'halted', step: pendingStep(state)?.id, message: '' })
      else if (action.kind !== 'abandon' && oneIn(30, 'killed between actions')) record(launch)
      else perform(action)
    }
    record({ type: 'finished' })
  }
  const rekeyed = (id, name) => {
    const changed = launch.outline.steps.map((step) =>
      step.id === id ? { ...step, keys: { ...step.keys, [name]: fresh() } } : step,
    )
    launch = { ...launch, outline: { ...launch.outline, steps: changed } }
  }
  const addProbe = (id) => {
    const changed = launch.outline.steps.map((step) =>
      step.id === id ? { ...step, probes: [...step.probes, { command: fresh() }] } : step,
    )
    launch = { ...launch, outline: { ...launch.outline, steps: changed } }
    if (steps[Number(id) - 1].keepsBehaviour) rekeyed(id, 'probes')
  }

  runLoop()
  for (const [move, position] of moves) {
    const statuses = stepStatuses(state)
    const waiting = statuses.filter(({ status }) => status === 'waiting').map(({ step }) => step.id)
    const asking = waiting.filter((id) => stateOfStep(state, id).work.question)
    const approvable = waiting.filter((id) => !asking.includes(id))
    const approved = {
      approve: approvable.slice(0, 1),
      'approve last': approvable.slice(-1),
      'approve all': approvable,
    }
    for (const id of approved[move] ?? [])
      record({ type: 'approved', step: id, tree: stateOfStep(state, id).work.tree })
    if (move === 'answer' && asking.length > 0) record({ type: 'answered', step: asking[0], answer: 'This' })
    const step = statuses[position % statuses.length].step.id
    const { work } = stateOfStep(state, step)
    if (move === 'reject' && work && policy.afterFailure === 'gate') record({ type: 'rejected', step, reason: 'No' })
    if (move === 'mend' && work) record({ type: 'mended', step, base: work.base, tree: fresh(), conflicts: [] })
    if (move === 'edit check') rekeyed(step, 'checks')
    // A resume refuses to reword an accepted step.
    const isAccepted = work?.awaitsRegrading || acceptedSteps(state).some((kept) => kept.step === step)
    if (move === 'reword' && !isAccepted) rekeyed(step, 'request')
    if (move === 'ask again') addProbe(step)
    if (move === 'void' && position === 0) record({ type: 'voided', message: '' })
    record(launch)
    runLoop()
  }
  return {
    state,
    events,
    record,
    resume: () => {
      record(launch)
      runLoop()
    },
  }
}
