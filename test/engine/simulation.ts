import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { applyEvent, fold } from '../../src/engine/fold.js'
import { next } from '../../src/engine/next.js'
import { pendingStep } from '../../src/engine/schedule.js'
import { stateOfStep } from '../../src/engine/state.js'
import { stepStatuses } from '../../src/engine/status.js'
import { emptyVerdict } from '../../src/grading/context.js'
import { launched } from '../measures/journals.js'

const sometimes = fc.nat(3).map((value) => value === 3)

/** A chain, a policy, what people do between resumes, and the dice that decide what the agent and the checks do. */
export const worlds = fc.record({
  steps: fc.array(fc.record({ on: fc.array(fc.nat(), { maxLength: 2 }), foundation: sometimes, person: sometimes }), {
    minLength: 1,
    maxLength: 5,
  }),
  policy: fc.record({
    feedback: fc.constantFrom('named', 'signal', 'none'),
    repairs: fc.nat(2),
    afterFailure: fc.constantFrom('gate', 'gate', 'carry-on'),
    startFrom: fc.constant('own'),
    conversation: fc.constantFrom('new', 'continuous'),
  }),
  moves: fc.array(
    fc.tuple(
      fc.constantFrom('resume', 'approve', 'approve', 'reject', 'mend', 'edit check', 'reword', 'void'),
      fc.nat(4),
    ),
    { maxLength: 8 },
  ),
  dice: fc.integer(),
})

const hash = (text) => createHash('sha1').update(text).digest('hex')

/** Plays a world through the engine's decisions, with no process and no file. `observe` sees every state. */
export function simulate({ steps, policy, moves, dice }, observe = (_state, _events) => {}) {
  let launch = { ...launched(steps.length), policy }
  launch.outline.steps = launch.outline.steps.map((step, index) => ({
    ...step,
    buildsOn: index === 0 ? [] : [...new Set(steps[index].on.map((other) => String((other % index) + 1)))],
    foundation: steps[index].foundation,
    // A benchmark has no person to ask.
    tasks: steps[index].person && policy.afterFailure === 'gate' ? ['Look'] : [],
  }))
  const start = { tree: hash('start'), ignores: {}, submodules: [], committed: {} }
  const stamped = (event, sequence) => ({ ...event, sequence, at: new Date(sequence * 1000).toISOString() })
  const events = [{ type: 'started', run: 'r', root: '', plan: '', start, origin: { edits: [] } }, launch].map(stamped)
  const state = fold(events)
  const record = (event) => {
    events.push(stamped(event, events.length))
    applyEvent(state, events.at(-1))
    observe(state, events)
  }
  const fresh = (what = '') => hash(`${dice} ${events.length} ${what}`)
  const oneIn = (sides, what) => Number.parseInt(fresh(what).slice(0, 6), 16) % sides === 0

  const verdictOn = ({ step, mayReview }) => {
    const failures = [{ test: 't', step, message: '' }]
    if (oneIn(3, 'fails')) return { ...emptyVerdict(), failures }
    const needsApproval = mayReview && oneIn(5, 'edits') ? { paths: ['t'], diff: '', failures } : undefined
    return { ...emptyVerdict(), proof: oneIn(4, 'no proof') ? [] : ['t'], needsApproval }
  }
  const perform = (action) => {
    const { kind, step, base, key, work, tree, round } = action
    const none = { passed: {}, failed: {}, skipped: {} }
    if (kind === 'test-start-tree')
      record({ type: 'surveyed', key: '', survey: { ...none, suites: [], problems: [], held: {}, slowestMs: 0 } })
    else if (kind === 'probe') record({ type: 'probed', step, key, probe: { ...none, broken: [], failedChecks: [] } })
    else if (kind === 'abandon') record({ type: 'round-abandoned', step })
    else if (kind === 'halt') record({ type: 'halted', step, message: action.message })
    else if (kind === 'keep') record({ type: 'kept', step, tree: work.tree })
    else if (kind === 'grade') record({ type: 'graded', step, base, tree: work.tree, key, verdict: verdictOn(action) })
    else if (kind === 'reapply')
      record({ type: 'reapplied', step, base, tree: fresh(), conflicts: oneIn(4, 'conflict') ? ['a'] : [] })
    else {
      record({ type: 'round-started', step, base, tree, round, prompt: '', feedback: 'none' })
      if (oneIn(10, 'killed')) return record(launch)
      if (oneIn(10, 'limited')) return record({ type: 'limited', step, tree: fresh(), message: '', waitMs: 0 })
      const left = oneIn(6, 'idle') ? tree : fresh()
      record({ type: 'round-ended', step, base, tree: left, round, claim: '', claimedDone: true, ending: 'finished' })
    }
  }
  const runLoop = () => {
    for (let [action] = next(state), count = 0; action; [action] = next(state)) {
      if (++count > 500) throw new Error('The engine does not come to an end.')
      if (action.kind !== 'abandon' && oneIn(40, 'outage'))
        record({ type: 'halted', step: pendingStep(state)?.id, message: '' })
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

  runLoop()
  for (const [move, position] of moves) {
    const statuses = stepStatuses(state)
    const waiting = move === 'approve' && statuses.find(({ status }) => status === 'waiting')
    const step = (waiting || statuses[position % statuses.length]).step.id
    const { work } = stateOfStep(state, step)
    if (waiting) record({ type: 'approved', step, tree: work.tree })
    if (move === 'reject' && work && policy.afterFailure === 'gate') record({ type: 'rejected', step, reason: 'No' })
    if (move === 'mend' && work) record({ type: 'mended', step, base: work.base, tree: fresh(), conflicts: [] })
    if (move === 'edit check') rekeyed(step, 'checks')
    // A resume refuses to reword an accepted step.
    const isAccepted = work?.awaitsRegrading || state.kept.some((kept) => kept.step === step)
    if (move === 'reword' && !isAccepted) rekeyed(step, 'request')
    if (move === 'void' && position === 0) record({ type: 'voided', message: '' })
    record(launch)
    runLoop()
  }
  return { state, events }
}
