import { expect, test } from 'vitest'
import { backlogAsBegun } from '../../../src/plan/additions/backlog-as-begun.js'
import { readBacklog } from '../../../src/plan/backlogs/read-backlog.js'
import { readAsBegun } from '../../../src/plan/read-as-begun.js'
import { parsePlan } from '../../../src/plan/read-plan.js'
import { joinedIdsOf } from '../../../src/plan/steps/test-first/join-steps.js'
import { writePlan } from '../../../src/plan/write-plan.js'
import { findStep } from '../../../src/project/project.js'
import { hashOf } from '../../../src/support/hash.js'
import { makeFolder } from '../../support/files.js'
import { each, header, said } from '../support.js'

const read = (text, options) => parsePlan(text, 'CHAIN.md', makeFolder(), options)
function planOf(text, options = {}, { steps, context } = readBacklog(text, 'work.md', '/')) {
  return read(writePlan('Work', { instructions: context.join('\n\n') }, steps), options)
}
const checklist = (...tasks) => tasks.map((task) => `- [ ] ${task}\n`).join('')
const groups = ({ chain }) => chain.steps.map(({ id, request }) => joinedIdsOf(request).join('+') || id).join(' ')

test.for([
  'Write a failing test for sub in test/sub.test.js',
  '**Step 1: Write the failing test**',
  'Add a regression test that currently fails',
  'Add tests for `sub` (they should fail for now)',
  'Add unit tests for subtraction (red)',
  'RED: write a spec for subtraction',
  'Failing test for subtraction',
  'Reproduce the crash with a failing test',
  'Write a failing test for subtraction. Do not implement it yet',
  'Subtraction\n  - Write a failing test for it',
  'Write tests for sub',
  'Add a test for negative results (expected to fail)',
])('%j lands with the next task', (task) => {
  expect(groups(planOf(checklist('Add add', task, 'Implement sub in shop.js', 'Add mul')))).toBe('1 2+3 4')
})

test.for([
  'Fix the failing test',
  'Remove the failing tests',
  'Add tests for the existing parser',
  'Add a test that login fails with a bad password',
  'Add a test that fails if the key is missing',
  'Add a failing test count to the dashboard',
  'Write a failing test for div, then implement it',
  'Write a failing test for div and make it pass',
  'Add div, with a failing test first',
  'Add div\n  - Write a failing test first',
  'Run the tests and see which fail',
  'Add tests for login: a wrong password should fail',
  'Add tests for payments that fail',
  'Add tests for uploads: when the disk is full it fails',
  'Add tests for checkout\n  - an expired card: it fails with 402',
  'Unit tests are failing on CI',
  'Failing test in cart.test.js: rounding is off',
  'Write a spec for sub',
])('%j stays a step of its own', (task) => {
  const plan = planOf(checklist(task, 'Implement sub in shop.js'))
  expect(groups(plan)).toBe('1 2')
  expect(said(plan)).toEqual([])
})

test('a run of tests, and a task that sees them fail, join the next task in order, and links follow', () => {
  const plan = planOf(
    checklist(
      'Add add',
      'Write a failing test for sums',
      'Write a test for b',
      'Run them to see them fail',
      'Add sums and b',
      'Log (depends on 2)',
    ),
  )
  expect(groups(plan)).toBe('1 2+3+4+5 6')
  expect(plan.chain.steps[1].request).toMatch(
    /^Add sums and b\n.*Task 2: Write a f.*Task 3: .*Task 4: Run.*Task 5: Add sums and b$/s,
  )
  expect(findStep(plan.chain.steps, '#3', ({ id }) => id).id).toBe('5')
  expect(each(plan, 'after')).toEqual([undefined, ['1'], undefined])
  expect(each(plan, 'buildsOn')).toEqual([[], [], ['5']])
})

test.for([
  [checklist('Write a test that reproduces the crash', 'Fix the crash'), '1+2'],
  [checklist('Write tests for slugify', 'Add slugify'), '1+2'],
  [checklist('Add tests for the cart', 'Ensure big uploads fail with 413; they fail silently', 'Add export'), '1 2 3'],
  [`## Sprint 1\nTwo tests fail.\n${checklist('Add tests for the cart', 'Add export')}## Sprint 2\n- [ ] Log`, '1 2 3'],
  [`## Flaky tests first\n${checklist('Freeze the clock')}## Features\n${checklist('Add export')}`, '1 2'],
])('%j has the steps %j', ([text, expected]) => {
  expect(groups(planOf(text))).toBe(expected)
})

test('each test joins the task that is plainly about it', () => {
  const tasks = [
    'Write a failing test for sub',
    'Write a failing test for mul',
    'Update the docs',
    'Implement sub',
    'Add mul',
  ]
  expect(groups(planOf(checklist(...tasks)))).toBe('3 1+4 2+5')
})

test('a section of tests joins the whole implementation of its story', () => {
  const story = (number, note, first) => `## Phase ${number}: User Story ${number} - Pay
### Tests for User Story ${number}
${note}

${checklist(`T${first} [P] Contract test for POST /pay`, `T${first + 1} [P] Check the journey`)}
### Implementation for User Story ${number}
${checklist(`T${first + 2} Create the model`, `T${first + 3} Add the endpoint`)}`
  const note = '> **NOTE: Write these tests FIRST, ensure they FAIL before implementation**'
  const polish = `## Phase 3: Polish\n${checklist('T9 Add unit tests for rounding', 'T10 Update the docs')}`
  const plan = planOf(
    `${story(1, note, 1)}${story(2, '', 5)}${polish}## Notes\n- Verify tests fail before implementing`,
  )
  expect(groups(plan)).toBe('T1+T2+T3+T4 T5+T6+T7+T8 T9 T10')
  expect(plan.chain.steps[0].request).toMatch(/^Phase 1: User Story 1 - Pay\n/)
  expect(plan.chain.steps[0].request.split(note)).toHaveLength(2)
  const phases = `## Phase 1: Tests First (TDD)\n${checklist('a', 'b')}## Phase 2: Core\n${checklist('c', 'd')}## Phase 3: Polish\n- [ ] e`
  expect(groups(planOf(phases))).toBe('1+2+3+4 5')
})

test('in a plan, a row with no check joins the row that builds on it, and takes its checks', () => {
  const plan = read(`${header}| 1 | Write a failing test for a | - | | |
| 2 | Add docs | after 1 | | |
| 3 | Add a | 1 | Yes | \`make a\` |
| 4 | Write a failing test for b | 1 | | \`! make b\` |
| 5 | Add b | | | |
| 6 | Write a failing test for c | | | |`)
  expect(groups(plan)).toBe('2 1+3 4 5 6')
  expect(plan.chain.steps[0].after).toBeUndefined()
  expect(plan.chain.steps[1]).toMatchObject({ buildsOn: [], foundation: true, checks: [{ command: 'make a' }] })
  expect(plan.chain.steps[2].buildsOn).toEqual(['3'])
  expect(said(plan)).toEqual([expect.stringContaining('8 warning: Step 6 asks for a failing test')])
})

test.for([
  [checklist('Write a failing test', 'Add it'), ['Write a failing test', 'Add it']],
  ['## Phase 1\nUse cents.\n- [ ] Pay\n## Phase 2\n- [ ] Log', ['Pay', 'Log']],
  ['## Rules\nUse cents.\n## Pay', ['Rules\n\nUse cents.', 'Pay']],
  ['- [ ] 1. Till\n  - [ ] 1.1 Pay\n  - [ ] 1.2 Log', ['Till\n\n- [ ] 1.1 Pay\n- [ ] 1.2 Log']],
])('a run of %j keeps the requests that its journal has', ([text, literal]) => {
  const usual = planOf(text).chain.steps
  expect(usual.map(({ request }) => request)).not.toEqual(literal)
  for (const begun of [usual, literal.map((request, index) => ({ id: String(index + 1), request }))]) {
    const steps = begun.map(({ id, request }) => ({ id, request, buildsOn: [], keys: { request: hashOf(request) } }))
    const resumed = (now) => {
      const backlog = backlogAsBegun({ steps }, now, 'work.md', '/')
      const { chain } = readAsBegun({ steps }, (options) => planOf(now, options, backlog))
      return chain.steps.map(({ id, request }) => [id, request])
    }
    const stored = begun.map(({ id, request }) => [id, request])
    expect(resumed(text)).toEqual(stored)
    const added = [expect.any(String), 'Show refunds']
    expect(resumed(`${text}\n${text.includes('[ ]') ? '- [ ]' : '##'} Show refunds`)).toEqual([...stored, added])
  }
})
