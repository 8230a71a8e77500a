import { expect, test } from 'vitest'
import { needs } from '../support/needs.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../support/repo.js'

const two = { 'test/two.test.js': nodeTests({ 'two is 2': ['lib.two', 2] }) }

test('a suite test that was red at the start is listed once and not required', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/red.test.js': nodeTests({ 'never was': ['lib.nine', 9] }),
    'test/broken.test.js': 'not javascript',
    'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]),
  })
  const run = await repo.run({ 1: make('a') })
  expect(statuses(run)).toEqual(['verified'])
  expect(run.stderr.match(/never was/g)).toHaveLength(1)
})

test.for([
  ['has no test', "require('../lib.js')\n", '1: test/two.test.js'],
  ['skips a test', `${two['test/two.test.js']}test.skip('later', () => {})\n`, '1: test/two.test.js > later'],
])('a sealed file that %s does not pass', async ([, source, failure]) => {
  const repo = makeRepo({
    ...nodeProject,
    'test/two.test.js': source,
    'CHAIN.md': plan([['Add two', '-', 'No', 'test/two.test.js']], 'repairs: 0'),
  })
  expect(failed((await repo.run({ 1: add('exports.two = 2') })).steps[0])).toEqual([failure])
})

test('a test that was red at the start hides no new failure that shows only in the exit code of `always`', async () => {
  const repo = makeRepo({
    'package.json': '{ "scripts": { "test": "node --test" } }',
    'test/old.test.js': "require('node:test').test('old', () => {})",
    'test/red.test.js': "require('node:test').test('red', () => { throw new Error('red') })",
    // Like a coverage threshold, it is the runner's own setting, and is in no report.
    'gate.js':
      "if (require('fs').existsSync('uncovered')) process.exitCode = 1; module.exports = async function* (events) { for await (const _ of events); }",
    'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'always: [node --test --test-reporter=./gate.js]'),
  })
  const { steps } = await repo.run({ '1.1': `${make('a')}; touch uncovered`, '1.2': 'rm uncovered' })
  expect(steps[0]).toMatchObject({ status: 'verified', rounds: 2 })
  expect(steps[0].history[0].failures).toMatchObject([
    { message: expect.stringContaining('Even without the test files') },
  ])
})

test('a linter in `always` that fails at the start fails a step only with new errors, until a step mends it', async () => {
  const repo = makeRepo({
    'src/old.js': 'TODO\n',
    'a.sh': '! grep -n TODO src/old.js',
    'b.sh': '! grep -rn TODO src --exclude old.js',
    'package.json': JSON.stringify({ scripts: { lint: 'sh a.sh && sh b.sh' } }),
    'CHAIN.md': plan(
      [
        ['Make a', '-'],
        ['Mend it', '1'],
        ['Make b', '2'],
      ],
      `always: ['npm run lint']`,
    ),
  })
  const { steps } = await repo.run({
    '1.1': 'echo TODO > src/a.js',
    '1.2': 'echo fine > src/a.js; printf "moved\\nTODO\\n" > src/old.js',
    2: 'echo fine > src/old.js',
    '3.1': 'echo TODO > src/old.js',
    '3.2': 'echo b > src/old.js',
  })
  expect(steps).toMatchObject([2, 1, 2].map((rounds) => ({ status: 'no-regressions', rounds })))
  expect(steps[0].history[0].failures).toMatchObject([{ message: expect.stringMatching(/says:\nsrc\/a.js:1:TODO$/) }])
})

test('`always` sees the tree without sealed files, and never verifies', async () => {
  const repo = makeRepo({
    '.tieoff/checks/1/data': 'x',
    'CHAIN.md': plan([['Make a', '-']], 'always: [test -e a, test ! -e data]'),
  })
  expect(statuses(await repo.run({ 1: make('a') }))).toEqual(['no-regressions'])
})

const versions = {
  '.tieoff/checks/1/test/all.test.js': nodeTests({ a: ['lib.a', 1] }),
  '.tieoff/checks/2/test/all.test.js': nodeTests({ a: ['lib.a', 1], b: ['lib.b', 1] }),
  '.tieoff/checks/3/test/all.test.js': nodeTests({ a: ['lib.a', 1], b: ['lib.b', 1], c: ['lib.c', 1] }),
}

test("a set-aside step's tests are not required where they share a file, until it comes back", async () => {
  const rows = [
    ['a', '-', 'No', 'test/all.test.js'],
    ['b', '1', 'No', 'test/all.test.js'],
    ['c', '1', 'No', 'test/all.test.js'],
  ]
  const repo = makeRepo({ ...nodeProject, ...versions, 'CHAIN.md': plan(rows, 'repairs: 0') })
  const run = await repo.run({
    1: add('exports.a = 1'),
    '2.1': 'touch begun',
    '2.2': add('exports.b = 1; exports.c = 0'),
    3: add('exports.c = 1'),
  })
  expect(run.steps.map(({ status, proof }) => [status, ...proof])).toEqual([
    ['verified', 'test/all.test.js > a'],
    ['failed'],
    ['verified', 'test/all.test.js > c'],
  ])
  const resumed = await repo.tieoff('resume', '--repairs', '1')
  expect(repo.logged('2.2')).toContain('all.test.js > b (step 2')
  expect(failed(resumed.steps[1])).toEqual(['3: test/all.test.js > c'])
})

test("a later step's tests are not required where the plan names tests of one file", async () => {
  const rows = [
    ['a', '-', 'No', '`test/all.test.js::a`'],
    ['b', '1', 'No', '`test/all.test.js::b`'],
    ['c', '2', 'No', '`test/all.test.js::typo`'],
  ]
  const repo = makeRepo({
    ...nodeProject,
    'test/all.test.js': versions['.tieoff/checks/3/test/all.test.js'],
    'CHAIN.md': plan(rows, 'repairs: 0'),
  })
  const run = await repo.run({ 1: add('exports.a = 1'), 2: add('exports.b = 1'), 3: add('exports.c = 1') })
  expect(statuses(run)).toEqual(['verified', 'verified', 'failed'])
  expect(run.stderr).toContain('has no test named typo')
})

test('a newer version of a suite file changes and drops its tests, and verifies by the change', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/old.test.js': nodeTests({ 'is right': ['lib.one', 1], 'goes away': ['lib.one', 1] }),
    '.tieoff/checks/1/test/old.test.js': nodeTests({ 'is right': ['lib.one', 11] }),
    'CHAIN.md': plan(
      [
        ['Change one', '-', 'No', 'test/old.test.js'],
        ['Break it', '1'],
      ],
      'repairs: 0',
    ),
  })
  const run = await repo.run({ 1: add('exports.one = 11'), 2: add('exports.one = 1') })
  expect(run.steps[0].status).toBe('verified')
  expect(failed(run.steps[1])).toEqual(['1: test/old.test.js > is right'])
})

test("Replaces retires an earlier step's checks, or a suite test, from that step on", async () => {
  const rows = [
    ['Add two', '-', 'No', `test/two.test.js<br>${has('a')}`],
    ['Undo it', '1', 'No', has('b'), '1, `one is 1`'],
    ['Make c', '2', 'No', has('c')],
  ]
  const repo = makeRepo({ ...nodeProject, ...two, 'CHAIN.md': plan(rows) })
  const run = await repo.run({
    1: `${add('exports.two = 2')}; ${make('a')}`,
    2: `: > lib.js; rm a test/old.test.js; ${make('b')}`,
    3: make('c'),
  })
  expect(statuses(run)).toEqual(['verified', 'verified', 'verified'])
})

test("Replaces takes the agent's version of a path, which must pass, and is frozen from then on", async () => {
  const version = (value) => put('test/old.test.js', nodeTests({ 'one has changed': ['lib.one', value] }))
  const repo = makeRepo({
    ...nodeProject,
    'CHAIN.md': plan([
      ['Change one', '-', 'No', '', 'test/old.test.js'],
      ['Break it', '1'],
    ]),
  })
  const run = await repo.run({ '1.1': version(11), '1.2': add('exports.one = 11'), 2: add('exports.one = 12') })
  expect(run.steps[0]).toMatchObject({ status: 'no-regressions', rounds: 2 })
  expect(failed(run.steps[1])).toEqual(['suite: test/old.test.js > one has changed'])
})

test("a step that passes only with the agent's test edits waits at once; approval adopts them", async () => {
  const change = `${add('exports.one = 11')}\n${put('test/old.test.js', nodeTests({ 'one is 11': ['lib.one', 11] }))}`
  const repo = makeRepo({
    ...nodeProject,
    'CHAIN.md': plan([
      ['Change one', '-'],
      ['Make a', '1', 'No', has('a')],
      ['Undo it', '2'],
    ]),
  })
  const run = await repo.run({ '1.1': change, 2: make('a'), 3: add('exports.one = 1') })
  expect(run.steps[0]).toMatchObject({
    status: 'waiting',
    rounds: 1,
    needsApproval: { diff: expect.stringContaining('+test("one is 11"') },
  })
  await repo.tieoff('approve', '1')
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified', 'failed'])
  expect(failed(resumed.steps[2])).toEqual(['suite: test/old.test.js > one is 11'])
})

test("a syntax error or a hang is the agent's failure, and the file that hangs is named", async () => {
  const other = { 'test/other.test.js': "require('node:test').test('unrelated', () => {})\n" }
  const repo = makeRepo({ ...nodeProject, ...other, 'CHAIN.md': plan([['Tidy', '-']], 'check-timeout: 8s') })
  const run = await repo.run({ '1.1': add('not javascript'), '1.2': "echo 'for (;;);' > lib.js" })
  expect(repo.logged('1.2')).toContain('SyntaxError')
  expect(run.steps[0].failures).toMatchObject([
    { test: 'test/old.test.js', message: 'did not finish within 8s' },
    { test: 'test/old.test.js > one is 1' },
  ])
})

test("one step's checks never see what another's wrote", async () => {
  const count = '`echo x >> tally; echo x >> kept; cat tally kept \\| grep -c x` → `2`'
  const repo = makeRepo({
    kept: '',
    'CHAIN.md': plan([
      ['a', '-', 'No', `${has('a')}<br>${count}`],
      ['b', '1', 'No', `${has('b')}<br>${count}`],
    ]),
  })
  const run = await repo.run({ 1: make('a'), 2: make('b') })
  expect(statuses(run)).toEqual(['verified', 'verified'])
  expect(repo.filesOn(run.branch)).not.toContain('tally')
})

test('a command that uses git finds the graded tree committed', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', '`git ls-files` → `a`']]) })
  expect(statuses(await repo.run({ 1: make('a') }))).toEqual(['verified'])
})

test('one runner process serves every test file of a grading', async (context) => {
  needs(context, 'pytest')
  const check = (name) =>
    `import os, seen\n\ndef test_${name}():\n    seen.files.append("${name}")\n    assert os.path.exists("${name}")\n`
  const repo = makeRepo({
    'seen.py': 'files = []\n',
    'tests/test_a.py': check('a'),
    'tests/test_b.py': `${check('b')}    assert seen.files == ["a", "b"]\n`,
    'CHAIN.md': plan([
      ['a', '-', 'No', 'tests/test_a.py'],
      ['b', '1', 'No', 'tests/test_b.py'],
    ]),
  })
  expect(statuses(await repo.run({ 1: make('a'), 2: make('b') }))).toEqual(['verified', 'verified'])
})

test('the passing tests of a committed file stay in the suite when a check names that file', async () => {
  const rows = [
    ['Make a', '-', 'No', has('a')],
    ['Add two', '-', 'No', '`test/old.test.js::two`'],
  ]
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan(rows, 'repairs: 0') })
  repo.write({ 'test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1], two: ['lib.two', 2] }) })
  const run = await repo.run({
    1: `${make('a')}; ls test > $LOG/seen; ${add('exports.one = 0')}`,
    2: add('exports.one = 0; exports.two = 2'),
  })
  expect(run.steps.map(failed)).toEqual(Array(2).fill(['suite: test/old.test.js > one is 1']))
  expect(repo.logged('seen')).toBe('')
})

test('a package in a subfolder that has a check gets its suite guarded', async () => {
  const web = Object.fromEntries(
    Object.entries({ ...nodeProject, ...two }).map(([path, text]) => [`web/${path}`, text]),
  )
  const repo = makeRepo({ ...web, 'CHAIN.md': plan([['Add two', '-', 'No', 'web/test/two.test.js']], 'repairs: 0') })
  expect(failed((await repo.run({ 1: "echo 'exports.two = 2' > web/lib.js" })).steps[0])).toEqual([
    'suite: web/test/old.test.js > one is 1',
  ])
})

test('a check that passes only beside the suite does not verify an agent that changed nothing', async (context) => {
  needs(context, 'pytest')
  const files = {
    'shop/__init__.py': '',
    'shop/cart.py': '',
    'test_a.py': 'import shop.cart\ndef test_a(): pass\n',
    'test_b.py': 'import shop\ndef test_b(): assert shop.cart\n',
  }
  expect(statuses(await makeRepo({ ...files, 'CHAIN.md': plan([['Idle', '-', 'No', 'test_b.py']]) }).run({}))).toEqual([
    'failed',
  ])
})

test('a suite test that was skipped at the start may not fail now', async () => {
  const source = `${nodeTests({})}test('two', { skip: !lib.two }, () => assert.equal(lib.two, 2))\n`
  const repo = makeRepo({
    ...nodeProject,
    'test/later.test.js': source,
    'CHAIN.md': plan([['Add two', '-']], 'repairs: 0'),
  })
  expect(failed((await repo.run({ 1: add('exports.two = 3') })).steps[0])).toEqual(['suite: test/later.test.js > two'])
})

test('a test inside a source file can fail a step, and never verifies one', async (context) => {
  needs(context, 'pytest')
  const source = (one, two) =>
    `def one():\n    """\n    >>> one()\n    1\n    """\n    return ${one}\n\ndef two():\n    """\n    >>> two()\n    2\n    """\n    return ${two}\n`
  const files = { 'pytest.ini': '[pytest]\naddopts = --doctest-modules\n', 'shop.py': source(1, 0) }
  const repo = makeRepo({
    ...files,
    'CHAIN.md': plan(
      [
        ['Mend two', '-'],
        ['Break one', '1'],
      ],
      'repairs: 0',
    ),
  })
  expect(statuses(await repo.run({ 1: put('shop.py', source(1, 2)), 2: put('shop.py', source(0, 2)) }))).toEqual([
    'no-regressions',
    'failed',
  ])
})

test('a keeps: check must go on passing, and does not verify', async () => {
  const repo = makeRepo({
    a: 'a',
    'CHAIN.md': plan(
      [
        ['Tidy', '-', 'No', `keeps: ${has('a')}`],
        ['Tidy more', '1'],
      ],
      'repairs: 0',
    ),
  })
  const run = await repo.run({ 1: 'touch b', 2: 'rm a' })
  expect(run.steps[0].status).toBe('no-regressions')
  expect(failed(run.steps[1])).toEqual(['1: cat a'])
})
