import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { readPlan } from '../../../src/plan/index.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { makeRepo, plan, put, statuses } from '../../support/repo.js'
import { startInTerminal } from '../../support/terminal.js'

/** An examiner that gives each step its entry, and crashes for a step that has none. */
function examiner(steps) {
  const folder = makeFolder(Object.fromEntries(Object.entries(steps).map(([id, each]) => [id, JSON.stringify(each)])))
  return ['--agent-cmd', `cat > /dev/null; cat ${folder}/$TIEOFF_STEP > examiner.json`]
}

const question = (name) => ({ text: `What is ${name}?`, command: `cat ${name}`, options: ['red', 'blue'] })
const asking = (...names) => ({ questions: names.map(question), probes: [] })
const files = (names) => Object.fromEntries([...names].map((name) => [name, 'old\n']))

async function answersIn(repo, path = 'CHAIN.md') {
  const { chain } = await readPlan(`${repo.root}/${path}`, repo.root)
  const answers = chain.steps.flatMap((step) => step.answers ?? [])
  return Object.fromEntries(answers.map(({ command, outcomes, words }) => [command, words ?? outcomes.toSorted()]))
}

test('in a terminal one key answers a question, and nothing else does', async (context) => {
  needs(context, 'python')
  const rows = [['Paint'], ['Mix', '-', 'Yes', '`true`'], ['Dry']]
  const repo = makeRepo({ 'CHAIN.md': plan(rows), ...files('abcdef') })
  const flags = examiner({ 1: asking('c', 'd'), 2: asking('a', 'b'), 3: asking('e', 'f') })
  const terminal = startInTerminal(repo, ['ask', ...flags])
  await terminal.type('1\r2', '1 of 6 ── Step 2, a foundation')
  await terminal.type('\r', 'That key answers nothing')
  expect(await answersIn(repo)).toEqual({})
  await terminal.type('1', '2 of 6')
  await terminal.type('1111', 'A paste or a held key answers nothing')
  await terminal.type('b', 'You answered with option 1.')
  await terminal.type('2', '2 of 6')
  const second = /2 +│ (\w+)/.exec(terminal.screen())[1]
  await terminal.type('\u001b[200~1\u001b[201~', 'A paste or a held key answers nothing')
  expect(await answersIn(repo)).toEqual({ 'cat a': [second] })
  await terminal.type('a', '3 of 6')
  await terminal.type('v', 'Esc goes back')
  await terminal.type('onx\u007fe\\\r', 'one\\\n')
  await terminal.type('\u001b[200~two\r\n  three\u001b[201~\r', '4 of 6')
  await terminal.type('w', 'Esc goes back')
  await terminal.type('As the label says\r', '5 of 6')
  await terminal.type('s', '6 of 6')
  await terminal.type('\u0003', '2 questions are open')
  const output = await terminal.ended()

  expect(await answersIn(repo)).toEqual({
    'cat a': [second],
    'cat b': ['blue', 'red'],
    'cat c': ['one\ntwo\n  three'],
    'cat d': 'As the label says',
  })
  expect(terminal.screen()).toMatch(/exit 3\n.* icanon .* echo /s)
  expect(output.lastIndexOf('[?2004l')).toBeGreaterThan(output.lastIndexOf('[?2004h'))
  const shown = terminal.screen().replace(/^.*?(?=── 1 of 6)|exit 3.*/gs, '')
  expect(shown.split('\n').filter((row) => stringWidth(row) > 80)).toEqual([])
})

test('questions are answered by id, in whichever plan was asked about', async () => {
  const repo = makeRepo({ 'night.md': plan([['Paint'], ['Mix']]), ...files('ab') })
  const flags = examiner({ 1: asking('a', 'b') })
  const { questions, exitCode, stderr } = await repo.tieoff('ask', 'night.md', ...flags)
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('Step 2 was not examined.')])
  const [a, b] = questions
  expect(a).toEqual({ ...question('a'), id: a.id, step: '1', today: 'old', options: expect.any(Array) })

  const refusals = [
    [[a.id], 'exactly one of'],
    [[a.id, '--any', '--expect', ''], 'exactly one of'],
    [[a.id, '--option', '3'], 'from 1 to 2'],
    [['1', '--any'], `${a.id}  What is a?\n  ${b.id}`],
    [['1-0000', '--text', 'Red'], 'There is no question 1-0000'],
  ]
  for (const [args, message] of refusals)
    expect(await repo.tieoff('answer', ...args)).toMatchObject({ exitCode: 2, error: expect.stringContaining(message) })
  await repo.tieoff('answer', a.id, '--text', 'Red')
  await repo.tieoff('answer', a.id, '--option', '2')
  expect((await repo.start(['ask', 'night.md', ...flags])).stdout).toContain(
    `answer ${b.id} --plan night.md --option 2`,
  )
  await repo.tieoff('answer', b.id, '--expect', '')
  expect(await answersIn(repo, 'night.md')).toEqual({ 'cat a': [a.options[1]], 'cat b': [''] })
  expect(await repo.tieoff('ask', 'night.md', ...flags)).toMatchObject({ exitCode: 4, questions: [] })

  repo.write({ 'night.md': repo.read('night.md').replace('Paint', 'Paint twice') })
  expect((await repo.tieoff('answer', a.id, '--any')).error).toContain('The request of step 1 has changed')
})

test("an answer leaves another step's like question open, since that step may change the outcome", async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Paint'], ['Paint again']]), ...files('a') })
  const [first, second] = (await repo.tieoff('ask', ...examiner({ 1: asking('a'), 2: asking('a') }))).questions
  await repo.tieoff('answer', first.id, '--option', '1')
  expect(await repo.tieoff('ask')).toMatchObject({ exitCode: 3, questions: [second] })
})

test('pin confirms an open question or rejects a change, and merged steps are not asked about', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Paint']]), ...files('abcd') })
  const flags = examiner({ 1: { ...asking('a', 'd'), probes: ['cat b', 'cat c'] } })
  const { questions } = await repo.tieoff('ask', ...flags)
  await repo.run({ 1.1: put('a', 'red') + put('b', 'spilt'), 1.2: put('b', 'old') })
  const { results } = await repo.tieoff('pin')
  const result = (name) => results.find(({ command }) => command === `cat ${name}`)
  expect([result('b').isChanged, result('c').isChanged]).toEqual([true, false])

  const untouched = repo.read('CHAIN.md')
  expect((await repo.tieoff('pin', result('c').id, '1-0000')).exitCode).toBe(2)
  expect(repo.read('CHAIN.md')).toBe(untouched)
  const { pinned } = await repo.tieoff('pin', questions[0].id, 'cat c')
  expect(pinned.map((each) => each.question)).toEqual(['What is a?', undefined])
  expect((await repo.start(['pin', result('b').id, '--before'])).stdout).toMatch(/back to the agent.*tieoff resume/s)
  expect(await answersIn(repo)).toEqual({ 'cat a': ['red'], 'cat b': ['old'], 'cat c': ['old'] })

  const resumed = await repo.tieoff('resume')
  expect([statuses(resumed), repo.git('show', `${resumed.branch}:b`)]).toEqual([['verified'], 'old'])
  repo.git('merge', '-q', resumed.branch)
  expect(await repo.tieoff('ask', ...flags)).toMatchObject({ exitCode: 0, questions: [] })
})
