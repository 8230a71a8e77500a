import { expect, test } from 'vitest'
import { Library } from '../../src/mine/code/library.js'
import { judgeSpan } from '../../src/mine/steps/span.js'

const file = 'a.test.js'
const old = "test('steady', () => {})\ntest('doubted', () => {})\n"
const trees = {
  base: new Map(Object.entries({ 'a.js': 'old', [file]: old })),
  end: new Map(Object.entries({ 'a.js': 'new', [file]: `${old}// tidied\n` })),
}
const doubted = `${file} > doubted`

/** Judges a span in which no test changes. `passes` says how one of them fares on some code, at each repeat. */
function judge(passes) {
  const run = async (_, files, { seed = 1 } = {}) => {
    const outcomes = { [`${file} > steady`]: true, [doubted]: passes(files.get('a.js'), seed) }
    const tests = Object.entries(outcomes).map(([id, is]) => [id, { id, file, outcome: is ? 'passed' : 'failed' }])
    return { tests: new Map(tests), problems: [] }
  }
  const isTest = (path) => path === file
  const under = async (code, tests) => new Map([...code, [file, tests.get(file)]])
  const stretch = {
    dig: { trees: { of: async ({ id }) => trees[id] } },
    lab: { run },
    library: new Library({ text: async (files, path) => files.get(path) }),
    paths: { suites: [{ name: 'Vitest' }], isTest, holdsTests: isTest, isSource: (path) => !isTest(path), under },
  }
  return judgeSpan(stretch, { id: 'base' }, { id: 'end' })
}

test('an old test that the span mends makes a step', async () => {
  expect(await judge((code) => code === 'new')).toMatchObject({ failToPass: [{ id: doubted }] })
})

test.for([
  ['passes once on the old code', (code, repeat) => code === 'new' || repeat === 4],
  ['fails once on the new code', (code, repeat) => code === 'new' && repeat !== 4],
])('an old test that %s makes no step, and is excluded', async ([, passes]) => {
  const { kind, unsteady } = await judge(passes)
  expect(kind).toBe('its tests do not fail every time beforehand')
  expect([...unsteady.keys()]).toEqual([doubted])
})
