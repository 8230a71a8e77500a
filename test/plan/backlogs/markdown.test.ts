import fc from 'fast-check'
import { expect, test } from 'vitest'
import { planLikeness, readBacklog } from '../../../src/plan/backlogs/read-backlog.js'
import { writeLinks } from '../../../src/plan/steps/links.js'
import { seeded } from '../../support/seeded.js'

const read = (text, by?) => readBacklog(text, '/shop/work.md', '/shop', { by })
const titles = (text, by?) => read(text, by).steps.map(({ id, request }) => `${id} ${request.split('\n')[0]}`)

test.for([
  '# Shop\n### Task 1: Pay\n**Files:**\n- Modify: a.js\n\n- [ ] **Step 1: Write it**\n### Task 2: Log\n- [ ] **Step 1: Write it**',
  '# Shop\n## Progress\nTick boxes.\n## Work\n### Task 1: Pay\n- [ ] a\n### Task 2: Log\n- [ ] b\n## Rollout\nSlowly.',
  '# Shop\n## Success criteria\n- Fast\n### Task 1: Pay\n- [ ] a\n### Task 2: Log\n- [ ] b',
  '# Shop\n## Tasks\n### 1. Pay\n- [ ] a\n### 2. Log\n- [ ] b\n## Rollout\nSlowly.',
  '# Shop\n## Context\n1. Slow\n## Changes\n### Pay\n- a\n### Log\n- b\n## Verification\n- [ ] Run it',
  '# Shop\n## Endpoints\n1. Lock\n## Task breakdown\n1. Pay\n2. Log\n## Trade-offs\n- Locks',
  '# Shop\n## Context\nSlow.\n## Approach\n### 1. Pay\nA.\n### 2. Log\nB.\n## Verification\n- Run it',
  '# Shop\n## Steps\n### Step 1: Pay\n### Step 2: Log\n## Example\n### Step 1: Scan',
  '---\n# Shop\n## Task 1: Pay\nIn cents.\n## Task 2: Log\nAll: of: it\n\n---',
  '# Shop\n| # | Task | Status |\n|---|---|---|\n| 1 | a | Open |\n| 2 | b | Open |\n\n## Task 1: Pay\n## Task 2: Log',
  '# Shop\n| ID | Title | Status |\n|---|---|---|\n| 1 | Pay | To do |\n| 2 | Log | 🟢 Ready |\n| 3 | Old | ✅ Done |',
  '# Shop\n- [ ] Pay\n- [ ] Log\n## S3: where receipts go\nOne bucket.',
])('finds the level of the work in %j', (text) => {
  expect(planLikeness(text, 'work.md')).toBe('none')
  expect(titles(text)).toEqual(['1 Pay', '2 Log'])
})

test('a task keeps all that is beneath it, and the prose around goes to every step', () => {
  const task = '**Files:**\n- a.js\n\n- [ ] **Step 1: Write it**\n\n```js\n// # Task 9\n```\n\nIn cents.'
  const { steps, context } = read(`# Shop\nA till.\n## Task 1: Pay\n${task}\n## Task 2: Log\n## Risks\nRounding.`)
  expect(steps.map(({ request }) => request)).toEqual([`Pay\n\n${task}`, 'Log'])
  expect(context).toEqual(['A till.', '## Risks\n\nRounding.'])
})

test('text between boxes belongs to the box above it', () => {
  const { steps } = read('- [ ] Pay\n\nIn cents.\n\n- [ ] Log\n\nTo a file.')
  expect(steps.map(({ request }) => request)).toEqual(['Pay\n\nIn cents.', 'Log\n\nTo a file.'])
})

test.for(['', '  '])('subtasks that are indented by %j are the steps, with their parent’s text', (indent) => {
  const subtasks = ['[ ] 1.1 (P) Pay', '[ ] 1.2 (P) Log', '[ ]* 1.3 Test it', '[ ] 1.4* Time it', '[x] 1.5 Old']
  const text = `- [ ] 1. Till\n  - In cents\n${subtasks.map((line) => `${indent}- ${line}\n`).join('')}- [ ] 2. Mail`
  const { steps, leftOut } = read(text)
  expect(steps.map((step) => `${step.id} ${writeLinks(step)}`)).toEqual(['1.1 -', '1.2 -', '2 after 1.1, 1.2'])
  expect(steps[0].request).toBe('Pay\n\nThis is one task of: 1. Till\n\nNotes from the backlog:\n- In cents')
  expect(leftOut).toEqual([
    { lines: [5, 5], reason: 'optional', title: 'Test it' },
    { lines: [6, 6], reason: 'optional', title: 'Time it' },
    { lines: [7, 7], reason: 'finished', title: 'Old' },
  ])
  expect(titles(text, 'parents')).toEqual(['1 Till', '2 Mail'])
})

test('an optional box reopens no task, and Kiro’s dash closes none', () => {
  const text = '- [x] 1. Old\n  - [ ]* Test it\n- [-] 2. Pay\n  - _Requirements: 1.1_\n- [-] 3. Checkpoint'
  expect(titles(text)).toEqual(['2 Pay', '3 Checkpoint'])
  expect(titles('- [ ] Pay\n- [-] Never')).toEqual(['1 Pay'])
})

test.for(['[ ]* 1.1 Write a property test', '[ ] 1.1 Write unit tests', '[x] 1.1 Write tests', '[ ]* 1.1 Time it'])(
  'a task keeps its own work beside the subtask %s',
  (subtask) => {
    const text = `- [ ] 1. Pay\n  - In cents\n\n- ${subtask}\n- [ ] 2. Testing\n  - [ ]* 2.1 Write load tests`
    expect(titles(text)).toEqual(['1 Pay'])
    expect(read(text).steps[0].request).toContain('In cents')
  },
)

test.for([
  '## Task 1: Pay\n```yaml\nstatus: done\n```',
  '## Task 1: Pay\nIt gives:\n\n    status: shipped',
  '## Task 1: Pay\n- status: cancelled\n- status: open',
  '## Task 1: Pay\n**Status:** Done (partly)',
  '## Task 1: Pay\n## Task 2: Old\n- **Status**: ✅ Completed on 2026-01-02',
  '## Task 1: Pay\n## Task 2: Old\n### Status: DONE\n## Task 3: Old\n> **Status:** Done',
  '## Task 1: Pay\n## Task 2: Old\nPriority: High | Status: Done | Owner: Ops',
  '| # | Task | Status |\n|-|-|-|\n| 1 | Pay | Done, except refunds |\n| 2 | Old | Done, in June |',
  '## Task 1: Pay\n## Task 2: Old\n**Owner:** Ops\n**Status:** ✅ Done — in June\n\nStatus: 200 is sent.',
])('only a task’s own status finishes it: %j', (text) => {
  expect(titles(text)).toEqual(['1 Pay'])
})

const requests = (text) => read(text).steps.map(({ request }) => request)
const warnings = (text) => read(text).warnings.map(({ message }) => message)

test.for([
  ['```', 'markdown', '```bash\nmake\n```'],
  ['```', '', '```sh\na\n```\n## Task 2: Example\n•x\n```js\nb\n```\n- [ ] Example'],
  ['```', 'sh', 'cat <<END\n```md\n```js\na\n```\n```\nEND'],
  ['```', 'md', 'Report:\n```\n# Passed\n```\n## Next\n\n```\n1. Merge\n```'],
  ['~~~', 'md', '~~~sh\nmake\n~~~'],
])('a code block may hold others with the same fence: %j', ([fence, language, code]) => {
  const block = (mark) => `${mark}${language}\n${code}\n${mark}`
  const text = `## Task 1: Pay\n${block(fence)}\n## Task 2: Log\n\`\`\`\na\n\`\`\`\n## Task 3: Mail`
  expect(requests(text)).toEqual([`Pay\n\n${block(fence + fence[0])}`, 'Log\n\n```\na\n```', 'Mail'])
  expect(warnings(text)).toEqual([])
  for (const indent of ['', '  '])
    expect(titles(`- [ ] Pay\n${block(fence).replace(/^/gm, indent)}\n☐ Log`)).toEqual(['1 Pay', '2 Log'])
})

test.for(['', '```\na\n```', '```js\na\n```'])('a block that shows a lone fence hides no task: %j', (code) => {
  const text = `## Task 1: Pay\n\`\`\`md\n\`\`\`sh\n\`\`\`\n## Task 2: Log\n${code}\n## Task 3: Mail`
  expect(titles(text)).toEqual(['1 Pay', '2 Log', '3 Mail'])
})

test('a block that ends in a colon still ends at its fence', () => {
  const task = (id) => `## Task ${id}: Pay\n\`\`\`md\nUsage:\n\`\`\`\nThen:\n\`\`\`\nmake\n\`\`\`\n`
  expect(titles(task(1) + task(2) + task(3))).toEqual(['1 Pay', '2 Pay', '3 Pay'])
})

test('a file that is still in its fence may hold code blocks', () => {
  const text = '```markdown\n## Task 1: Pay\n```sh\nmake\n```\n## Task 2: Log\n```\n'
  expect(requests(text)).toEqual(['Pay\n\n```sh\nmake\n```', 'Log'])
})

test('a task in a code block that is never closed gets a warning', () => {
  expect(warnings('## Task 1: Pay\n```sh\nmake\n## Task 2: Log')).toEqual([
    expect.stringContaining('Task 2, on line 4, lies in a code block'),
  ])
})

test.for([
  ['- [ ] ', 'In cents.'],
  ['- ', '```js\npay()\n```'],
  ['1. ', 'Like this:\n\n```js\npay()\n```\n\nIn cents.'],
  ['1. ', 'It takes:\n- cash\n- cards'],
])('text between two tasks belongs to the one above, though no other has any: %j', ([mark, own]) => {
  const text = `${mark}Pay\n\n${own}\n\n${mark}Log\n${mark}Mail\n${mark}Ship\n\nBe brief.`
  expect(requests(text)).toEqual([`Pay\n\n${own}`, 'Log', 'Mail', 'Ship'])
  expect(read(text)).toMatchObject({ context: ['Be brief.'], warnings: [] })
})

test.for(['1.1', '1.2', '3.'])('code after task %s reaches only that task', (id) => {
  const list = '- [ ] 1. Till\n- [ ] 1.1 Pay\n- [ ] 1.2 Log\n- [ ] 2. Mail\n- [ ] 3. Ship\n'
  const { steps, context } = read(list.replace(new RegExp(`\\] ${id} .*\n`), '$&```\nrun()\n```\n'))
  expect(steps.filter(({ request }) => request.includes('run()'))).toMatchObject([{ id: id.replace(/\.$/, '') }])
  expect(context).toEqual([])
})

test.for([
  '1. Pay\n2. Log\n\nThe rest is for the web.\n\n1. Mail',
  '- Pay\n- Log\n\nThe rest is\nfor the web:\n\n- Mail',
  '- Pay\n- Log\n\n**Web**\n\nNo frameworks.\n\n- Mail',
  '- Pay\n- Log\n\n---\n\nNo frameworks.\n\n- Mail',
])('text that opens another list is not the last task’s: %j', (text) => {
  expect(requests(text)).toEqual(['Pay', 'Log', 'Mail'])
})

test.for([
  ['## Task 1: Pay\n## Verification\n- [ ] Run it', '"Verification" (line 2)'],
  ['- [ ] Pay\n## Test plan\n- Till\n  - [ ] Run it', '"Test plan" (line 2)'],
  ['- [ ] T001 Pay\n\nSuccess criteria:\n* [ ] Run it', '"Success criteria" (line 3)'],
])('open boxes that are read as criteria are named: %j', ([text, place]) => {
  expect(read(text).context.join('\n')).toContain('[ ] Run it')
  expect(warnings(text)).toEqual([expect.stringContaining(`The open boxes under ${place} are read as criteria`)])
  expect(warnings(text.replace('[ ] Run', '[x] Run'))).toEqual([])
})

test.for([
  '## Task 1: Pay\nIn cents.\n- [ ] 1.1 Write tests\n## Task 2: Till\n- [ ] 2.1 Log',
  '## Task 1: Pay\n### Subtasks\n- [ ] 1.1 Write tests\n## Task 2: Till\n- [ ] 2.1 Log',
  '## Task 1: Pay\n### Task 1.1: Write tests\n## Task 2: Till\n### Task 2.1: Log',
  '## 1. Pay\nIn cents.\n- [ ] 1.1 Write tests\n## 2. Quality\n- [ ] 2.1 Log tests',
])('a heading keeps its own work beside a subtask that tests it: %j', (text) => {
  expect(read(text).steps).toMatchObject([
    { id: '1', request: expect.stringMatching(/^Pay\n.*1\.1:? Write tests$/s) },
    { id: '2.1' },
  ])
})

test('a task’s heading with no subtask is a step beside the subtasks of others', () => {
  const text = '## Task 1: Till\n- [ ] 1.1 Pay\n- [ ] 1.2 Log\n## Task 2: Mail\nAt night.'
  expect(titles(text)).toEqual(['1.1 Pay', '1.2 Log', '2 Mail'])
})

test('words that are struck out of an open task stay struck out', () => {
  expect(titles('- [ ] ~~Mail~~ Print it')).toEqual(['1 ~~Mail~~ Print it'])
})

test('phases that are named again in a list of files give no second step', () => {
  const text = '# Phase 1: Pay\nIn cents.\n# Phase 2: Log\nAll.\n# Critical files by phase\n### Phase 1 (first)\na.js'
  expect(titles(text)).toEqual(['1 Phase 1: Pay', '2 Phase 2: Log'])
})

test('phases that describe their work are steps, and those that list boxes are groups', () => {
  const described = '# Shop\n## Phase 1: Till ✅ Done\nOld.\n## Phase 2: Pay\nIn cents.\n### Success criteria\n- [ ] a'
  expect(titles(described)).toEqual(['2 Phase 2: Pay'])
  expect(read(described).readings).toEqual([])
  const guide = '## Quick start\n### Step 1: Install\n| Week | Phase |\n|---|---|\n| 1 | Foundation |'
  const listed = `# Shop\n## Phase 1: Till\n- [ ] Pay\n- [ ] Log\n## Phase 2: Post\n- [ ] Mail\n## Phase 3: Ship\nSoon.\n${guide}`
  expect(planLikeness(listed, 'work.md')).toBe('none')
  expect(titles(listed)).toEqual(['1 Pay', '2 Log', '3 Mail', '4 Phase 3: Ship'])
  expect(read(listed).readings.map(({ name, stepCount }) => `${name} ${stepCount}`)).toEqual(['boxes 4', 'phases 3'])
  expect(titles(listed, 'phases')).toEqual(['1 Phase 1: Till', '2 Phase 2: Post', '3 Phase 3: Ship'])
  expect(() => read(listed, 'rows')).toThrow('cannot be read by "rows". Choose one of: boxes, ')
})

test('a ticket’s row keeps all of its cells', () => {
  const text =
    '| ID | Title | Status | Owner | Depends on |\n|-|-|-|-|-|\n| S-1 | Pay | Open | Ops | - |\n| S-2 | Log | | | S-1 (its API) |'
  expect(read(text).warnings).toEqual([])
  expect(read(text).steps).toMatchObject([
    { id: 'S-1', request: 'Pay\n\nOwner:\nOps' },
    { id: 'S-2', buildsOn: ['S-1'] },
  ])
})

test.for([
  '| # | Task | Status | Check |\n|---|---|---|---|\n| 1 | Pay | Open | `npm test` |',
  '| # | Request | Status |\n|---|---|---|\n| 1 | Pay | Open |',
  '| # | Task | Test |\n|---|---|---|\n| 1 | Pay | test/pay.js |\n\n## Later\n- [ ] Log\n- [ ] Mail',
  '| # | Task |\n|---|---|\n| 1 | Pay |\n\n## Step 1\n- [ ] in cents',
])('a plan stays one beside statuses and boxes: %j', (text) => {
  expect(planLikeness(text, 'work.md')).toBe('sure')
})

// Each @ becomes a word that occurs nowhere else, and each % a small number.
const shapes = [
  ...['# @', '## @', '### @', '## Task %: @', '### Step %: @', '## Phase %: @', '### %.% @', '## Add @', '@\n==='],
  ...[
    '## Done',
    '## Notes',
    '## Tasks',
    '## Implementation',
    '### Acceptance criteria',
    '## Phase % ✅',
    '---',
    '',
    '',
  ],
  ...['- [ ] @', '- [x] @', '- [ ]* @', '  - [ ]* @', '  - [ ] @', '- [ ] %. @', '- [ ] %.% @', '  - [ ] %.% (P) @'],
  ...['- [x] %. @', '    - [ ] %.%.% @', '- [ ] T00% @', '- @', '  - @', '%. @', '- [ ]', '- - @', '  @', '    @'],
  ...[
    '@',
    '@:',
    '**Goal**: @',
    '> @',
    '```\n- [ ] @\n```',
    '<!-- @ -->',
    '<!--\n@\n-->',
    '| @ | @ |\n|---|---|\n| @ | @ |',
  ],
  '- [ ] 1. @\n  - @\n  - [ ] 1.1 @',
  '## Task 1: @\n@\n- [ ] 1.1 Test @',
  '```md\n@\n```sh\n@\n```\n```',
  '\n@\n',
  '- [ ] 2. @\n  - @\n- [ ]* 2.1 @',
  '| Task | Status | Note |\n|---|---|---|\n| @ | Open | @ |\n| @ | Done | @ |\n| | Open | @ |',
]
const documents = fc
  .tuple(
    fc.array(fc.constantFrom(...shapes), { minLength: 2, maxLength: 25, size: 'max' }),
    fc.infiniteStream(fc.nat(1)),
  )
  .map(([lines, numbers]) => {
    let words = 0
    const text = lines.join('\n').replaceAll('%', () => String(numbers.next().value + 1))
    return text.replaceAll('@', () => `w${++words}w`)
  })
const levels = fc.constantFrom(undefined, undefined, 'boxes', 'parents', 'headings', 'phases', 'bullets')

function readIfOpen(text, by) {
  try {
    return read(text, by)
  } catch (error) {
    if (!/Every task here is finished|cannot be read by/.test(error.message)) throw error
  }
}

test('every line ends in a step, in the instructions, or in the list of what was left out', () => {
  let tried = 0
  const property = fc.property(documents, levels, (text, by) => {
    const backlog = readIfOpen(text, by)
    if (!backlog) return
    tried++
    const sent = [backlog.title, ...backlog.context, ...backlog.steps.map(({ request }) => request)].join('\n')
    const lines = text.split('\n')
    for (const [index, line] of lines.entries()) {
      if ((line.match(/w\d+w/g) ?? []).every((word) => sent.includes(word))) continue
      const reasons = backlog.leftOut
        .filter(({ lines: [first, last] }) => first <= index + 1 && index < last)
        .map(({ reason }) => reason)
      // A reason must be true, too.
      if (!/\[x\]|\]\*|Done|✅/.test(text)) expect(reasons.filter((reason) => reason.includes('finished'))).toEqual([])
      // Only a heading or a table's header is mere layout.
      const isLayout = line.startsWith('#') || /^(===|---|\|---)/.test(lines[index + 1] ?? '')
      expect(
        reasons.filter((reason) => isLayout || reason !== 'layout'),
        line,
      ).not.toEqual([])
    }
  })
  fc.assert(property, seeded(400))
  expect(tried).toBeGreaterThan(150)
})
