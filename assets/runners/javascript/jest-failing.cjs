// Jest 28 and 29 report an expected failure as a plain pass. This setup file marks it as skipped.
const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === 'JEST_STATE_SYMBOL')

function mark(entry) {
  if (entry.failing && entry.errors.length === 0) entry.status = 'skip'
  entry.children?.forEach(mark)
}

const root = globalThis[key]?.rootDescribeBlock
if (root) globalThis.afterAll?.(() => mark(root))
