import { expect, test } from 'vitest'
import { withResults } from '../../../src/report/publish/update-plan.js'
import { makeFolder } from '../../support/files.js'
import { script } from '../journals.js'
import { hostile } from '../shop.js'

const root = makeFolder()
const repaired = (message = 'got 3', steps = [{}, {}]) =>
  script(steps, { root })
    .round('1', [['1', 't1', message]])
    .pass('1')
    .pass('2')
    .finish()
const update = (bytes, reportModel = repaired(), changed = []) =>
  withResults(Buffer.from(bytes), reportModel, `${root}/CHAIN.md`, changed)
const fedBack = 'False "done". 1 check failed; fed back:<br>t1 (step 1): got 3'

const before = `---
repairs: 2  # café
---
# Work\t

|  # | Request |Check|
|:--|---|--:|
|1|Do 1   | \`ls | wc\` |  
| 2 | Do 2 | - | <!-- kept -->

The end`
const after = `---
repairs: 2  # café
---
# Work\t

|  # | Request |Check| Earlier checks re-run | Result fed back |
|:--|---|--:|---|---|
|1|Do 1   | \`ls | wc\` | suite: passed | ${fedBack} |  
| 1r | Repair step 1 |  | suite: passed | Verified after 1 repair |
| 2 | Do 2 | - | 1, suite: passed | Verified | <!-- kept -->

The end`
const wide = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['a mark and CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', wide],
  ['big-endian UTF-16', (text) => wide(text).swap16()],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
])('a plan saved with %s gains its record and no other byte changes, once', (_, save) => {
  expect(update(save(before))).toEqual(save(after))
  expect(update(save(after))).toEqual(save(after))
})

test('columns and repair rows that a person wrote are used, and rows of an earlier run go', () => {
  const table = (...rows) => ['| Result | # | Request | Earlier checks |', '|-|-|-|-|', ...rows, ''].join('\n')
  const written = table(
    '| old | 1 | Do 1 | |',
    '| | 1r | My fix | |',
    '| x | 2 | Do 2 | |',
    '| x | 2r | Repair step 2 | x |',
    '| y | 2r2 | By hand | |',
    '| Verified after 3 repairs | 2r3 | Again | 1: passed |',
  )
  expect(update(written).toString()).toBe(
    table(
      `| ${fedBack} | 1 | Do 1 | suite: passed |`,
      '| Verified after 1 repair | 1r | My fix | suite: passed |',
      '| Verified | 2 | Do 2 | 1, suite: passed |',
      '| y | 2r2 | By hand | |',
      '| | 2r3 | Again | |',
    ),
  )
})

test('a table without ids gets no row that would be a step, and a reworded step gets no record', () => {
  expect(update('| Request |\n|---|\n| Do 1 |\n| Do more |').toString()).toBe(
    `| Request | Earlier checks re-run | Result fed back |\n|---|---|---|\n| Do 1 | suite: passed | ${fedBack}<br>Verified after 1 repair |\n| Do more | | Changed since the run |`,
  )
})

test('a step whose checks have changed loses the pass that was written beside it', () => {
  const updated = update(after, repaired(), ['1']).toString()
  expect(updated).toContain('| | Changed since the run |  \n| 2 | Do 2 | - | 1, suite: passed | Verified |')
})

test.each([
  '| # | Request | Check |\n|---|---|---|\n| 1 | Do 1 | A stray ` here |\n| 2 | Do 2 | `true` |\n',
  '# | Request\n--|--\n1 | Do 1\n2 | Do 2',
  '> | Step | Request |\n> |---|---|\n> | **1** | Do 1 |\n>\n> | 02 | Do 2 |\n',
  '| # | Request | Builds on | Notes |\r|---|---|---|---|\r| 2 | Do 2 | 1 |\r| 1 | Do 1 | - | a \\| b |',
  '| # | Request |\n|---|---|\n| 1 | Do 1 |\n| 2 | Do 2 |\n| 2r | Repair step 2 |',
])('whatever a failure says, the plan reads back the same: %j', (written) => {
  const reportModel = repaired(`${hostile} │ a ｜ \\| <!-- \n## Step 2\n \\`)
  const once = update(written, reportModel)
  expect(once.toString()).toMatch(/1r.*Verified after 1 repair/)
  expect(update(once, reportModel).toString()).toBe(once.toString())
})

test('a plan that would read differently is refused', () => {
  // The cell that is in no column would come to lie under the first new header.
  expect(() => update('| # | Request |\n|---|---|\n| 1 | Do 1 | and this |\n')).toThrow('would read differently')
})
