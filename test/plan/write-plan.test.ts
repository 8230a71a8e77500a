import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parsePlan } from '../../src/plan/read-plan.js'
import { writePlan } from '../../src/plan/write-plan.js'
import { makeFolder } from '../support/files.js'
import { seeded } from '../support/seeded.js'

const pieces = [
  ...[
    'word',
    'Ünï 字',
    ' ',
    '    ',
    '\t',
    '\n',
    '\n',
    '\n\n',
    '\n\n',
    '|',
    '\\|',
    '\\',
    '｜',
    '`',
    '``',
    '```',
    '````',
    '~~~',
  ],
  ...['# ', '## Step 1', '## Step 9', '---', '===', '***', '<br>', '<!--', '-->', '<pre>', '> ', '- ', '- [ ] ', '1. '],
  ...[
    'setup: x',
    '```request\n',
    '\u00a0',
    '\u200b',
    '\u2028',
    '| # | Request | Check |\n|---|---|---|\n| 1 | a | b |',
    'x'.repeat(170),
  ],
]
const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 }).map((parts) => parts.join('').trim())

test('any requests read back unchanged', () => {
  const root = makeFolder({})
  const requests = fc.array(text.filter(Boolean), { minLength: 1, maxLength: 3 })
  const ids = fc.constantFrom(['1', '2', '3'], ['T001', 'T002', 'T010'], ['1.1', '1.10', '2'], ['US-1', 'US-2', 'US-3'])
  fc.assert(
    fc.property(text, requests, ids, (title, all, names) => {
      const steps = all.map((request, index) => ({ id: names[index], request, buildsOn: names.slice(0, index) }))
      const plan = parsePlan(writePlan(title, { always: ['a: b | c'] }, steps), `${root}/CHAIN.md`, root)
      expect(plan.problems).toEqual([])
      expect(plan.chain.settings.always).toEqual(['a: b | c'])
      expect(plan.chain.steps).toMatchObject(steps.map((step) => ({ ...step, checks: [], foundation: false })))
    }),
    seeded(300),
  )
})

test('any instructions read back unchanged, and so does an order', () => {
  const root = makeFolder({})
  const steps = [
    { id: '1', request: 'a', buildsOn: [] },
    { id: '2', request: 'b', buildsOn: [], after: ['1'] },
    { id: '3', request: 'c', buildsOn: ['1'], after: ['2'] },
  ]
  fc.assert(
    fc.property(text.filter(Boolean), (instructions) => {
      const plan = parsePlan(writePlan('Work', { instructions }, steps), `${root}/CHAIN.md`, root)
      expect(plan.problems).toEqual([])
      expect(plan.chain).toMatchObject({ settings: { instructions }, steps })
    }),
    seeded(150),
  )
})

test('a short request stays in the table, and its details go in a section', () => {
  const steps = [{ id: '1', request: 'Add `a | b`\n\nAcceptance criteria:\n- it works', buildsOn: [] }]
  expect(writePlan('Work', { setup: [] }, steps)).toBe(`# Work

| # | Request | Builds on | Foundation? | Check the agent can't edit |
|---|---|---|---|---|
| 1 | Add \`a \\| b\` | - | No | |

## Step 1

Acceptance criteria:
- it works
`)
})
