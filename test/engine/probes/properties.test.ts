import fc from 'fast-check'
import { expect, test } from 'vitest'
import { totalSpending } from '../../../src/engine/budget.js'
import { isKept, stateOfStep } from '../../../src/engine/state.js'
import { stepStatuses } from '../../../src/engine/status.js'
import { seeded } from '../../support/seeded.js'
import { isProbing, simulate, worlds } from '../simulation.js'

const withSteps = (world, changes) => ({ ...world, steps: world.steps.map((step) => ({ ...step, ...changes })) })
const decisionsOf = (events) =>
  events.flatMap((event) => (isProbing(event) ? [] : [[event.type, event.step, event.tree, event.key]]))

test('probes and the examiner change no decision, and a run without them does nothing more', () => {
  const property = fc.property(worlds, (given) => {
    const world = withSteps(given, { keepsBehaviour: false })
    const moves = world.moves.map(([move, step]) => [move === 'ask again' ? 'resume' : move, step])
    const bare = simulate({ ...withSteps(world, { hasProbes: false }), examines: false, moves })
    const probed = simulate({ ...withSteps(world, { hasProbes: true }), examines: true })
    expect(bare.events.filter(isProbing)).toEqual([])
    expect(decisionsOf(probed.events)).toEqual(decisionsOf(bare.events))
    const statusesOf = ({ state }) => stepStatuses(state).map(({ status }) => status)
    expect(statusesOf(probed)).toEqual(statusesOf(bare))
  })
  fc.assert(property, seeded(100))
})

test('settled work is compared under all the probes below it, and nothing is examined or compared twice', () => {
  let comparisons = 0
  const property = fc.property(worlds, (world) => {
    const { state, events } = simulate(world)
    for (const event of events.filter(({ type }) => type === 'examined' || type === 'compared')) {
      const before = events.slice(0, event.sequence)
      const last = before.findLast(({ type, step }) => type === event.type && step === event.step)
      const since = before.slice(last?.sequence)
      const hasOwn = (...types) => since.some(({ type, step }) => step === event.step && types.includes(type))
      if (event.type === 'examined') {
        expect(hasOwn('round-ended', 'mended')).toBe(true)
        expect(before.findLast(({ step, base }) => step === event.step && base).base).not.toBe(event.tree)
      } else if (last && !hasOwn('round-ended', 'mended', 'reapplied')) {
        const probesAt = (some) =>
          JSON.stringify(some.findLast(({ outline }) => outline).outline.steps.map((s) => s.probes))
        const hasNewProbes = probesAt(before) !== probesAt(before.slice(0, last.sequence))
        expect(hasNewProbes || since.some(({ probes }) => probes?.length)).toBe(true)
      }
    }
    expect(totalSpending(state).usage.cost ?? 0).toBe(events.filter(({ type }) => type === 'examined').length)
    if (state.halted || state.voided) return
    for (const { step, status } of stepStatuses(state)) {
      const { work, grading, compared } = stateOfStep(state, step.id)
      if (!grading || !(isKept(state, step.id) || status === 'failed' || status === 'waiting')) continue
      const owners = [step.id, ...grading.kept]
      const added = events.findLast((event) => owners.includes(event.step) && event.probes?.length)
      if (!added && !state.launch.outline.steps.some(({ id, probes }) => owners.includes(id) && probes.length)) continue
      expect(compared).toMatchObject({ base: work.base, tree: work.tree })
      expect(compared.sequence).toBeGreaterThan(added?.sequence ?? 0)
      comparisons++
    }
  })
  fc.assert(property, seeded(150))
  expect(comparisons).toBeGreaterThan(100)
})

test('a step that keeps behaviour gets its probes before the verdict on its work, and keeps them', () => {
  const property = fc.property(worlds, (world) => {
    const { events } = simulate({ ...withSteps(world, { keepsBehaviour: true }), examines: true })
    for (const { type, step, base, tree, sequence } of events) {
      const own = events.slice(0, sequence).filter((event) => event.step === step)
      if (type === 'graded' && base !== tree) expect(own.map((event) => event.type)).toContain('examined')
      if (type === 'examined') expect(own.filter(({ probes }) => probes?.length)).toEqual([])
    }
  })
  fc.assert(property, seeded(60))
})
