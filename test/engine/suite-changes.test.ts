import fc from 'fast-check'
import { expect, test } from 'vitest'
import { next } from '../../src/engine/next.js'
import { simulate, worlds } from './simulation.js'

const plainRuns = worlds.map((world) => simulate({ ...world, moves: [] })).filter(({ state }) => state.kept.length > 0)
const workOf = ({ steps }) => [...steps.values()].map(({ work }) => [work?.tree, work?.approval])

test('a resume that detects other suites measures again, and loses no work', () => {
  const property = fc.property(plainRuns, ({ state, record }) => {
    const work = workOf(state)
    record({ ...state.launch, suites: state.surveyed.survey.suites })
    expect(next(state)).not.toContainEqual({ kind: 'test-start-tree' })

    record({ ...state.launch, suites: ['Bun'] })
    expect(state.kept).toEqual([])
    expect(state.surveyed.key).not.toBe(state.launch.outline.settingsKey)
    expect(workOf(state)).toEqual(work)
    for (const step of state.steps.values()) expect(step.grading?.verdict.failures).not.toEqual([])
  })
  fc.assert(property, { numRuns: 50 })
})
