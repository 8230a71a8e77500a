import { expect, test } from 'vitest'
import { each, header, read, said } from '../support.js'

const linked = (...rows) => header + rows.map(([id, on = '']) => `| ${id} | Do it | ${on} | | |\n`).join('')
const fourth = (cell) => linked([1], [2], [3], [4, cell])

test('ids lose their decoration', async () => {
  const typed = [
    '1.',
    '#2',
    'Step 3',
    '04',
    '5)',
    '**6**',
    '`7`',
    '８',
    '(9)',
    '10\\.',
    '2a',
    '1.1',
    'Log-in',
    'my_step',
  ]
  const plan = await read(linked(...typed.map((id) => [id])))
  expect(said(plan)).toEqual([])
  expect(each(plan, 'id').join(' ')).toBe('1 2 3 4 5 6 7 8 9 10 2a 1.1 Log-in my_step')
})

test('repair rows are ignored, but not steps whose id ends in r', async () => {
  const ids = ['2', '2r', '2R2', '2 (repair)', 'parse', 'parser', 'parser-r', 'v3r', 'r']
  const plan = await read(linked(...ids.map((id) => [id]), ['last', '2r']))
  expect(said(plan)).toEqual([])
  expect(each(plan, 'id')).toEqual(['2', 'parse', 'parser', 'v3r', 'r', 'last'])
  expect(each(plan, 'buildsOn')).toEqual([[], ['2'], ['parse'], ['parser'], ['v3r'], ['2']])
})

test.for([
  [
    '1 2',
    [
      '1, 2',
      '1 and 2',
      '#1 & #2',
      '1;2',
      '1 2',
      '1，2',
      '1<br>2',
      'Steps 1 + 2',
      '01, 2, 2',
      '1, and 2.',
      '1 (model), 2',
    ],
  ],
  [
    '1 2 3',
    ['1-3', '1–3', '1 — 3', '1..3', '1…3', '1 to 3', '#1-#3', 'Steps 1-2, 3', 'all', 'All previous', '**all**'],
  ],
  ['3', ['', 'previous', 'Prev', 'Step 3', '[3](#step-3)', '\u200b']],
  ['', ['-', '—', '--', 'none', 'None.', 'n/a', '\\-', '*none*']],
])('builds on "%s"', async ([ids, cells]) => {
  for (const cell of cells) {
    const plan = await read(fourth(cell))
    expect(said(plan), cell).toEqual([])
    expect(plan.chain.steps[3].buildsOn.join(' '), cell).toBe(ids)
  }
})

test('ids with hyphens and spaces are not ranges or lists', async () => {
  const plan = await read(linked(['a'], ['b'], ['a-b'], ['cart api'], ['x', 'A-B, cart api'], ['y', 'b to cart api']))
  expect(each(plan, 'buildsOn').slice(4)).toEqual([
    ['a-b', 'cart api'],
    ['b', 'a-b', 'cart api'],
  ])
})

test('a step comes after those that it builds on, and otherwise in row order', async () => {
  const plan = await read(linked([1, '-'], [2, 4], [3, 1], [4, 1], [5, 1]))
  expect(said(plan)).toEqual([])
  expect(each(plan, 'id')).toEqual(['1', '3', '4', '2', '5'])
})

test.for([
  [fourth('9'), /^6 error: In "Builds on", "9" names an unknown step. .*1, 2, 3, 4/],
  [fourth('1-9'), /^6 error: .*"1-9" names an unknown step/],
  [fourth('1 or 2'), /^6 error: .*unknown step/],
  [fourth('3-1'), /^6 error: .*runs backwards. Write 1-3/],
  [fourth('4'), /^6 error: Step 4 builds on itself/],
  [linked([1, 3], [2], [3]), /^3 error: .*cycle: 1 → 3 → 2 → 1/],
  [linked(['login'], ['b', 'logn']), /^4 error: .*Did you mean "login"/],
  [linked([1], ['#01']), /^4 error: The id 1 is a duplicate/],
  [linked([1], ['']), /^4 error: This row has no id/],
  [linked([1], ['5r']), /^4 error: Row 5r reads as a repair/],
  [linked(['suite']), /^3 error: The id "suite"/],
])('refuses %#', async ([text, problem]) => {
  expect(said(await read(text))).toEqual([expect.stringMatching(problem)])
})

const founded = (cells) => header + cells.map((cell, index) => `| ${index} | A | | ${cell} | \`true\` |\n`).join('')

test.for([
  [
    true,
    [
      'yes',
      'Y',
      'TRUE',
      'x',
      '[x]',
      '✓',
      '✔️',
      '✅',
      '☑️',
      '👍🏽',
      '**Yes**',
      '✅ Yes',
      'Yes (schema)',
      'Yes — all need it',
    ],
  ],
  [false, ['', 'no', 'N', 'false', '-', '—', '[ ]', '✗', '❌', '☐', '❌ No', 'n/a', '_No_', 'No.']],
])('foundation: %s', async ([answer, cells]) => {
  const plan = await read(founded(cells))
  expect(said(plan)).toEqual([])
  expect(each(plan, 'foundation')).toEqual(cells.map(() => answer))
})

test('an unknown answer is never a silent No', async () => {
  const cells = ['maybe', 'Yse', '?', 'Yes/No', '❌ Yes', '*', '2']
  const plan = await read(founded(cells))
  expect(said(plan)).toEqual(cells.map(() => expect.stringMatching(/error: .*Write Yes or No/)))
})

const replacing = (cell) =>
  read(`| # | Request | Replaces |\n|-|-|-|\n| 1 | A | |\n| 2 | B | - |\n| 3 | C | ${cell} |\n| 4 | D | |`)

test.for([
  ['1', ['1'], []],
  ['#1 and Step 2', ['1', '2'], []],
  ['1–2<br>test/old.test.js', ['1', '2'], ['test/old.test.js']],
  ['`2`, .\\test\\old.js, test/**/*.snap', ['2'], ['test/old.js', 'test/**/*.snap']],
  [
    '`a.js::adds 1, 2`, t.py::test_x[1,2], test/{a,b}.js',
    [],
    ['a.js::adds 1, 2', 't.py::test_x[1,2]', 'test/{a,b}.js'],
  ],
  ['[old](test/my%20old.js)<br>**test/b.js**<br>t.py::test\\_x', [], ['test/my old.js', 'test/b.js', 't.py::test_x']],
  ['**/old/**', [], ['**/old/**']],
  ['none', [], []],
])('replaces %s', async ([cell, steps, patterns]) => {
  const plan = await replacing(cell)
  expect(said(plan)).toEqual([])
  expect(plan.chain.steps[2].replaces).toEqual({ steps, patterns })
})

test.for(['9', '3', '4', '#9', '1-9', '1 and 9', '1..9'])('cannot replace %s', async (cell) => {
  expect(said(await replacing(cell))).toEqual([expect.stringMatching(/^5 error: /)])
})
