import { expect, test, vi } from 'vitest'
import { add, makeRepo, nodeProject, plan, put } from '../../support/repo.js'

const question = (command, options = ['1', '2']) => ({ text: 'Which?', command, options })
const gives = (questions, probes = []) => put('examiner.json', JSON.stringify({ questions, probes }))
const one = 'js lib.js: one'

test('each step is paid for once, and only inputs that could run are kept', async () => {
  const secret = 'dummy-4f9c2b7e81d3'
  const rows = [['Change `one`'], ['Add two.js', '-', 'Yes'], ['Keep it tidy']]
  const repo = makeRepo({
    ...nodeProject,
    'lib.js': 'exports.one = 1\nexports.parse = JSON.parse\n',
    'examiner.json': JSON.stringify({ questions: [question('cat lib.js')] }),
    '.gitignore': '*.json\n.env\n!package.json\n',
    'CHAIN.md': plan(rows, 'copy: [.env]'),
  })
  repo.git('add', '-f', 'examiner.json')
  repo.write({ '.env': `API_TOKEN=${secret}\n` })
  const useless = ['echo 5', 'js lib.js: one(', 'frobnicate', 'cat .env'].map((command) => question(command))
  const examiner = repo.agent({
    1: gives([...useless, question(one), question('js lib.js: parse("{")')], ['if then']),
    2: `echo $TIEOFF_ROLE > $LOG/role; ${gives([question('node two.js')])}`,
    3: gives([]),
  })
  const first = await repo.tieoff('ask', '--agent-cmd', examiner, '--jobs', '1')
  expect(repo.calls()).toEqual(['2.1', '1.1', '3.1'])
  expect(repo.logged('role')).toBe('examiner\n')
  expect(first.questions).toMatchObject([
    { step: '2', today: expect.stringContaining('Cannot find module') },
    { step: '1', command: one, today: '1' },
    { step: '1', today: expect.stringContaining('SyntaxError') },
  ])
  expect(first.discarded.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('the same without the project'),
    expect.stringContaining('SyntaxError'),
    expect.stringContaining('no program frobnicate'),
    'it prints a secret',
    expect.stringMatching(/syntax error/i),
  ])
  expect(JSON.stringify(first)).not.toContain(secret)

  // No examiner is named, and none is needed.
  repo.write({ 'lib.js': 'exports.one = 7\nexports.parse = JSON.parse\n' })
  const again = await repo.tieoff('ask')
  expect(again.questions.map(({ id }) => id)).toEqual(first.questions.map(({ id }) => id))
  expect(again.questions[1].today).toBe('7')

  repo.write({ 'CHAIN.md': plan([...rows.slice(0, 2), ['Keep it very tidy']], 'copy: [.env]') })
  await repo.tieoff('answer', first.questions[1].id, '--option', '2')
  await repo.tieoff('ask', '--agent-cmd', examiner)
  expect(repo.calls().slice(3)).toEqual(['3.1'])
})

test('an examiner that fails on some steps harms nothing, and only those steps are examined again', async () => {
  const rows = ['wrecks', 'hangs', 'crashes', 'is silent', 'works'].map((request) => [request])
  const setup = 'setup: mkdir -p node_modules/dep && touch node_modules/dep/index.js'
  const repo = makeRepo({ ...nodeProject, '.gitignore': 'node_modules\n', 'CHAIN.md': plan(rows, setup) })
  const works = `test -f lib.js -a -f node_modules/dep/index.js || exit 1\n${gives([question(one)])}`
  const turns = { 1: 'rm -rf ./* .git', 2: 'sleep 600', 3: `${gives([])}echo out of memory; exit 1`, 4: '', 5: works }
  const flags = ['--jobs', '1', '--timeout', '3s', '--budget', '1']
  const asked = await repo.tieoff('ask', '--agent-cmd', repo.agent(turns), ...flags)
  expect(asked.questions).toMatchObject([{ step: '5' }])
  expect(asked.unexamined.map(({ message }) => message)).toEqual([
    expect.stringContaining('there is no examiner.json'),
    expect.stringContaining('did not finish within 3s'),
    expect.stringMatching(/crashed.*out of memory/),
    expect.stringContaining('there is no examiner.json'),
  ])
  expect(asked.stderr).toContain('reports no cost')
  expect(repo.git('status', '--porcelain')).toBe('')

  const stopped = repo.start(['ask', '--jobs', '1', '--agent-cmd', repo.agent({ ...turns, 1: works })])
  await vi.waitUntil(() => repo.calls().length === 7, { timeout: 60_000 })
  stopped.kill('SIGINT')
  await stopped
  const last = await repo.tieoff('ask', '--agent-cmd', repo.agent({ 2: works, 3: gives([]), 4: gives([]) }))
  expect(repo.calls().slice(7).sort()).toEqual(['2.1', '3.1', '4.1'])
  expect(last.questions.map(({ step }) => step)).toEqual(['1', '2', '5'])
})

test("the plan's examiner sees a step's diff, and a step that has been merged is not examined", async () => {
  const repo = makeRepo(nodeProject)
  const script = `cat > "${repo.top}/log/examined-$TIEOFF_STEP"\n${gives([], ['js lib.js: two', 'frobnicate'])}`
  repo.write({ '../examine.sh': script })
  repo.write({ 'CHAIN.md': plan([['Export a second number']], `examiner: sh ${repo.top}/examine.sh`) })
  const summary = await repo.run({ 1: `${add('exports.two = 2')}; echo I chose it freely` })
  expect(summary.steps[0].changes).toMatchObject([{ command: 'js lib.js: two', after: '2' }])
  expect(repo.logged('examined-1')).toContain('+exports.two = 2')
  expect(repo.logged('examined-1')).not.toContain('freely')

  repo.git('merge', '-q', summary.branch)
  expect(await repo.tieoff('ask', '--agent-cmd', repo.agent({}))).toMatchObject({ exitCode: 0, questions: [] })
  expect(repo.calls()).toEqual(['1.1'])
})

test('the examiner can try inputs on a service, which is built once for all steps', async () => {
  const repo = makeRepo({
    'server.js': "require('http').createServer((_, response) => response.end('up')).listen(process.env.PORT)\n",
    '.gitignore': 'built*\n',
    'CHAIN.md': plan(
      [['Add /cart'], ['Add /tax']],
      'build: cp server.js built.js; echo once >> built.log\nservices:\n  app: { start: node built.js }',
    ),
  })
  const route = question('curl -s $APP_URL/cart', ['up', 'empty'])
  const tries = '{ curl -s $APP_URL; cat built.log; } >> $LOG/tried'
  const asked = await repo.tieoff(
    'ask',
    '--jobs',
    '1',
    '--agent-cmd',
    repo.agent({ 1: `${tries}\n${gives([route])}`, 2: `${tries}\n${gives([])}` }),
  )
  expect(asked.questions).toMatchObject([{ today: 'up' }])
  expect(repo.logged('tried')).toBe('uponce\nuponce\n')
})
