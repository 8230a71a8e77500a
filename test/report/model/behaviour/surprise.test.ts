import { expect, test } from 'vitest'
import { orderBySurprise } from '../../../../src/report/model/behaviour/surprise.js'

const step = { id: '5', request: 'Format prices with a currency sign' }
const order = (...changes) =>
  orderBySurprise(
    changes.map((change) => ({ owner: '5', command: 'run', before: '1', after: '2', isChanged: true, ...change })),
    step,
  )

test.each([
  [{ failed: 'after' }, 'now-fails'],
  [{ failed: 'after', expects: 'change' }, 'now-fails'],
  [{ failed: 'after', owner: '2' }, 'now-fails'],
  [{ owner: '2', expects: 'change' }, 'earlier-step'],
  [{ owner: '2', failed: 'before' }, 'earlier-step'],
  [{ expects: 'same' }, 'unexpected'],
  [{ expects: 'same', failed: 'before' }, 'unexpected'],
  [{}, 'unpredicted'],
  [{ failed: 'both' }, 'unpredicted'],
  [{ expects: 'change' }, 'expected'],
  [{ expects: 'change', failed: 'before' }, 'now-works'],
  [{ failed: 'before' }, 'now-works'],
])('%j is %s', (change, surprise) => {
  expect(order(change)[0].surprise).toBe(surprise)
})

test('changes are ordered by kind, and those with no expectation by how little they have to do with the request', () => {
  const expected = [
    { command: 'price', failed: 'after' },
    { command: 'total', owner: '2' },
    { command: 'stock', expects: 'same' },
    { command: 'js cart.js: shipping(3)' },
    { command: 'python: list_price(3)' },
    { command: 'shop show', before: 'price 3', after: 'price 3, currency sign $' },
    { command: 'js cart.js: formattedPrice(3, currencies.sign)' },
    { command: 'tax', expects: 'change' },
    { command: 'new', failed: 'before' },
  ]
  expect(order(...expected.toReversed())).toMatchObject(expected)
})
