// A setup file, so it runs inside each test file's own module registry.
// With `injectGlobals: false` there is neither `test` nor `jest`.
const given = globalThis.test ? globalThis : require('@jest/globals')
const { requireActual } = globalThis.test ? jest : given.jest
const { title, body, moveLast, watchDeclarers, watchMatchers } = requireActual('./canary.cjs')
const assert = requireActual('assert')

const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL')

watchMatchers(given.expect)
watchDeclarers(globalThis)
given.test(title, () => body({ asserts: [assert], expect: given.expect }))
given.beforeAll(() => {
  // Before Jest 26, tests are listed apart from the blocks.
  const { children, tests } = globalThis[key]?.rootDescribeBlock ?? {}
  for (const list of [children, tests]) moveLast(list)
})
