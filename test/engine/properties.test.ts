import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fold } from '../../src/engine/fold.js'
import { next } from '../../src/engine/next.js'
import { runOutcome, stepStatuses } from '../../src/engine/status.js'
import { summarize } from '../../src/report/model/summary.js'
import { readJournal } from '../../src/store/journal/journal.js'
import { CannotRunError } from '../../src/support/errors.js'
import { journalText } from '../report/journals.js'
import { makeFolder } from '../support/files.js'
import { seeded } from '../support/seeded.js'
import { simulate, worlds } from './simulation.js'

const isPass = ({ status }) => status === 'verified' || status === 'no-regressions'

/** Worked out from the events alone: why the step has no right to its pass, if so. */
function objectionTo({ id, buildsOn, tasks }, status, state, events) {
  const last = (...types) => events.findLast((event) => types.includes(event.type) && event.step === id)
  const { steps } = state.launch.outline
  const index = steps.findIndex((step) => step.id === id)
  const before = state.kept.slice(
    0,
    state.kept.findIndex(({ step }) => step === id),
  )
  const [graded, work, approved] = [last('graded'), last('round-ended', 'mended'), last('approved')]
  const keysAt = (sequence) =>
    events
      .slice(0, sequence)
      .findLast(({ type }) => type === 'launched')
      .outline.steps.filter((step) => step.id === id || before.some((kept) => kept.step === step.id))
      .map(({ keys }) => keys.checks)
      .join()
  const needed = [...buildsOn, ...steps.slice(0, index).flatMap((step) => (step.foundation ? step.id : []))]
  const isApproved = approved?.sequence > Math.max(work.sequence, last('rejected')?.sequence ?? 0)
  const objections = {
    'its last verdict failed': graded.verdict.failures.length > 0,
    'another tree was graded': graded.tree !== last('kept').tree || graded.sequence < work.sequence,
    'it was graded on another base': graded.base !== (before.at(-1)?.tree ?? state.started.start.tree),
    'a check has changed since': keysAt(graded.sequence) !== keysAt(events.length),
    'it was rejected since': last('rejected')?.sequence > work.sequence,
    'it builds on a step that was not kept': needed.some((other) => !before.some(({ step }) => step === other)),
    'nobody approved it': (tasks.length > 0 || graded.verdict.needsApproval) && !isApproved,
    'nothing verifies it': status === 'verified' && graded.verdict.proof.length === 0 && !isApproved,
    'the run is void': events.some(({ type }) => type === 'voided'),
  }
  return Object.keys(objections).find((name) => objections[name])
}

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
  }
  fc.assert(
    fc.property(worlds, (world) => void simulate(world, observe)),
    seeded(300),
  )
  expect(seen.size).toBe(7)
})

test('left alone, a step gets the rounds of its policy and no more, and a resume changes nothing', () => {
  const property = fc.property(worlds, (world) => {
    const { state, events } = simulate({ ...world, moves: [] })
    fc.pre(!state.halted)
    for (const { step, status } of stepStatuses(state)) {
      const rounds = events.flatMap((event) =>
        event.type === 'round-ended' && event.step === step.id ? event.round : [],
      )
      const most = status === 'blocked' ? 0 : world.policy.repairs + 1
      expect(rounds).toEqual([1, 2, 3].slice(0, status === 'failed' ? most : Math.min(rounds.length, most)))
      expect(status).not.toBe('pending')
    }
    if (world.policy.afterFailure === 'carry-on') expect(state.kept).toHaveLength(world.steps.length)
    const resumed = simulate({ ...world, moves: [['resume', 0]] })
    expect(resumed.events.slice(events.length).map(({ type }) => type)).toEqual(['launched', 'finished'])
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
