import { expect, test } from 'vitest'
import { findAssumptions } from '../../../../src/engine/round/closing/assumptions.js'

// The messages are model-written and model-labelled.
test.for([
  [
    'Done.\nASSUMPTION: Prices are in cents. Tax is apart.\nASSUMPTION: 1 is urgent',
    ['Prices are in cents. Tax is apart.', '1 is urgent'],
  ],
  ['- **Assumption:** `limit` defaults to 20.', ['`limit` defaults to 20.']],
  ['Done. ASSUMPTION: UTC everywhere.', ['UTC everywhere.']],
  [
    '## Assumptions\n\n- One\n- Two is long\n  and wraps\n  - and nests\n\n## Tests\n- All pass',
    ['One', 'Two is long\nand wraps\n- and nests'],
  ],
  ['**Assumptions I made:**\n1. One\n\n2. Two\n\nAll tests pass.', ['One', 'Two']],
  [
    '### Assumptions\nDates are in UTC.\n\nIds are unique.\n### Next\nNothing.',
    ['Dates are in UTC.', 'Ids are unique.'],
  ],
  ['It is done. I made two assumptions:\n* One\n* Two', ['One', 'Two']],
  ['- Changed a.js\n- Assumptions:\n  - One\n- Ran the tests', ['One']],
  [
    'Added it. I assumed cents, e.g. 150 for $1.50. If not, change `unit`. All tests pass.',
    ['I assumed cents, e.g. 150 for $1.50. If not, change `unit`.'],
  ],
  [
    'The ticket is silent on the order, so I’ve assumed that the lowest number\ncomes first.',
    ['The ticket is silent on the order, so I’ve assumed that the lowest number\ncomes first.'],
  ],
  [
    'I assumed these limits for the form:\n- 20 lines\n- 80 columns',
    ['I assumed these limits for the form:\n- 20 lines\n- 80 columns'],
  ],
  ['ASSUMPTION - cents\n[ASSUMPTION] UTC\nASSUMPTION:metres', ['cents', 'UTC', 'metres']],
  ['ASSUMPTION: none, the request was clear.', []],
  ['Assumptions: none.', []],
  ['## Assumptions\n- None', []],
  ['I made no assumptions\nAll tests pass.', []],
  ['The old code assumed UTC, and no longer does.', []],
  ['```\n// I assumed nothing here\n```\n> ASSUMPTION: quoted from another step', []],
])('%j', ([message, assumptions]) => {
  expect(findAssumptions(message)).toEqual(assumptions)
})
