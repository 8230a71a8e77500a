import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

const twoSteps = {
  ...nodeProject,
  'test/two.test.js': `// A remark that only the check holds.\n${nodeTests({ 'two is 2': ['lib.two', 2], 'two is even': ['lib.two % 2', 0] })}`,
  'test/three.test.js': nodeTests({ 'three is 3': ['lib.three', 3] }),
  'CHAIN.md': plan([
    ['Add two', '-', 'Yes', 'test/two.test.js'],
    ['Add three', '1', 'No', 'test/three.test.js'],
  ]),
}
const mendsWhenTold = {
  '1.1': add('exports.two = 4'),
  '1.2': `grep -q 'two is 2' $PROMPT && ${add('exports.two = 2')}`,
  2: add('exports.three = 3'),
}

test('a silent miss is repaired because the feedback names the test', async () => {
  const repo = makeRepo(twoSteps)
  const run = await repo.run(mendsWhenTold)
  expect(run).toMatchObject({ exitCode: 0, outcome: 'passed', branch: 'tieoff/work' })
  expect(run.steps).toMatchObject([
    { id: '1', status: 'verified', rounds: 2, claim: 'Done.', failures: [] },
    { id: '2', status: 'verified', rounds: 1 },
  ])
  expect(repo.logged('1.1')).toMatch(/^Add two\n\n---\n/)
  expect(repo.logged('1.1')).not.toMatch(/two\.test|two is/)
  expect(repo.logged('1.2')).toMatch(/^Add two\n[\s\S]*test\/two.test.js > two is 2 \(step 1[\s\S]*4 !== 2/)
  expect(repo.logged('1.2')).not.toMatch(/remark|assert\.equal|two is even|three/)
  expect(repo.subjects(run.branch)).toEqual(['Add two', 'Add three'])
  expect(await repo.tieoff('status')).toMatchObject({ exitCode: 0, steps: run.steps })
})

test('the same miss stays when the feedback is one bit', async () => {
  const repo = makeRepo(twoSteps)
  const script = `import { run } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url))}
    console.log(JSON.stringify(await run({ agentCmd: process.argv[1], feedback: 'signal' })))`
  const { stdout } = await repo.node(script, repo.agent(mendsWhenTold))
  expect(statuses(JSON.parse(stdout))).toEqual(['failed', 'blocked'])
  expect(repo.logged('1.2')).toContain('Verification failed')
  expect(repo.logged('1.2')).not.toContain('two is')
})

test('a regression is attributed to the earlier step, or to the suite', async () => {
  const repo = makeRepo(twoSteps)
  const run = await repo.run({
    1: add('exports.two = 2'),
    2: add('exports.three = 3; exports.two = 6; exports.one = 0'),
  })
  expect(run).toMatchObject({ exitCode: 1, outcome: 'failed' })
  expect(failed(run.steps[1])).toEqual(['1: test/two.test.js > two is 2', 'suite: test/old.test.js > one is 1'])
  expect(repo.logged('2.2')).toContain('two is 2 (step 1, an earlier request)')
  expect(repo.subjects(run.branch)).toEqual(['Add two'])
  expect(repo.git('show', `${run.steps[1].refs.at(-1)}:lib.js`)).toContain('exports.three')
})

test('a failed foundation stops everything', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'Yes', has('a')],
      ['Make b', '-', 'No', has('b')],
    ]),
  })
  const run = await repo.run({ 1: 'echo wrong > a', 2: make('b') })
  expect(run.steps).toMatchObject([
    { status: 'failed', rounds: 2, failures: [{ test: 'cat a', step: '1', message: 'expected: a\nactual: wrong' }] },
    { status: 'blocked', rounds: 0, claim: null, blockedBy: '1' },
  ])
  expect(repo.calls()).toEqual(['1.1', '1.2'])
  expect((await repo.tieoff('resume')).exitCode).toBe(1)
  expect(repo.calls()).toEqual(['1.1', '1.2'])
})

test('a failed leaf blocks only its dependents, and later steps never see its work', async () => {
  const rows = [
    ['Make a', '-', 'No', has('a')],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', has('c')],
    ['Make d', '3', 'No', has('d')],
    ['Make e', '1', 'No', has('e')],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(rows) })
  const run = await repo.run(
    { 1: make('a'), 2: 'mkdir -p deep; touch deep/junk; echo no > b', 5: `ls > $LOG/seen; ${make('e')}` },
    '--repairs',
    '0',
  )
  expect(statuses(run)).toEqual(['verified', 'failed', 'blocked', 'blocked', 'verified'])
  expect(repo.logged('seen')).toBe('a\n')
  expect(repo.filesOn(run.branch)).toEqual(['CHAIN.md', 'a', 'e'])
})

test('a step that nothing verifies is counted apart, and waits if the agent changed nothing', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Tidy', '-'],
      ['Vacuous', '-', 'No', '`true`'],
      ['Idle', '-'],
    ]),
  })
  const run = await repo.run({ 1: make('a'), 2: make('b'), 3: ':' })
  expect(statuses(run)).toEqual(['no-regressions', 'no-regressions', 'waiting'])
  expect(run.steps[2].tasks[0]).toContain('No file was changed')
})

test('a check counts only if it failed on the tree that its own step started from', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '1', 'No', has('b')],
    ]),
  })
  expect(statuses(await repo.run({ 1: `${make('a')}; ${make('b')}`, 2: ':' }))).toEqual(['verified', 'no-regressions'])
})

test('an agent that cannot start halts the run without spending a repair; any other exit is graded', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '-', 'No', has('b')],
    ]),
  })
  const run = await repo.run({ 1: 'echo half > a; no-such-agent; exit $?' })
  expect(run).toMatchObject({ exitCode: 4, outcome: 'error', error: expect.stringContaining('no-such-agent') })
  expect(run.steps).toMatchObject([{ status: 'error', rounds: 0 }, { status: 'blocked' }])
  expect(repo.git('show', `${run.steps[0].refs[0]}:a`)).toBe('half')
  repo.agent({ '1.1': 'test ! -e a && exit 9', '1.2': make('a'), 2: `${make('b')}; exit 3` })
  expect((await repo.tieoff('resume')).steps).toMatchObject([
    { status: 'verified', rounds: 2 },
    { status: 'verified', rounds: 1 },
  ])
})

test('secrets reach no journal, transcript or output', async () => {
  const repo = makeRepo(
    {
      '.gitignore': '.env\n',
      'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'copy: [.env]\nenv: { PLAN_TOKEN: from-the-plan-123 }'),
    },
    { SOME_API_KEY: 'from-the-shell-123' },
  )
  repo.write({ '.env': 'DB_PASSWORD="from-the-file-123"\n' })
  const leak =
    'printf from-the-; sleep 0.1; echo shell-123 $PLAN_TOKEN $INLINE_SECRET sk-abcdefghijklmnopqrstuvwxyz; cat .env; cp .env a'
  const run = await repo.tieoff('run', '--agent-cmd', `INLINE_SECRET=from-the-flag-123 ${repo.agent({ 1: leak })}`)
  const written = [
    JSON.stringify(run),
    readFileSync(join(repo.runFolder(), 'journal.jsonl')),
    readFileSync(run.steps[0].history[0].transcript),
  ]
  for (const text of written.map(String)) {
    expect(text).toContain('[secret]')
    expect(text).not.toMatch(/from-the-\w+-123|sk-abc/)
  }
})

test.each(['sh ../absent.sh', 'node --no-warnings absent.js'])(
  '`%s` halts the run, and spends no repair',
  async (agent) => {
    const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) })
    const summary = await repo.tieoff('run', '--agent-cmd', agent)
    expect(statuses(summary)).toEqual(['error'])
    expect(JSON.stringify(summary)).toContain('by its full path')
  },
)
