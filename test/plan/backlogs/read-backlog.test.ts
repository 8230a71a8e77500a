import { expect, test } from 'vitest'
import { planLikeness, readBacklog } from '../../../src/plan/backlogs/read-backlog.js'
import { writeLinks } from '../../../src/plan/steps/links.js'
import { makeFolder } from '../../support/files.js'
import { sample } from '../support.js'

const read = (text, name = 'backlog.md') =>
  readBacklog(typeof text === 'string' ? text : JSON.stringify(text), `/shop/${name}`, '/shop')
/** Each step as its id, its "Builds on" cell, and its request. */
const steps = (...args) =>
  read(...args).steps.map((step) => [step.id, writeLinks(step).replace(/^-$/, '').replaceAll(', ', ','), step.request])
const links = (...args) => steps(...args).map(([id, buildsOn]) => `${id}<${buildsOn}`)
const warnings = (...args) => read(...args).warnings.map(({ message }) => message)

test.for([
  '# Shop\n\n- [x] Old\n- [ ] Add cards\n- [ ] Show them\n',
  '* [X] Old\n\n* [ ] Add\n  cards\n\n* [] Show them',
  '[x] Old\n[ ] Add cards\n[ ] Show them',
  '-[x] Old\n-[ ] Add cards\n-\u00a0[\u00a0]\u00a0Show them',
  '☑ Old\n☐ Add cards\n☐ Show them',
  '    - [x] Old\n    - [ ] Add cards\n    - [ ] Show them',
  '•\t~~Old~~\n•\tAdd cards\n•\tShow them',
  '1. Old ✅\n2. Add cards\n3. Show them\n\nSee also:\n\n- the wiki',
  '1) Old (done)\n1) Add cards\n1) Show them',
  '## Done\n- Old\n## To do\n- Add cards\n- Show them\n## Notes\n- Be brief',
  '---\ntags: x\n---\n- [x] Old\n<!--\n- [ ] Hidden\n-->\n\n```\n- [ ] Example\n```\n- [ ] Add cards\n- [ ] Show them\n- [ ]',
  '# Shop\n## ~~Old~~\n## Add cards\n\n---\n## Show them',
  '# Shop\n## Phase 1\n### Task 1: Old\n**Status:** Done\n### Task 2: Add cards\n## Extras\n### Task 3 - Show them',
])('reads %j', (text) => {
  expect(steps(text)).toEqual([
    ['2', '', 'Add cards'],
    ['3', 'after 2', 'Show them'],
  ])
})

test('what is nested under an item joins its request', () => {
  expect(steps('- [ ] Add cards\n  - [ ] in cents\n\n  ```\n  • a | b\n  ```\n- [x] Pay\n  - [ ] in part')).toEqual([
    ['1', '', 'Add cards\n\n- [ ] in cents\n\n```\n• a | b\n```'],
    ['2', 'after 1', 'Pay\n\n- [ ] in part'],
  ])
})

test('under a task’s heading, a checklist holds its criteria', () => {
  const text = '## Add cards\n### Acceptance criteria\n- [ ] in cents\n## Pay\nAt the till.\n- [x] in part'
  expect(steps(text)).toEqual([['1', '', 'Add cards\n\n### Acceptance criteria\n- [ ] in cents']])
  expect(links('## Add cards\nSoon.\n1. a\n2. b\n3. c\n## Pay\nAt the till.')).toEqual(['1<', '2<after 1'])
})

test('a named dependency stands beside the order, and makes no cycle with it', () => {
  const text = '1. A (after 2)\n2. B depends on 2 things\n3. C\n   Depends on: none\n4. D, blocked by 1-2 and #3'
  expect(links(text)).toEqual(['1<2', '2<', '3<', '4<1,2,3'])
})

test('a version number is no id', () => {
  expect(steps('- [ ] 2.0 release notes\n- [ ] Add cards').map(([, , request]) => request)).toEqual([
    '2.0 release notes',
    'Add cards',
  ])
})

test('reads spec-kit’s tasks', () => {
  const text = `# Tasks: Cards
## Format: \`[ID] [P?] [Story] Description\`
- **[P]**: side by side
## Phase 1: Setup
- [X] T001 Make folders
- [ ] T002 Add a table
## Phase 2: User Story 1 - Pay
**Goal**: People pay by card

- [ ] T003 [P] [US1] Add Card
- [ ] T004 [P] [US1] Add Till
- [ ] T005 [US1] Join them
- [ ] T006 [US1] Log it (depends on T001, T003)
## Summary
| Phase | Tasks | Depends on |
|---|---|---|
| 1 | 2 | - |
## Review
- [ ] Every task has a path
`
  expect(planLikeness(text, 'tasks.md')).toBe('none')
  expect(links(text)).toEqual([
    'T002<',
    'T003<after T002',
    'T004<after T002',
    'T005<after T003,T004',
    'T006<T003,after T005',
  ])
  expect(steps(text)[1][2]).toBe(
    'Add Card\n\nThis is one task of: Phase 2: User Story 1 - Pay\n\n**Goal**: People pay by card',
  )
})

test('reads OpenSpec’s tasks, and points to the proposal', () => {
  const root = makeFolder({ 'cards/proposal.md': '' })
  const text = '## 1. Model\n- [x] 1.1 Old\n- [ ] 1.2 Add Card\n## 2. Till\n- [ ] 2.1 Pay'
  expect(links(text)).toEqual(['1.2<', '2.1<after 1.2'])
  expect(readBacklog(text, `${root}/cards/tasks.md`, root).steps[0].request).toBe(
    'Add Card\n\nThis is one task of: 1. Model\n\nFor background, see cards/proposal.md.',
  )
})

test('reads Taskmaster’s tasks, with or without tags', () => {
  const subtasks = [
    { id: 1, title: 'Old', status: 'done' },
    { id: 2, title: 'Cents', status: 'pending' },
  ]
  const tasks = [
    { id: 1, title: 'Old', status: 'done' },
    { id: 2, title: 'Cards', details: 'A class', testStrategy: 'Unit tests', dependencies: [1], subtasks },
    { id: '3', title: 'Pay', description: null, status: 'in-progress', dependencies: ['2.2'] },
    { id: 4, title: 'Never', status: 'cancelled' },
  ]
  for (const json of [{ tasks }, { master: { tasks: [] }, cards: { tasks } }]) {
    expect(steps(json, 'tasks.json')).toEqual([
      ['2', '', 'Cards\n\nA class\n\nTest strategy:\nUnit tests\n\nSubtasks:\n- Cents'],
      ['3', '2', 'Pay'],
    ])
  }
  expect(warnings({ master: { tasks }, cards: { tasks } }, 'tasks.json')).toEqual([
    expect.stringContaining('For cards'),
  ])
})

test('reads a Ralph prd.json in order of priority', () => {
  const userStories = [
    { id: 'US-003', title: 'Pay', priority: 10, passes: false, notes: '' },
    { id: 'US-002', title: 'Cards', acceptanceCriteria: ['In cents'], priority: 2, passes: 'false' },
    { id: 'US-001', title: 'Old', priority: 1, passes: true },
  ]
  expect(steps({ userStories }, 'prd.json')).toEqual([
    ['US-002', '', 'Cards\n\nAcceptance criteria:\n- In cents'],
    ['US-003', 'after US-002', 'Pay'],
  ])
})

test('reads the other shapes of a prd.json, and leaves out what passes', () => {
  const stories = [
    { id: 'S-1', title: 'Old', passes: true },
    { id: 'S-2', description: 'Cards', acceptance: ['In cents'], priority: 'high', passes: false },
    { id: 'S-3', title: 'Pay', depends_on: [], passes: false },
  ]
  for (const prd of [stories, { stories }, { tasks: stories }])
    expect(steps(prd, 'prd.json')).toEqual([
      ['S-2', '', 'Cards\n\nAcceptance criteria:\n- In cents'],
      ['S-3', '', 'Pay'],
    ])
})

test('headings that give orders are the tasks, and one that is left out is named', () => {
  expect(steps('## Add cards\nIn cents.\n## Show them\n- at the till\n- by mail\n## Fix totals\n- round up')).toEqual([
    ['1', '', 'Add cards\n\nIn cents.'],
    ['2', 'after 1', 'Show them\n\n- at the till\n- by mail'],
    ['3', 'after 2', 'Fix totals\n\n- round up'],
  ])
  expect(warnings('## Cards\nIn cents.\n## Till\n- [ ] a\n## Mail\n- [ ] b')).toEqual([
    expect.stringContaining('"Cards"'),
  ])
})

test('dependencies are found as people write them, and words that name no task leave the order alone', () => {
  expect(links('1. a\n1. b, which depends on sha256\n1. c (depends: 1)')).toEqual(['1<', '2<after 1', '3<1,after 2'])
  const bodies = ['', 'Depends on https://github.com/a/b/issues/1', '### Blocked by\r\n\r\n- #1\r\n- #2 first']
  const issues = bodies.map((body, index) => ({ number: index + 1, title: 'a', body }))
  expect(links(issues, 'issues.json')).toEqual(['1<', '2<1', '3<1,2'])
})

test('reads GitHub issues, the oldest first', () => {
  const issues = [
    { number: 12, title: 'Pay', body: 'At the till.\r\nBlocked by #7 and #3', state: 'OPEN' },
    { number: 9, title: 'Logs', body: '', state: 'OPEN' },
    { number: 8, title: 'Old', body: '', state: 'CLOSED' },
    { number: 7, title: 'Cards', body: null, state: 'OPEN' },
  ]
  expect(links(issues, 'issues.txt')).toEqual(['7<', '9<after 7', '12<7,after 9'])
  expect(steps(issues, 'issues.json')[2][2]).toBe('Pay\n\nAt the till.\nBlocked by #7 and #3')
  expect(warnings(issues, 'issues.json')).toEqual([expect.stringContaining('#3, which is not in the backlog')])
})

test.for([
  'ID,Title,Acceptance criteria,Depends on,Status\n1,Old,,,Done\n2,"Cards, ""gift""","a\nb",1,To Do\n3,Pay,,"1, 2",\n4,Logs,,-,Open',
  'sep=;\nOur backlog;;;;\n\nid; TITLE ;Acceptance_Criteria;Blocked by;Done?\n1;Old;;;TRUE\n;;;;\n2;"Cards, ""gift""";"a\nb";Old;FALSE\n3;Pay;;1,2;\n4;Logs',
  'Summary\t#\tDone when\tDependencies\tDependencies\tState\nOld\t1.0\t\t\t\tclosed\nCards, "gift"\t2.0\t"a\nb"\nPay\t3.0\t\t1\t2.0\nLogs\t4.0',
])('reads the sheet %j', (text) => {
  expect(steps(text, 'backlog.csv')).toEqual([
    ['2', '', 'Cards, "gift"\n\nAcceptance criteria:\na\nb'],
    ['3', '2', 'Pay'],
    ['4', '', 'Logs'],
  ])
  expect(warnings(text, 'backlog.csv')).toEqual([])
})

test.for([
  'Card Name,Card URL,List Name,Archived\nOld,,Done,false\nGone,,To Do,true\nPay,,To Do,false',
  'Completed At,Name,Section\n2026-01-02,Old,Done\n,Pay,To do',
  'Summary,Status,Status Category\nOld,Deployed,Done\nPay,Groomed,To Do',
  'Summary,Type,Column\nPay,Task,Done',
])('finds the header and the one open ticket of the export %j', (text) => {
  expect(steps(text, 'export.csv').map(([, , request]) => request)).toEqual(['Pay'])
})

test('a sheet with no column of dependencies gives only an order', () => {
  expect(links('Title\nPay\nLog', 'a.csv')).toEqual(['1<', '2<after 1'])
})

test('says what it does not understand in a sheet', () => {
  expect(warnings('Title,Status,Owner\nPay,Erledigt,me', 'a.csv')).toEqual([
    expect.stringContaining('"Erledigt" is read as open'),
    'These columns are not read: Owner.',
  ])
})

test.for([
  ['a.csv', 'Title,Status\nPay, then log,Open', ':2: This row has more cells'],
  ['a.csv', 'Title\nA\n"Pay\nLog', ':3: A quote in this row is not closed'],
  ['a.csv', 'Pay,Open', 'No column says what to do'],
  ['a.csv', 'What,Column\nPay,To Do\nLog,Done', 'No column says what to do'],
  ['a.csv', 'Title,Done\nPay,perhaps', ':2: "perhaps" does not say'],
  ['a.json', '{\n"tasks": [', ':2: This is not valid JSON'],
  ['a.json', '{"tasks": [{"id": 1}]}', 'Give each a "title"'],
  ['a.json', '{"name": "shop"}', 'no backlog that tieoff knows'],
  ['a.xlsx', 'PK', 'Save this one as CSV'],
  ['a.md', '- [x] Old', 'Every task here is finished'],
])('refuses %s with %j', ([name, text, message]) => {
  expect(() => read(text, name)).toThrow(message)
})

test.for([
  sample,
  '---\nsetup: make\n---\n- [ ] Pay',
  '| # | Thing | Check |\n|---|---|---|\n| 1 | Pay | `true` |\n\n## Details\n- a',
  '| 1 | Pay | - | No | `true` |\n\n## Step 1\nAt the till.',
  '<!--\n| # | Request |\n|---|---|\n| 1 | Pay |\n-->\n- a',
])('a plan is never taken for a backlog: %j', (text) => {
  expect(planLikeness(text, 'work.md')).not.toBe('none')
})

test('says which parts of a Markdown file are left out', () => {
  expect(links('## Release notes page\n## Week view\n## Summary\nSoon.')).toEqual(['1<', '2<after 1'])
  expect(warnings('## Week view\n## Summary\nSoon.')).toEqual(['The heading "Summary" is not read as a task.'])
  expect(warnings('- [ ] Pay\n\nAnd:\n\n1. Log')).toEqual([expect.stringContaining('left out: 5.')])
})

const ownText = (text, name) => ({
  context: read(text, name).context.join('\n\n'),
  requests: read(text, name).steps.map(({ request }) => request),
})

test.for([
  ['# Shop\n\nUse cents.\n\n- [ ] Pay\n- [ ] Log', 'Use cents.'],
  ['# Shop\n## Tasks\nUse cents.\n- [ ] Pay\n- [ ] Log', 'Use cents.'],
  [
    'Rules:\n- Use cents\n\nThanks.\n\n- [ ] Pay\n- [ ] Log\n\n---\nAsk first.',
    'Rules:\n\n- Use cents\n\nThanks.\n\nAsk first.',
  ],
  ['# Shop\n## Rules\n- Use cents\n## To do\n- Pay\n- Log', '## Rules\n\n- Use cents'],
  [
    '# Shop\n## Conventions\n1. Use cents\n## Task 1: Pay\n## Task 2: Log\n## Notes\nAsk.',
    '## Conventions\n\n1. Use cents\n\n## Notes\n\nAsk.',
  ],
  ['Rules:\n- Use cents\n\n## To do\n- Pay\n- Log', 'Rules:\n\n- Use cents'],
  ['## Before you start\nUse cents.\n## Pay\n## Log', '## Before you start\n\nUse cents.'],
  ['## Definition of done\n- [ ] Docs\n## Tasks\n- [ ] Pay\n- [ ] Log', '## Definition of done\n\n- [ ] Docs'],
  ['## Rules\n- Add a rule for each bug\n## Tasks\n- Pay\n- Log', '## Rules\n\n- Add a rule for each bug'],
  ['---\ninstructions: Use cents.\ntags: x\n---\n- [ ] Pay\n- [ ] Log', 'Use cents.'],
  ['<!-- Secret\n\nplans -->\n\nUse `<!-- a -->`. <!-- Secret -->\n\n- [ ] Pay\n- [ ] Log', 'Use `<!-- a -->`.'],
  ['## Done\nThat was hard.\n## Phase 1\nUse tabs.\n- [x] Old\n## Now\n- [ ] Pay\n- [ ] Log', ''],
  [
    {
      project: 'Shop',
      branchName: 'x',
      description: 'Use cents.',
      rules: ['Ask'],
      userStories: [{ title: 'Pay' }, { title: 'Log' }],
    },
    'Use cents.\n\nrules:\n- Ask',
    'prd.json',
  ],
  [
    { master: { tasks: [{ title: 'Pay' }, { title: 'Log' }], metadata: { created: 'x', description: 'Use cents.' } } },
    'Use cents.',
    'tasks.json',
  ],
  ['Use cents.,\nTitle,Status\nPay,\nLog,', 'Use cents.', 'a.csv'],
])('the context of %j is for every task', ([text, context, name]) => {
  expect(ownText(text, name)).toEqual({ context, requests: ['Pay', 'Log'] })
  expect(warnings(text, name)).toEqual([])
})

test.for([
  '## Phase 1\nUse cents.\n- [ ] Pay\n## Phase 2\n- [ ] Log',
  '## Phase 1\nUse cents.\n### Task 1: Pay\n## Phase 2\n### Task 2: Log',
])('prose under the heading of some tasks goes to those: %j', (text) => {
  expect(ownText(text)).toEqual({ context: '', requests: ['Pay\n\nNotes from the backlog:\nUse cents.', 'Log'] })
})

test.for([
  '## Notes\n- Add a note to an order\n## Orders\n- Add export',
  '## About\nAdd an about page.\n## Contact\nAdd a form.',
  'Notes:\n- Add search\n\nOrders:\n- Add export',
])('a part of the product that is named like context holds tasks: %j', (text) => {
  expect(read(text).steps).toHaveLength(2)
})

test.for(['- Add search\n## Bugs\n- [ ] Pay', '## Notes\n- Add search\n## Tasks\n- Pay'])(
  'warns of context that reads as tasks: %j',
  (text) => {
    expect(warnings(text)).toEqual([expect.stringContaining('only context')])
  },
)

test('says which context is left out', () => {
  expect(read('<!-- a -->\n\n- [ ] Pay\n## Done\nAt last.').leftOut.map(({ lines }) => lines[0])).toEqual([1, 4])
  const long = `${'word '.repeat(21_000)}\n\nUse cents.\n\n- [ ] Pay`
  expect(read(long).context).toEqual(['Use cents.'])
  expect(warnings(long)).toEqual([expect.stringContaining('left out: 1.')])
})

test('an open box outweighs a tick in the text', () => {
  expect(links('- [ ] Mark paid orders with ✅\n- [ ] ~~Never~~')).toEqual(['1<'])
})

test('reads a file that is still in its fence', () => {
  expect(steps('```json\n[{"number": 4, "title": "Pay"}]\n```\n', 'a.json')).toEqual([['4', '', 'Pay']])
  expect(steps('```markdown\n- [ ] Pay\n```\n')).toEqual([['1', '', 'Pay']])
})

test('an export with a header and no row is called empty, not a plan without a table', () => {
  expect(() => readBacklog('ID,Title\n', 'work.csv', '/')).toThrow('work.csv:1: This holds no task')
})
