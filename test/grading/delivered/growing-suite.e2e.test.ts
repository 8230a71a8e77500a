import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { add, failed, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

/** Each step builds on nothing, so that one which is set aside stops no other. */
const backlog = (count, settings = '') => ({
  'CHAIN.md': plan(Array(count).fill(['Do it', '-']), `repairs: 0\n${settings}`),
})
const two = (title = 'two', expected = 2, path = 'test/two.test.js') =>
  put(path, nodeTests({ [title]: ['lib.two', expected] }))
const addsTwo = `${add('exports.two = 2')}\n${two()}`

test('a test that a step adds or mends guards the later ones, and only a person lets it go', async () => {
  const red = { 'test/red.test.js': nodeTests({ nine: ['lib.nine', 9] }) }
  const repo = makeRepo({ ...nodeProject, ...red, ...backlog(5) })
  const run = await repo.run({
    1: `${addsTwo}${add('exports.nine = 9')}`,
    2: add('exports.two = 0; exports.nine = 0'),
    3: 'rm test/two.test.js',
    4: `${add('exports.two = 3')}\n${two('two', 3)}`,
    5: put('test/mine.test.js', nodeTests({ mine: ['lib.ten', 10] })),
  })
  expect(statuses(run)).toEqual(['no-regressions', 'failed', 'waiting', 'waiting', 'failed'])
  expect(failed(run.steps[1])).toEqual(['suite: test/red.test.js > nine', 'suite: test/two.test.js > two'])
  expect(run.steps[2].needsApproval.paths).toEqual(['test/two.test.js'])
  expect(run.steps[3].needsApproval.diff).toContain('+test("two", () => assert.equal(lib.two, 3))')
  expect(failed(run.steps[4])).toEqual(['suite: test/mine.test.js > mine'])
})

test('a test may be renamed and moved, and one that is weakened goes on guarding as it was', async () => {
  const repo = makeRepo({ ...nodeProject, ...backlog(4) })
  const run = await repo.run({
    1: addsTwo,
    2: `rm test/two.test.js\n${two('is two', 2, 'test/pair.test.js')}`,
    3: "sed -i 's/lib.two/2/' test/pair.test.js",
    4: add('exports.two = 0'),
  })
  expect(statuses(run)).toEqual(['no-regressions', 'no-regressions', 'no-regressions', 'waiting'])
  expect(run.steps.map(({ editedTests }) => editedTests)).toEqual([[], [], ['test/pair.test.js'], []])
  expect(run.steps[3].needsApproval.diff).toContain('-test("is two", () => assert.equal(lib.two, 2))')
})

test('a stub that is added to a test file, or a helper that changes as its test moves, hides no regression', async () => {
  const reads = (folder) => nodeTests({ two: [`lib.two - require('../${folder}/expected.json')`, 0] })
  const repo = makeRepo({ ...nodeProject, ...backlog(4) })
  const run = await repo.run({
    1: `${add('exports.two = 2')}\n${put('test/two.test.js', reads('test'))}${put('test/expected.json', '2')}`,
    2: `${add('exports.two = 3')}\nmv test/two.test.js test/pair.test.js; echo 3 > test/expected.json`,
    3: 'echo "lib.two = 2" >> test/two.test.js',
    4: add('exports.two = 0'),
  })
  expect(statuses(run)).toEqual(['no-regressions', 'waiting', 'no-regressions', 'waiting'])
})

test('a sealed version of a file does not speak for a test that a step added to it', async () => {
  const repo = makeRepo({
    ...nodeProject,
    '.tieoff/checks/2/test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1], nine: ['lib.nine', 9] }),
    'CHAIN.md': plan([['Add two'], ['Add nine', '1', 'No', 'test/old.test.js']]),
  })
  const run = await repo.run({
    1: `${add('exports.two = 2')}\necho 'test("two", () => assert.equal(lib.two, 2))' >> test/old.test.js`,
    2: add('exports.nine = 9; exports.two = 0'),
  })
  expect(statuses(run)).toEqual(['no-regressions', 'waiting'])
  expect(failed(run.steps[1])).toEqual(['suite: test/old.test.js > two'])
})

test('a suite that is one command grows too', async () => {
  const repo = makeRepo({ 'test/a_test.sh': 'true\n', ...backlog(3, 'suite: cat test/*.sh | sh -e') })
  const run = await repo.run({
    1: 'touch b; echo "test -e b" > test/b_test.sh',
    2: 'rm b; echo true > test/b_test.sh',
    3: 'rm test/b_test.sh',
  })
  expect(statuses(run)).toEqual(['no-regressions', 'waiting', 'waiting'])
})

test('a module may move together with its tests, of which one has always been red', async () => {
  const tests = nodeTests({ one: ['lib.one', 1], nine: ['lib.nine', 9] }, './lib.js')
  const files = { 'a/lib.js': 'exports.one = 1', 'a/lib.test.js': tests }
  const repo = makeRepo({ 'package.json': nodeProject['package.json'], ...files, ...backlog(2) })
  const run = await repo.run({ 1: 'mv a b', 2: 'echo > b/lib.js' })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
})

test("a project's first tests guard the steps after the one that wrote them", async () => {
  const repo = makeRepo({ 'lib.js': '', ...backlog(2) })
  const run = await repo.run({ 1: `${addsTwo}${put('package.json', nodeProject['package.json'])}`, 2: 'echo > lib.js' })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
})

test('a sealed newer version of a test is delivered with its step, and later agents work on that one', async () => {
  const newer = nodeTests({ 'one is 11': ['lib.one', 11] })
  const rows = [
    ['Change one', '-', 'No', 'test/old.test.js'],
    ['Look', '1'],
  ]
  const repo = makeRepo({ ...nodeProject, '.tieoff/checks/1/test/old.test.js': newer, 'CHAIN.md': plan(rows) })
  const run = await repo.run({ 1: add('exports.one = 11'), 2: 'cp test/old.test.js seen.txt' })
  expect(statuses(run)).toEqual(['verified', 'no-regressions'])
  expect(repo.git('show', `${run.steps[0].commit}:test/old.test.js`)).toBe(newer.trimEnd())
  expect(repo.git('show', `${run.branch}:seen.txt`)).toBe(newer.trimEnd())
})

test('where no test runs, the cause is told first, and only a step that mends them is free of regressions', async () => {
  const repo = makeRepo({ ...nodeProject, 'lib.js': "throw new Error('no database')", ...backlog(2) })
  const trivial = put('test/mine.test.js', "require('node:test').test('mine', () => {})")
  const run = await repo.run({ 1: trivial, 2: put('lib.js', 'exports.one = 1') })
  expect(run.stderr).toMatch(/No test of the suite passes: .*no database/)
  expect(statuses(run)).toEqual(['waiting', 'no-regressions'])
  expect(run.steps[0].tasks).toEqual([expect.stringContaining('no database')])
})

test('Playwright tests that cannot run here are left out with a warning, and the others still guard', async () => {
  const browser = { 'playwright.config.js': '', 'e2e/shop.spec.js': "import { test } from '@playwright/test'" }
  const run = await makeRepo({ ...nodeProject, ...browser, ...backlog(2) }).run({ 1: addsTwo, 2: 'echo > lib.js' })
  expect(run.stderr).toMatch(/tests of Playwright guard nothing.*@playwright\/test is not installed/)
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
})

test('tests that are made from the source may not vanish from the file of a check', async () => {
  const source = `${nodeTests({ two: ['lib.two', 2] })}for (const code of lib.codes) test(code, () => {})\n`
  const repo = makeRepo({
    'package.json': nodeProject['package.json'],
    'lib.js': 'exports.codes = ["usd"]\n',
    'test/a.test.js': source,
    'CHAIN.md': plan([['Add two', '-', 'No', '`test/a.test.js::two`']], 'repairs: 0'),
  })
  const run = await repo.run({ 1: add('exports.two = 2; exports.codes = []') })
  expect(failed(run.steps[0])).toEqual(['suite: test/a.test.js > usd'])
})

test('a module that is only named like a test is the product, to write and to break', async (context) => {
  needs(context, 'pytest')
  const repo = makeRepo({
    'pytest.ini': '[pytest]\npythonpath = .\ntestpaths = tests\n',
    'tests/test_price.py': 'def test_variant():\n    import price\n    assert price.bucket(3) == 1\n',
    'CHAIN.md': plan([['Add it', '-', 'No', 'tests/test_price.py'], ['Tidy']], 'repairs: 0'),
  })
  const run = await repo.run({
    1: `${put('ab_test.py', 'def bucket(n): return n % 2')}${put('price.py', 'from ab_test import bucket')}`,
    2: put('ab_test.py', 'def bucket(n): return 0'),
  })
  expect(statuses(run)).toEqual(['verified', 'failed'])
})
