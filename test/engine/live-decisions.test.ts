import fc from 'fast-check'
import { expect, test } from 'vitest'
import { eventAfterDecisions, mayTakeDecisions } from '../../src/engine/live-decisions.js'
import { seenWork } from '../../src/engine/seen-work.js'
import { acceptedSteps } from '../../src/engine/state.js'
import { stepStatuses } from '../../src/engine/status.js'
import { judgeDecision, loadSteps, withWork } from '../../src/run/decisions/rules.js'
import { eventOfStored } from '../../src/run/decisions/stored-decisions.js'
import { seeded } from '../support/seeded.js'
import { objectionTo } from './objections.js'
import { simulate, worlds } from './simulation.js'

const nights = worlds.map((world) => ({
  ...world,
  isBenchmark: false,
  policy: { ...world.policy, afterFailure: 'gate' },
  moves: world.moves.slice(0, 2),
}))

/** What a person tries during each action, and on which of the steps where that is allowed. */
const tries = fc.array(
  fc.tuple(fc.constantFrom('approved', 'approved', 'answered', 'rejected', '', '', ''), fc.nat()),
  {
    minLength: 30,
    maxLength: 40,
  },
)

/** Each decision is made on the state that an action begins on, and taken in once that action has ended. */
function playNight(world, planned, observe) {
  const made = []
  let stored = []
  let turn = 0
  const betweenActions = (state, record) => {
    if (mayTakeDecisions(state)) {
      const taken = stored.flatMap((decision) => {
        const now = seenWork(state, decision.step)
        const event = eventOfStored(state, decision)
        if (event?.type === 'approved') expect(now).toBe(decision.seen)
        if (event) record(event)
        // A kill may come before the file is removed.
        expect(eventOfStored(state, decision)).toBeUndefined()
        decision.outcome = event?.type ?? 'repeated'
        return event ?? []
      })
      const after = eventAfterDecisions(state, taken)
      if (after) record(after)
      stored = []
    }
    const [kind, pick] = planned[turn++] ?? []
    const allowed = loadSteps(state).flatMap((step) => {
      const decision = {
        id: `d${turn}`,
        step: step.id,
        decision: kind,
        text: `t${turn}`,
        seen: seenWork(state, step.id),
      }
      return kind && step.state.work && judgeDecision(state, withWork(step), decision).event ? decision : []
    })
    if (allowed.length === 0) return
    made.push(allowed[pick % allowed.length])
    stored.push(made.at(-1))
  }
  const night = simulate(world, observe, betweenActions)
  while (stored.length > 0) night.resume()
  return { ...night, made }
}

test('with decisions between any two actions, only earned passes are on the branch, and no decision is lost', () => {
  const outcomes = new Set()
  const observe = (state, events) => {
    for (const { step, status } of state.voided ? [] : acceptedSteps(state)) {
      const planned = state.launch.outline.steps.find(({ id }) => id === step)
      const objection = objectionTo(planned, status, state, events)
      if (objection) throw new Error(`Step ${step} is on the result branch, but ${objection}.`)
    }
    // A run that ends by itself has acted on every decision.
    if (events.at(-1).type === 'finished' && !state.halted && !state.voided) {
      const statuses = stepStatuses(state).map(({ status }) => status)
      expect(statuses).not.toContain('pending')
    }
  }
  const property = fc.property(nights, tries, (world, planned) => {
    const { events, made } = playNight(world, planned, observe)
    for (const { id, decision, text, outcome } of made) {
      outcomes.add(outcome)
      const recorded = events.filter(({ stored }) => stored === id)
      if (outcome === 'repeated') expect(decision).toBe('approved')
      else expect(recorded).toHaveLength(1)
      if (decision !== 'approved') expect(recorded[0].reason ?? recorded[0].answer ?? recorded[0].text).toContain(text)
    }
  })
  fc.assert(property, seeded(100))
  expect([...outcomes]).toEqual(expect.arrayContaining(['approved', 'rejected', 'answered', 'decision-refused']))
})

function waitingStep() {
  const step = { on: [], person: true }
  const policy = { feedback: 'named', repairs: 2, afterFailure: 'gate', startFrom: 'own', conversation: 'new' }
  for (let dice = 0; ; dice++) {
    const night = simulate({ steps: [step], policy, moves: [], dice })
    const [loaded] = loadSteps(night.state)
    if (loaded.status !== 'waiting' || loaded.state.work.question) continue
    const seen = seenWork(night.state, '1')
    const judge = (decision, text = '') =>
      judgeDecision(night.state, withWork(loadSteps(night.state)[0]), { step: '1', decision, text, seen })
    return { ...night, seen, judge, work: loaded.state.work }
  }
}

test('a stale tab cannot undo a rejection, a repeat adds nothing, and a second reason joins the first', () => {
  const { record, judge } = waitingStep()
  record(judge('rejected', 'Too slow').event)
  expect(judge('approved').refusal).toContain('was rejected')
  expect(judge('rejected', 'Too slow')).toEqual({})
  expect(judge('rejected', 'Too big').event.reason).toBe('Too slow\n\nToo big')
})

test('a refusal says what has changed', () => {
  const { record, judge, work } = waitingStep()
  record({ type: 'reapplied', step: '1', base: 'a'.repeat(40), tree: 'b'.repeat(40), conflicts: [] })
  expect(judge('approved').refusal).toContain('moved onto a new base')
  record({ type: 'mended', step: '1', base: work.base, tree: 'c'.repeat(40), conflicts: [] })
  expect(judge('approved').refusal).toContain('the edits from its opened checkout')
})

test.each([{ isolation: 'tamper-evident' }, { attended: true }])(
  'a stored decision is not trusted with %o',
  (launch) => {
    const { state, seen } = waitingStep()
    const stored = { id: 'forged', step: '1', decision: 'approved', text: '', seen }
    expect(eventOfStored(state, stored).type).toBe('approved')
    state.launch = { ...state.launch, ...launch }
    expect(eventOfStored(state, stored).type).toBe('decision-refused')
  },
)
