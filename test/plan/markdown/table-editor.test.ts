import { expect, test } from 'vitest'
import { PlanTableEditor } from '../../../src/plan/markdown/table-editor.js'

const before = '# Café\n\n| # | Request |\n|---|---|\n|1| Pipe `a | b`  |\n| 2 | Two | <!-- x -->\n\nThe end'
const after =
  '# Café\n\n| # | Request | Check |\n|---|---|---|\n|1| Pipe `a | b`  | `ls \\| wc` |\n| 1r | Again |  |\n| 2 | Two | | <!-- x -->\n\nThe end'
const wide = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['a mark and CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', wide],
  ['big-endian UTF-16', (text) => wide(text).swap16()],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
])('an edit to a plan saved with %s changes its cells and no other byte', (_, save) => {
  const text = new PlanTableEditor(save(before))
  text.setCell(5, text.column('check', 'Check'), '`ls | wc`')
  text.insertRow(5, ['1r', 'Again', ''])
  expect(text.bytes()).toEqual(save(after))
  expect(text.column('check', 'Check')).toBe(2)
})

test('a table without outer pipes, and a row that is short of cells, take a new cell', () => {
  const text = new PlanTableEditor(Buffer.from('Step | Request | Notes\n--|--|--\n1 | One | a\n2 | Two'))
  const position = text.column(/^result/i, 'Result fed back')
  text.setCell(4, position, 'ok')
  expect(text.table().rows.map(({ cells }) => cells)).toEqual([
    ['1', 'One', 'a', ''],
    ['2', 'Two', '', 'ok'],
  ])
})
