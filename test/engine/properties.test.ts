import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fold } from '../../src/engine/fold.js'
import { next } from '../../src/engine/next.js'
import { acceptedSteps } from '../../src/engine/state.js'
import { runOutcome, stepStatuses } from '../../src/engine/status.js'
import { summarize } from '../../src/report/model/summary.js'
import { readJournal } from '../../src/store/journal/journal.js'
import { CannotRunError } from '../../src/support/errors.js'
import { journalText } from '../report/journals.js'
import { makeFolder } from '../support/files.js'
import { seeded } from '../support/seeded.js'
import { objectionTo } from './objections.js'
import { simulate, worlds } from './simulation.js'

const isPass = ({ status }) => status === 'verified' || status === 'no-regressions'

test('whatever agents, checks and people do, a step shows a pass only while it has earned one', () => {
  const seen = new Set()
  const observe = (state, events) => {
    const { steps, outcome } = summarize({ folder: '', state, isLive: false })
    for (const [index, step] of steps.entries()) {
      seen.add(step.status)
      const objection = isPass(step) && objectionTo(state.launch.outline.steps[index], step.status, state, events)
      if (objection) throw new Error(`Step ${step.id} is ${step.status}, but ${objection}.`)
    }
    if (outcome === 'passed' && !steps.every(isPass)) throw new Error('The run passed without one of its steps.')
    if (state.launch.policy.afterFailure === 'gate' && state.kept.some(({ status }) => status === 'failed'))
      throw new Error('The gate kept a failed step.')
    // The result branch is moved to the last of these, so none may lack its approval.
    const isShownAsPass = ({ step }) => isPass(steps.find(({ id }) => id === step))
    if (state.launch.hasPerson && !state.voided && !acceptedSteps(state).every(isShownAsPass))
      throw new Error('The result branch holds a step that is not accepted.')
  }
  fc.assert(
    fc.property(worlds, (world) => void simulate(world, observe)),
    seeded(300),
  )
  expect(seen.size).toBe(8)
})

const nights = worlds.map((world) => ({
  ...world,
  isBenchmark: false,
  policy: { ...world.policy, afterFailure: 'gate' },
}))

test('nothing is built on a foundation or a person check that waits, unless the plan keeps going', () => {
  const observe = (state, events) => {
    if (events.at(-1).type !== 'kept-provisionally') return
    const { step, status } = stepStatuses(state).find((each) => each.step.id === events.at(-1).step)
    if (status !== 'waiting') return expect(status).toBe('provisional')
    expect(step.foundation).toBe(false)
    if (!state.launch.outline.keepsGoing) expect(step.tasks).toEqual([])
  }
  fc.assert(
    fc.property(nights, (world) => void simulate(world, observe)),
    seeded(200),
  )
})

test('approving what waits on the pending branch accepts those very trees, and nothing is done again', () => {
  let provisionalSteps = 0
  const property = fc.property(nights, (world) => {
    const { state, events, record, resume } = simulate({ ...world, moves: [] })
    if (state.halted) return
    const [night, length] = [state.kept.map(({ step, tree }) => ({ step, tree })), events.length]
    provisionalSteps += state.kept.filter(({ isProvisional }) => isProvisional).length
    for (const { step, status } of stepStatuses(state)) {
      const kept = night.find((entry) => entry.step === step.id)
      if (kept && status === 'waiting') record({ type: 'approved', ...kept })
    }
    resume()
    if (state.halted) return
    expect(acceptedSteps(state)).toMatchObject(night)
    for (const { type } of events.slice(length)) expect(['approved', 'launched', 'kept', 'finished']).toContain(type)
  })
  fc.assert(property, seeded(200))
  expect(provisionalSteps).toBeGreaterThan(50)
})

test('left alone, a step gets the rounds of its policy and no more, and a resume changes nothing', () => {
  const property = fc.property(worlds, (world) => {
    const { state, events } = simulate({ ...world, moves: [] })
    fc.pre(!state.halted)
    for (const { step, status } of stepStatuses(state)) {
      const own = events.filter((event) => event.step === step.id)
      const rounds = own.flatMap(({ type, round }) => (type === 'round-ended' ? round : []))
      expect(status).not.toBe('pending')
      if (status !== 'blocked') expect(rounds.length).toBeGreaterThan(0)
      // Work that is moved may meet a conflict, or be tried again with a step that it comes after.
      if (own.some(({ type }) => type === 'reapplied')) continue
      const most = status === 'blocked' ? 0 : world.policy.repairs + 1
      expect(rounds).toEqual([1, 2, 3].slice(0, status === 'failed' ? most : Math.min(rounds.length, most)))
    }
    if (world.policy.afterFailure === 'carry-on') expect(state.kept).toHaveLength(world.steps.length)
    const resumed = simulate({ ...world, moves: [['resume', 0]] })
    fc.pre(!resumed.state.halted)
    for (const { type } of resumed.events.slice(events.length))
      expect(['launched', 'kept-provisionally', 'finished']).toContain(type)
    expect(resumed.state.kept).toEqual(state.kept)
    expect(runOutcome(resumed.state, false)).toBe(runOutcome(state, false))
  })
  fc.assert(property, seeded(200))
})

const path = () => join(makeFolder(), 'journal.jsonl')

test('a journal that is cut at any byte gives the next action that the live process had there', () => {
  const file = path()
  const property = fc.property(worlds, fc.nat(), (world, cut) => {
    const actions = new Map()
    const { events } = simulate(world, (state) => actions.set(state.sequence, JSON.stringify(next(state))))
    const [text, least] = [journalText(events), journalText(events.slice(0, 3)).length]
    const kept = text.slice(0, least + (cut % (text.length - least + 1)))
    writeFileSync(file, kept)
    const state = fold(readJournal(file).events)
    expect(state.sequence).toBe(kept.split('\n').length - 2)
    expect(JSON.parse(JSON.stringify(next(state)))).toEqual(JSON.parse(actions.get(state.sequence)))
  })
  fc.assert(property, seeded(100))
})

test('a damaged journal is read or refused, and is never a crash', () => {
  const file = path()
  const scrap = fc.oneof(fc.constantFrom('', '\n', '"', '}', '0', '9', '-', 'null', '\0'), fc.string())
  const parent = fc.record({
    path: fc.constantFrom('journal.jsonl', 'gone', '.', ''),
    sequence: fc.integer({ min: -1, max: 3 }),
  })
  const property = fc.property(
    worlds,
    fc.nat(),
    fc.nat(3),
    scrap,
    fc.option(parent, { freq: 2 }),
    (world, at, lost, added, forked) => {
      const whole = journalText(simulate({ ...world, moves: [] }).events)
      const text = forked ? whole.replace('"format":1', `"format":1,"parent":${JSON.stringify(forked)}`) : whole
      writeFileSync(file, text.slice(0, at % text.length) + added + text.slice((at % text.length) + lost))
      try {
        const state = fold(readJournal(file).events)
        next(state)
        summarize({ folder: '', state, isLive: false })
      } catch (error) {
        if (!(error instanceof CannotRunError)) throw error
      }
    },
  )
  fc.assert(property, seeded(200))
})
