// A setup file, so it runs inside each test file's own module registry.
// With `injectGlobals: false` there is neither `test` nor `jest`.
/** @import { JestGlobals } from '../../types/reporters.js' */
const globals = /** @type {JestGlobals} */ (/** @type {unknown} */ (globalThis))
const hasGlobals = Boolean(globals.test)
const given = hasGlobals ? globals : require('@jest/globals')
const { requireActual } = hasGlobals ? jest : given.jest
/** @type {typeof import('./canary.cjs')} */
const { title, body, moveLast, watchTestFunctions, watchMatchers } = requireActual('./canary.cjs')
/** @type {typeof import('node:assert')} */
const assert = requireActual('assert')

const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL')

watchMatchers(given.expect)
watchTestFunctions(globalThis)
given.test(title, () => body({ asserts: [assert], expect: given.expect }))
given.beforeAll(() => {
  // Before Jest 26, tests are listed apart from the blocks.
  const root = key && globals[key]?.rootDescribeBlock
  moveLast(root?.children)
  moveLast(root?.tests)
})
