// Jest 28 and 29 report an expected failure as a plain pass. This setup file marks it as skipped.
/** @import { Circus } from '@jest/types' */
/** @import { JestGlobals } from '../../types/reporters.js' */
const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL')

/** @param {Circus.DescribeBlock | Circus.TestEntry} entry */
function mark(entry) {
  if ('children' in entry) entry.children.forEach(mark)
  else if (entry.failing && entry.errors.length === 0) entry.status = 'skip'
}

const globals = /** @type {JestGlobals} */ (/** @type {unknown} */ (globalThis))
const root = key && globals[key]?.rootDescribeBlock
if (root) globals.afterAll?.(() => mark(root))
