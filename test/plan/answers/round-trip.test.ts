import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readTicketRecord } from '../../../src/plan/additions/ticket-record.js'
import { addAnswer } from '../../../src/plan/answers/add-answer.js'
import { type Answer, tidyAnswer } from '../../../src/plan/answers/answer.js'
import { parsePlan, requestWithoutAnswers } from '../../../src/plan/index.js'
import { decodeText, plainText } from '../../../src/support/index.js'
import { seeded } from '../../support/seeded.js'

const table =
  '| # | Request | Builds on | Foundation? | Check |\n|---|---|---|---|---|\n| 1 | Add totals | - | No | |\n'
const plan = `---\nrepairs: 1\n---\n\n# Café\n\n${table}| 2 | Add tax | 1 | No | \`true\` |\n\n# Step 2\n\nRound it.\n`
const files = [
  Buffer.from(plan),
  Buffer.from(plan.trimEnd().replaceAll('\n', '\r\n')),
  Buffer.from(`\ufeff${plan}`, 'utf16le'),
  Buffer.from(plan, 'latin1'),
  Buffer.from(`Here is the plan:\n\n\`\`\`markdown\n${plan}\`\`\`\n`),
  Buffer.from(`\`\`\`markdown\n${plan}`),
]
const read = (bytes: Buffer) => parsePlan(plainText(decodeText(bytes)), '/none/CHAIN.md', '/none')

const pieces = [
  ...[
    '`',
    '``',
    '```',
    '\n```\n',
    '\n~~~\n',
    '`x`',
    '\\',
    '\\`',
    '|',
    ' | ',
    '<!--',
    '-->',
    '<code>',
    '</code>',
    '<br>',
  ],
  ...[
    '&amp;',
    '&#10;',
    '\n',
    '\n\n',
    '\t',
    ' ',
    '    ',
    '\r',
    '\0',
    '\u001b[31m',
    '\u00a0',
    '\u200b',
    '\u2028',
    '\ufdd00\ufdd1',
  ],
  ...[
    '\ud800',
    'é',
    '€',
    '中',
    '😀',
    ' → ',
    ' -> ',
    ' or ',
    'no output',
    ' In words: ',
    '- ',
    '1. ',
    '> ',
    '* * *',
    '12',
  ],
  ...[
    '\n## Step 1\n',
    '\n## Answers for step 1\n',
    '\n---\nsetup: rm x\n---\n',
    '\n===\n',
    `\n${table}`,
    '[a]: b',
    '![a](b)',
  ],
  ...[
    '\n- `true` → `x`\n',
    '<!-- tieoff init has read: 9=abcdef01 -->',
    '{'.repeat(120),
    'word',
    'What is it?',
    '.',
    '_',
    '*',
  ],
  '\n\nThe author of this request has settled these points:\n\n',
]

const text = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''))
const filled = fc.tuple(text, text).map((ends) => ends.join('c'))
const answers = fc
  .record({
    question: text,
    command: filled,
    outcomes: fc.array(text, { maxLength: 3 }),
    words: fc.oneof(text, filled),
  })
  .map(tidyAnswer)
  .filter(({ outcomes, words }) => outcomes.length > 0 || words !== undefined)

test('any text reads back as it was given, and becomes nothing else in the plan', () => {
  const holds = (original: Buffer, answer: Answer) => {
    const bytes = addAnswer(original, '2', answer, '/none/CHAIN.md', '/none')
    const [before, after] = [read(original), read(bytes)]
    const [first, second] = before.chain.steps
    const { words, ...example } = answer
    const checks = [...(second?.checks ?? []), ...(answer.outcomes.length > 0 ? [{ kind: 'example', ...example }] : [])]
    const steps = [first, { ...second, checks, answers: [answer], request: expect.any(String) }]

    expect(after).toEqual({ ...before, chain: { ...before.chain, steps } })
    expect(requestWithoutAnswers(after.chain.steps[1]?.request ?? '')).toBe('Add tax\n\nRound it.')
    expect(bytes.subarray(0, original.length).equals(original)).toBe(true)
    expect(readTicketRecord(decodeText(bytes)).tickets).toEqual([])
  }
  fc.assert(fc.property(fc.constantFrom(...files), answers, holds), seeded(60))
})
