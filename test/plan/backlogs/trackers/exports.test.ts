import { expect, test } from 'vitest'
import { parsePlan } from '../../../../src/plan/read-plan.js'
import { writePlan } from '../../../../src/plan/write-plan.js'
import { idsOf, leftOutOf, linksOf, read, requestsOf, warningsOf } from './support.js'

const jsonLines = (...records) => records.map((record) => JSON.stringify(record)).join('\n')

test('reads a Jira sheet oldest first, with subtasks in their story and the epic as context', () => {
  const backlog = read(
    `Summary,Issue key,Issue id,Issue Type,Status,Created,Labels,Labels,Description,Inward issue link (Blocks),Inward issue link (Blocks),Parent
Returns,W2-11,111,Epic,To Do,04/Feb/26 9:00 AM,,,,,,
Pay,W2-10,110,Story,To Do,03/Feb/26 1:00 PM,a,b,h2. At the {{till}},W2-1,W2-4,
Round,W2-5,105,Sub-task,Done,03/Feb/26 11:00 AM,,,,,,103
Sum,W2-4,104,Sub-task,To Do,03/Feb/26 11:00 AM,,,In cents,,,103
Cart,W2-3,103,Story,In Progress,31/Jan/26 9:00 AM,,,,,,102
Checkout,W2-2,102,Epic,To Do,30/Jan/26 9:00 AM,,,One page only.,,,
Old,W2-1,101,Task,Done,29/Dec/25 9:00 AM,,,,,,`,
    'Jira.csv',
  )
  expect(linksOf(backlog)).toEqual(['W2-3: -', 'W2-10: W2-3', 'W2-11: after W2-10'])
  expect(requestsOf(backlog)).toEqual([
    'Cart\n\nSubtasks:\n- Sum\n  \n  In cents\n\nThis is one task of: Checkout\n\nNotes from the backlog:\nCheckout\n\nOne page only.',
    'Pay\n\nh2. At the {{till}}',
    'Returns',
  ])
  expect(leftOutOf(backlog)).toEqual(['Round: finished', 'Old: finished'])
  expect(backlog).toMatchObject({ format: 'a Jira export', folded: { epics: 1, subtasks: 1 } })
  expect(warningsOf(backlog)).toEqual([expect.stringContaining('so each is a step: W2-11.')])
})

test('an epic with no ticket is work, and one whose tickets are finished is not', () => {
  const backlog = read(
    `ID,Title,Type,Status,Parent,Depends on
1,Cart,Epic,Open,,
2,Sum,Task,Done,1,
3,Mail,Epic,Open,,
4,Send,Task,Done,,3
5,Returns,Epic,Open,,
6,Refund,Task,Open,,5`,
    'a.csv',
  )
  expect(linksOf(backlog)).toEqual(['5: -', '6: 5'])
  expect(leftOutOf(backlog).filter((each) => each.includes('epic'))).toHaveLength(2)
})

test('a story keeps the fields of its own, and prose in a list’s unknown field gets a warning', () => {
  const hints = 'Keep all of the amounts in cents and do not round them'
  const story = { id: 'US-1', title: 'Pay', passes: false, priority: 1, status: 'open', hints }
  expect(requestsOf(read({ userStories: [story] }, 'prd.json'))).toEqual([`Pay\n\nhints:\n${hints}`])
  expect(warningsOf(read([{ title: 'Pay', hints }], 'a.json'))).toEqual(['These fields are not read: hints.'])
})

test.for([
  ['03/Feb/26 1:00 PM', '03/Feb/26 11:00 AM'],
  ['2026-02-03T10:00:00.000+0000', '2026-02-03T11:00:00.000+0530'],
  ['Mon Feb 02 2026 05:00:00 GMT+0000 (GMT)', 'Tue Aug 26 2025 13:54:01 GMT+0000 (GMT)'],
  ['01.02.2026 09:00', '31.01.2026 09:00'],
  ['2/1/2026 9:00', '1/31/2026 9:00'],
  ['46056.4', '46055.9'],
])('the date %s is later than %s', ([later, earlier]) => {
  expect(idsOf(read(`Key,Title,Created\nA-1,a,${later}\nB-1,b,${earlier}`, 'a.csv'))).toEqual(['B-1', 'A-1'])
})

test('keys stand in for dates that do not tell, and a sheet that a person ordered keeps its order', () => {
  for (const [a, b] of [
    ['01/02/2026', '02/01/2026'],
    ['03/Okt/26', '04/Mai/26'],
    ['', ''],
  ])
    expect(idsOf(read(`Issue key,Title,Created\nA-10,a,${a}\nA-9,b,${b}`, 'a.csv'))).toEqual(['A-9', 'A-10'])
  const unsure = read('Title,Created\na,01/02/2026\nb,02/01/2026', 'a.csv')
  expect([requestsOf(unsure), warningsOf(unsure)]).toEqual([['a', 'b'], [expect.stringContaining('do not tell')]])
  expect(idsOf(read('ID,Title\nA-10,a\nA-9,b', 'a.csv'))).toEqual(['A-10', 'A-9'])
})

test('reads Jira’s JSON, with its rich text and links, and says when pages are missing', () => {
  const paragraph = (text) => ({ type: 'paragraph', content: [{ type: 'text', text }] })
  const list = { type: 'bulletList', content: [{ type: 'listItem', content: [paragraph('In cents')] }] }
  const issue = (key, summary, fields) => ({ id: '9', key, fields: { summary, ...fields } })
  const issues = [
    issue('W-4', 'Sum', { parent: { key: 'W-3' } }),
    issue('W-3', 'Cart', {
      description: { type: 'doc', content: [paragraph('A cart.'), list] },
      subtasks: [issue('W-4', 'Sum')],
      issuelinks: [
        { type: { name: 'Blocks' }, outwardIssue: { key: 'W-2' } },
        { type: { name: 'Relates' }, inwardIssue: { key: 'W-2' } },
      ],
    }),
    issue('W-2', 'Pay', { parent: issue('W-0', 'Checkout') }),
    issue('W-1', 'Old', { status: { name: 'Live', statusCategory: { key: 'done' } } }),
  ]
  const backlog = read({ total: 70, issues }, 'a.json')
  expect(linksOf(backlog)).toEqual(['W-2: W-3', 'W-3: -'])
  expect(requestsOf(backlog)).toEqual([
    'Pay\n\nThis is one task of: Checkout',
    'Cart\n\nA cart.\n\n- In cents\n\nSubtasks:\n- Sum',
  ])
  expect(warningsOf(backlog)).toEqual([expect.stringContaining('one page of a longer list')])
})

test('reads Linear’s sheet and its JSON alike', () => {
  const sheet = `ID,Team,Title,Description,Status,Cycle Number,Created,Completed,Parent issue,Blocked by
E-4,Eng,Pay,'- by card,Todo,,2026-01-04,,,E-2
E-3,Eng,Sum,,Todo,,2026-01-03,,E-2,
E-2,Eng,Cart,,Backlog,,2026-01-02,,,
E-1,Eng,Old,,Live,,2026-01-01,2026-01-02,,`
  const blocked = { nodes: [{ type: 'blocks', issue: { identifier: 'E-2' } }] }
  const nodes = [
    { id: 'd', identifier: 'E-4', title: 'Pay', description: '- by card', inverseRelations: blocked },
    { id: 'c', identifier: 'E-3', title: 'Sum', parent: { id: 'b' } },
    { id: 'b', identifier: 'E-2', title: 'Cart', state: { name: 'Someday', type: 'backlog' } },
    { id: 'a', identifier: 'E-1', title: 'Old', state: { name: 'Live', type: 'completed' } },
  ]
  for (const backlog of [read(sheet, 'a.csv'), read({ data: { issues: { nodes } } }, 'a.json')]) {
    expect(linksOf(backlog)).toEqual(['E-2: -', 'E-4: E-2'])
    expect(requestsOf(backlog)).toEqual(['Cart\n\nSubtasks:\n- Sum', 'Pay\n\n- by card'])
    expect(backlog).toMatchObject({ format: 'a Linear export', warnings: [] })
  }
})

test('reads beads, where only some kinds of link are dependencies', () => {
  const bead = (id, day, status, issue_type, links = {}) => ({
    id: `my-shop-${id}`,
    title: id,
    status,
    issue_type,
    created_at: `2026-01-0${day}T00:00:00.123456789Z`,
    dependencies: Object.entries(links).map(([type, other]) => ({ type, depends_on_id: `my-shop-${other}` })),
  })
  const backlog = read(
    jsonLines(
      bead('a1r', 5, 'blocked', 'task', { blocks: 'e9z', related: 'b2x' }),
      bead('b2x', 4, 'open', 'bug', { 'discovered-from': 'a1r', blocks: 'gone' }),
      bead('e9z', 1, 'open', 'epic'),
      bead('e9z.1', 2, 'in_progress', 'task', { 'parent-child': 'e9z' }),
      bead('e9z.2', 3, 'open', 'task', { 'parent-child': 'e9z' }),
      bead('gone', 1, 'tombstone', 'task'),
      bead('mail', 1, 'open', 'message'),
      bead('e9z.2', 3, 'closed', 'task', { 'parent-child': 'e9z' }),
    ),
    'issues.jsonl',
  )
  expect(linksOf(backlog).join('\n').replaceAll('my-shop-', '')).toBe(
    'e9z.1: -\nb2x: after e9z.1\na1r: e9z.1, after b2x',
  )
  expect(backlog.leftOut.map(({ lines, reason }) => [lines[0], reason])).toEqual([
    [5, 'replaced by a later line'],
    [6, 'deleted'],
    [7, "beads' own bookkeeping"],
    [8, 'finished'],
  ])
  expect(backlog.warnings).toEqual([])
  const { chain, problems } = parsePlan(writePlan('a', {}, backlog.steps), '/shop/CHAIN.md', '/shop')
  expect([idsOf(chain), problems]).toEqual([idsOf(backlog), []])
})

test('keys that a plan would misread give way to numbers', () => {
  const withIds = (...ids) =>
    idsOf(
      read(
        ids.map((id) => ({ id, title: 'a' })),
        'a.json',
      ),
    )
  expect(withIds('x-12', 'x-12r')).toEqual(['1', '2'])
  expect(withIds('acdd9473-b721-4d60-9ceb-67f5138c8d2c', 'a | b')).toEqual(['1', '2'])
})

test.for([
  { status: 'closed' },
  { state: { name: 'Canceled' } },
  { status: '✅ DONE (in June)' },
  { completed: true },
  { status: 'Live', resolution: { name: 'Fixed' } },
  { archivedAt: '2026-01-02T00:00:00Z' },
])('%j is finished in every shape of JSON', (fields) => {
  const list = [{ title: 'Old', ...fields }, { title: 'Pay' }]
  for (const json of [list, [list], jsonLines(...list), { tasks: list }, { userStories: list }, { items: list }])
    expect(requestsOf(read(json, 'a.json'))).toEqual(['Pay'])
})

test('open work is never taken for finished', () => {
  const sheet = 'Title,Status,Resolution\na,Reopened,Fixed\nb,Done (partly),\nc,Not done,Unresolved'
  expect(requestsOf(read(sheet, 'a.csv'))).toEqual(['a', 'b', 'c'])
  const orphan = read('ID,Title,Status,Parent\n1,Cart,Done,\n2,Sum,Open,1', 'a.csv')
  expect(requestsOf(orphan)).toEqual(['Sum\n\nThis is one task of: Cart'])
  expect(requestsOf(read('ID,Title,Parent\n1,a,2\n2,b,1', 'a.csv'))).toEqual(['b\n\nSubtasks:\n- a'])
})

test('a broken line of JSON Lines is named, and an empty file is not called broken', () => {
  expect(() => read('', 'issues.jsonl')).toThrow('This holds no task')
  expect(() => read('{"title": "a"}\n\n{"title": "b",,}\n{"title": "c"}', 'a.jsonl')).toThrow(':3: This is not valid')
})

test('a subtask’s dependency passes to its task, unless that would close a cycle', () => {
  const task = (id, ...needs) => ({
    id,
    title: `t${id}`,
    dependencies: [],
    subtasks: needs.map((dependencies, index) => ({ id: index + 1, title: 's', dependencies })),
  })
  expect(linksOf(read({ tasks: [task(1, ['2.1']), task(2, [], [1])] }, 'a.json'))).toEqual(['1: 2', '2: -'])
  const cycle = read({ tasks: [task(1, ['2.1'], []), task(2, [], ['1.2'])] }, 'a.json')
  expect(linksOf(cycle)).toEqual(['1: 2', '2: -'])
  expect(warningsOf(cycle)).toEqual(['2 and 1 depend on each other, so 2 runs first.'])
})

test('reads the tree of an Azure DevOps sheet, and a Trello board', () => {
  const tree = 'ID,Work Item Type,Title 1,Title 2,Title 3\n1,Feature,Checkout,,\n2,User Story,,Cart,\n3,Task,,,Sum'
  expect(requestsOf(read(tree, 'a.csv'))).toEqual(['Cart\n\nSubtasks:\n- Sum\n\nThis is one task of: Checkout'])
  const card = (idShort, name, idList, closed = false) => ({ id: name, idShort, name, idList, closed, pos: -idShort })
  const board = {
    lists: ['To do', 'Done'].map((name, pos) => ({ id: name, name, pos })),
    cards: [card(1, 'Pay', 'To do'), card(2, 'Cart', 'To do'), card(3, 'Old', 'Done'), card(4, 'Gone', 'To do', true)],
    checklists: ['Cart', 'Old'].map((idCard) => ({ idCard, checkItems: [{ name: 'Sum', state: 'incomplete' }] })),
  }
  expect(requestsOf(read(board, 'a.json'))).toEqual(['Cart\n\nSubtasks:\n- Sum', 'Pay'])
})
