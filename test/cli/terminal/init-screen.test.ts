import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { fitToScreen } from '../../../src/cli/terminal/init-screen.js'

const size = { columns: 80, rows: 24, wraps: true }
const sentence = 'Every word of a note is shown, however full the screen is. '.repeat(3).trim()
const screenOf = (length) =>
  fitToScreen(
    [
      { items: Array.from({ length }, (_, index) => `${index + 1} \u001b[31m${'長い題名'.repeat(20)}`), fewest: 4 },
      { label: 'always', items: ['a', 'b', 'c'], fewest: 1 },
      { label: 'Empty', items: [] },
      { label: 'Note', items: [sentence] },
    ],
    size,
  )

test.for([10, 200])('%i steps fit on one screen, with the first, the last and every sentence', (length) => {
  const lines = screenOf(length)
  expect(lines.length).toBeLessThanOrEqual(22)
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(80)
  const text = lines.join(' ').replace(/ +/g, ' ')
  expect(text).toMatch(new RegExp(`^1 長.* ${length} 長.* always: a b c Note: ${sentence}$`))
})

test('says how many lines it has left out', () => {
  expect(screenOf(200).slice(13, 16)).toEqual([
    expect.stringMatching(/^14 /),
    '  … 185 more …',
    expect.stringMatching(/^200 /),
  ])
})
