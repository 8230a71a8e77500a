import { expect, test } from 'vitest'
import { addTickets } from '../../../src/plan/additions/add-tickets.js'
import { recordOfBacklog, writeTicketRecord } from '../../../src/plan/additions/ticket-record.js'
import { readBacklog } from '../../../src/plan/backlogs/read-backlog.js'
import { parsePlan } from '../../../src/plan/read-plan.js'
import { writeLinks } from '../../../src/plan/steps/links.js'
import { placeholderRequest, writePlan } from '../../../src/plan/write-plan.js'
import { decodeText } from '../../../src/support/encoding.js'
import { makeFolder } from '../../support/files.js'
import { header } from '../support.js'

const checklist = (...tasks) => tasks.map((task) => `- [ ] ${task}\n`).join('')
const table = (...rows) =>
  `# Shop\n\n${header}${rows.map(([id, request]) => `| ${id} | ${request} | - | No | |\n`).join('')}`

function planOf(text, name = 'work.md') {
  const backlog = readBacklog(text, name, '/')
  return writePlan(
    'Shop',
    { instructions: backlog.context.join('\n\n') },
    backlog.steps,
    writeTicketRecord(recordOfBacklog(backlog)),
  )
}

/** Every addition must keep the plan's lines, and change nothing when it is repeated. */
function add(plan, text, name = 'work.md') {
  const root = makeFolder()
  const backlog = readBacklog(text, name, '/')
  const result = addTickets(Buffer.from(plan), backlog, 'CHAIN.md', root)
  expect(addTickets(result.bytes, backlog, 'CHAIN.md', root).bytes.equals(result.bytes)).toBe(true)
  const [before, after] = [Buffer.from(plan), result.bytes].map((bytes) => decodeText(bytes).split('\n'))
  const lost = after.reduce(
    (rest, line) => (line === rest[0] ? rest.slice(1) : rest),
    before.filter((line) => !line.includes(placeholderRequest)),
  )
  expect(lost).toEqual([])
  const { chain, problems } = parsePlan(after.join('\n'), 'CHAIN.md', root)
  expect(problems).toEqual([])
  return { ...result, chain, rows: result.added.map((step) => `${step.id}: ${step.request} (${writeLinks(step)})`) }
}

test('a ticket is known after its row is reworded, renumbered or removed, and after the backlog has shifted', () => {
  const tuned = planOf(checklist('Add cards', 'Add sorting', 'Show totals', 'Add logs'))
    .replace('| 2 | Add sorting', '| 2 | Order the list by `priority`')
    .replace('| 3 | Show totals', '| 7 | Show the totals in cents')
    .replace(/\| 4 .*\n/, '')
  const backlog = checklist('Add sorting', 'Show totals', 'Add logs', 'Add refunds (depends on 1, 2)', 'Add mail')
  expect(add(tuned, backlog).rows).toEqual(['8: Add refunds (depends on 1, 2) (2, 7)', '9: Add mail (after 8)'])
})

test.for([
  ['Add sorting', 'Add sorting by due date, oldest first', 0],
  ['Export the orders as CSV', 'Let `shop export` write orders to a CSV file', 0],
  ['Add JSON export', 'Add CSV export', 1],
  ['Add sorting', 'Fix the sorting of dates', 1],
  ['Add b', 'Add a', 1],
  ['Remove the legacy export', 'Add the legacy export', 1],
  ['Upgrade to Node 22', 'Upgrade the project to Node 20', 1],
  ['Add sorting by due date', 'Add sorting', 1],
])('beside a hand-written row, %j and %j make %i new rows', ([ticket, row, added]) => {
  expect(add(table([1, row]), checklist(ticket)).added).toHaveLength(added)
})

test('a new ticket is added though an old one had its title, its id or much of its wording', () => {
  const issues = (...list) => JSON.stringify(list.map(([number, title]) => ({ number, title, body: '' })))
  expect(add(planOf(issues([4, 'Update docs']), 'a.json'), issues([9, 'Update docs']), 'a.json').rows).toEqual([
    '9: Update docs (after 4)',
  ])
  expect(add(planOf('- [ ] T001 Add cards'), '- [ ] T001 Send mail').rows).toEqual(['1: Send mail (after T001)'])
  expect(add(planOf('- [ ] Add sorting by date'), '- [ ] Add sorting').added).toHaveLength(1)
  expect(add(planOf('- [ ] Tidy up'), checklist('Tidy up', 'Tidy up')).added).toHaveLength(1)
  expect(add(planOf('## Cards\n- [ ] Tidy up'), '## Mail\n- [ ] Tidy up').added).toHaveLength(1)
})

test.for([
  ['other columns', '| Owner | Depends on | Task | ID | Check |\n|-|-|-|-|-|\n| me | - | Pay | 1 | |\n\nThe end.\n'],
  ['no ids, outer pipes or last line break', 'Request | Check\n--- | ---\nPay | `true`'],
  ['sections of the first level', `${table([1, 'Pay'])}\n# Step 1\nIn cents.\n`],
  ['UTF-16 and CRLF', Buffer.from(`\ufeff${table([1, 'Pay']).replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['Windows-1252', Buffer.from(`${table([1, 'Pay'])}\nCafé\n`, 'latin1')],
])('adds to a plan with %s', ([, plan]) => {
  const { chain } = add(plan, 'Use “cents”.\n\n- [ ] Pay\n- [ ] Show € | $\n  - at the till – twice')
  expect(chain.steps[1]).toMatchObject({ id: '2', request: 'Show € | $\n\n- at the till – twice' })
  expect(chain.settings.instructions).toBe('Use “cents”.')
})

test('new lines end as the old ones do', () => {
  expect(add(table([1, 'Pay']).replaceAll('\n', '\r\n'), 'Ask.\n\n- [ ] Log\n  - more').bytes.toString()).not.toMatch(
    /[^\r]\n/,
  )
})

test('text that the plan’s encoding cannot hold is refused, not garbled', () => {
  expect(() => add(Buffer.from(table([1, 'Café']), 'latin1'), '- [ ] Show 円')).toThrow('Save it as UTF-8')
})

test.for(['instructions: |\n    Ask.\nrepairs: 1', 'instructions:\n- Ask.\nrepairs: 1'])(
  'new context extends %j',
  (yaml) => {
    const { chain } = add(`---\n${yaml}\n---\n${table([1, 'Pay'])}`, 'Ask.\n\nUse cents.\n\n- [ ] Pay')
    expect(chain.settings.instructions).toBe('Ask.\n\nUse cents.')
  },
)

test('new context goes to the new requests where the instructions cannot grow, and what was cut stays out', () => {
  const { chain } = add(`---\ninstructions: Ask.\n---\n${table([1, 'Pay'])}`, 'Use cents.\n\n- [ ] Log')
  expect(chain.steps[1].request).toBe('Log\n\nNotes from the backlog:\nUse cents.')
  const cut = planOf('Hello.\n\n## Rules\n- Ask\n## Now\n- [ ] Pay').replace('  Hello.\n\n', '')
  expect(add(cut, 'Hello.\n\n## Rules\n- Ask\n- Be brief\n## Now\n- [ ] Pay').chain.settings.instructions).toBe(
    '## Rules\n\n- Ask\n\n- Be brief',
  )
})

test('warns when a new ticket is joined with an old step', () => {
  const { warnings } = add(table([1, 'Write tests for sub']), '- [ ] Implement sub')
  expect(warnings).toEqual([expect.stringContaining('Step 1 is now joined')])
})

test('tickets take the place of the placeholder', () => {
  expect(add(table([1, placeholderRequest]), '- [ ] Pay').chain.steps).toMatchObject([{ id: '1', request: 'Pay' }])
})

test.for([
  [
    'subtasks inside their parent',
    ['Till<br><br>- [ ] 1.1 Pay<br>- [ ] 1.2 Log'],
    '- [ ] 1. Till\n  - [ ] 1.1 Pay\n  - [ ] 1.2 Log\n- [ ] 2. Show refunds',
  ],
  [
    'the boxes of a task',
    ['Write it<br><br>This is one task of: Task 1: Pay', 'Commit<br><br>This is one task of: Task 1: Pay'],
    '## Task 1: Pay\n- [ ] Step 1: Write it\n- [ ] Step 2: Commit\n## Task 2: Show refunds',
  ],
  ['a section with a list', ['Steps<br><br>1. Pay<br>2. Log'], '## Steps\n1. Pay\n2. Log\n3. Show refunds'],
  [
    'a phase as a whole',
    ['Phase 1: Till<br><br>- [ ] Pay<br>- [ ] Log'],
    '## Phase 1: Till\n- [ ] Pay\n- [ ] Log\n- [ ] Show refunds',
  ],
])('a plan whose rows are %s gets only the new ticket', ([, requests, text]) => {
  const { added } = add(table(...requests.map((request, index) => [index + 1, request])), text)
  expect(added.map(({ request }) => request.split('\n')[0])).toEqual(['Show refunds'])
})

test('a subtask is known by its number and text, whatever group its row names', () => {
  const plan = table(['1', 'Till'], ['1.1', 'Pay<br><br>This is one task of: Task List'])
  expect(add(plan, '## Task List\n- [ ] 1. Till\n- [ ] 1.1 Pay').added).toEqual([])
})
