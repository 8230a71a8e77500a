import picocolors from 'picocolors'
import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { questionCard } from '../../../../src/cli/terminal/questions/question-card.js'

function card(question, request = 'Add a discount', rows = 21) {
  const asked = {
    step: { id: '2', request, foundation: false },
    question: { id: '2-3f9a', step: '2', text: 'Which?', command: 'node shop.js', today: '100', ...question },
  }
  return questionCard(asked, '3 of 27', { columns: 80, rows, colors: picocolors.createColors(false) })
}

const numbered = (changes) => Array.from({ length: 60 }, (_, at) => changes[at] ?? `line ${at}`).join('\n')

test('a card has the count, the request, the input, today and the options, and marks only what is as now', () => {
  expect(card({ options: ['90', '100', ''] })).toEqual([
    '── 3 of 27 ── Step 2 '.padEnd(80, '─'),
    'Add a discount',
    '',
    'Which?',
    '',
    'Input  │ node shop.js',
    'Today  │ 100',
    '',
    '  1    │ 90',
    '  2    │ 100   (as now)',
    '  3    (no output)',
  ])
})

test.each([
  ['spaces', ['a b', 'a  b'], ['a·b', 'a··b']],
  ['a tab', ['a\tb', 'a b'], ['a⇥b', 'a·b']],
  ['a blank line', ['a\nb', 'a\n\nb'], ['↵']],
  ['a space that ends a line', ['a \nb', 'a\nb'], ['a·']],
  ['a space that does not break', ['1\u00a0kg', '1 kg'], ['1\\u{a0}kg']],
  ['a character of no width', ['ab', 'a\u200bb'], ['a\\u{200b}b']],
  ['an accent that is written in two ways', ['caf\u00e9', 'cafe\u0301'], ['caf\\u{e9}', 'cafe\\u{301}']],
  ['a carriage return', ['a\r\nb', 'a\nb'], ['a\\u{d}']],
  ['an escape code', ['\u001b[2Jred', 'red'], ['\\u{1b}[2Jred']],
])('options that differ only in %s look different', (_, options, shown) => {
  const text = card({ options }).join('\n')
  for (const part of shown) expect(text).toContain(part)
  expect(text).not.toMatch(/[^\P{Cc}\n]/u)
})

test.each([
  [
    'two variants and an error',
    [numbered({ 30: 'ALPHA' }), numbered({}), 'No such order'],
    ['ALPHA', 'line 30', 'No such order'],
  ],
  [
    'many lines',
    [numbered({ 7: 'ALPHA', 50: 'GAMMA' }), numbered({ 7: 'BETA' })],
    ['ALPHA', 'BETA', 'GAMMA', 'line 50'],
  ],
  ['an extra line', [numbered({ 30: 'line 30\nALPHA' }), numbered({})], ['ALPHA', 'line 31']],
  [
    'one long line',
    ['ALPHA', 'BETA', 'GAMMA'].map((word) => `${'x, '.repeat(400)}${word}${', y'.repeat(400)}`),
    ['ALPHA', 'BETA', 'GAMMA'],
  ],
  ['wide characters', ['円', '元'].map((unit) => `${'合計🎉'.repeat(150)}${unit}${'です'.repeat(90)}`), ['円', '元']],
])('%s fit the screen, with every difference in view', (_, options, differences) => {
  const rows = card({ options, today: numbered({}), text: '割引はいつ？'.repeat(12) }, 'A long request. '.repeat(200))
  expect(rows.length).toBeLessThanOrEqual(21)
  expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(80)
  for (const part of differences) expect(rows.join('\n')).toContain(part)
})

test('options that differ throughout overflow the screen, and lose nothing', () => {
  const lines = (word) => Array.from({ length: 30 }, (_, at) => `${word}${at}`)
  const text = card({ options: [lines('a').join('\n'), lines('b').join('\n')] }).join('\n')
  for (const line of [...lines('a'), ...lines('b')]) expect(text).toMatch(new RegExp(`${line}$`, 'm'))
})

test('carets point at a small difference in a long row, also after wide characters', () => {
  const rows = card({ options: ['0', '1'].map((digit) => `{"名前": "gift card", "balance": ${digit}, "ok": true}`) })
  const at = rows.findIndex((row) => row.includes('^'))
  expect(rows[at].indexOf('^')).toBe(stringWidth(rows[at - 1].split('0')[0]))
})

test('a long input breaks between words, and keeps every character', () => {
  const command = `node shop.js export ${'--customer nobody@example.com '.repeat(5)}--key ${'k'.repeat(90)}`
  const rows = card({ command, options: ['1', '2'] }).filter((row) => /^Input|┆/.test(row))
  const parts = rows.map((row) => row.slice('Input  │ '.length))
  expect(parts.join('')).toBe(command)
  expect(parts.slice(1).filter((part) => !/^( |k+$)/.test(part))).toEqual([])
})

test('a request that is cut keeps its title apart from its body', () => {
  const request = `Add refunds\n\nA refund goes\nto the card.\n${'- In cents\n'.repeat(30)}`
  expect(card({ options: ['1', '2'] }, request)[1]).toMatch(/^Add refunds · A refund goes to the card. · In cents · /)
})
