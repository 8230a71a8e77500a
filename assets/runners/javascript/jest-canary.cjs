// A setup file, so it runs inside each test file's own module registry.
const { title, body, moveLast } = jest.requireActual('./canary.cjs')
const assert = jest.requireActual('assert')

const given = globalThis.test ? globalThis : require('@jest/globals')
const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL')

given.test(title, () => body({ asserts: [assert], expect: given.expect }))
given.beforeAll(() => moveLast(globalThis[key]?.rootDescribeBlock.children))
