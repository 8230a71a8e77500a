import { expect, test } from 'vitest'
import { SourceIndex } from '../../../src/mine/code/source-index.js'
import { findSpans } from '../../../src/mine/steps/find-spans.js'
import { testSpan } from '../../../src/mine/steps/test-span.js'

const file = 'a.test.js'
const old = "test('steady', () => {})\ntest('doubted', () => {})\n"
const trees = {
  empty: new Map([['LICENSE', '']]),
  base: new Map(Object.entries({ 'a.js': 'old', [file]: old })),
  end: new Map(Object.entries({ 'a.js': 'new', [file]: `${old}// tidied\n` })),
}
const doubted = `${file} > doubted`

/** A history in which no test changes. `passes` says how one of them fares on some code, at each repeat. */
function rangeOf(passes) {
  const run = async (_, files, { seed = 1 } = {}) => {
    if (!files.has('a.js')) return { tests: new Map(), problems: [{ message: 'no manifest' }], isUnbuilt: true }
    const outcomes = { [`${file} > steady`]: true, [doubted]: passes(files.get('a.js'), seed) }
    const tests = Object.entries(outcomes).map(([id, is]) => [id, { id, file, outcome: is ? 'passed' : 'failed' }])
    return { tests: new Map(tests), problems: [] }
  }
  const isTest = (path) => path === file
  const withTestsOf = async (code, tests) => new Map([...code, [file, tests.get(file)]])
  return {
    commits: Object.keys(trees).map((id) => ({ id, paths: [...trees[id].keys()] })),
    trees: { of: async ({ id }) => trees[id] },
    progress: { advance() {} },
    dropLog: { record() {} },
    options: { jobs: 1 },
    testRunner: { run },
    sourceIndex: new SourceIndex({ text: async (files, path) => files.get(path) }),
    paths: {
      suites: [{ name: 'Vitest' }],
      isTest,
      hasTests: (files) => files.has(file),
      holdsTests: isTest,
      isSource: (path) => !isTest(path),
      withTestsOf,
    },
  }
}

const trySpan = (passes) => testSpan(rangeOf(passes), { id: 'base' }, { id: 'end' })

test('an old test that the span repairs makes a step', async () => {
  expect(await trySpan((code) => code === 'new')).toMatchObject({ failToPass: [{ id: doubted }] })
})

test.for([
  ['passes once on the old code', (code, repeat) => code === 'new' || repeat === 4],
  ['fails once on the new code', (code, repeat) => code === 'new' && repeat !== 4],
])('an old test that %s makes no step, and is excluded', async ([, passes]) => {
  const { kind, unreliable } = await trySpan(passes)
  expect(kind).toBe('its tests do not fail every time beforehand')
  expect([...unreliable.keys()]).toEqual([doubted])
})

test('no chain starts on a tree that cannot be set up, even if it has no tests yet', async () => {
  const { spans, drops } = await findSpans(
    rangeOf((code) => code === 'new'),
    20,
    20,
  )
  expect(spans.map(({ base }) => base.id)).toEqual(['base'])
  expect(drops.get('empty').detail).toContain('no manifest')
  expect(drops.get('base').kind).toBe('it is the oldest whose tests run')
})
