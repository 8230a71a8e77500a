import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { add, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

const backlog = (count, settings = '') => ({
  'CHAIN.md': plan(
    Array.from({ length: count }, (_, at) => ['Do it', at === 0 ? '-' : String(at)]),
    `repairs: 0\n${settings}`,
  ),
})
const kinds = ({ needsApproval }) => needsApproval?.changes.map(({ kind, tests }) => [kind, ...tests].join(' '))
const changedLines = ({ needsApproval }) => needsApproval.diff.match(/^[+-](?![+-]{2} ).*/gm)

test("an approval holds a step's own edits, and a test that was weakened before it goes on guarding", async () => {
  const repo = makeRepo({
    ...nodeProject,
    'lib.js': 'exports.a = 1; exports.b = 2; exports.c = 3\n',
    'test/old.test.js': nodeTests({ a: ['lib.a', 1], b: ['lib.b', 2], c: ['lib.c', 3] }),
    ...backlog(4),
  })
  const run = await repo.run({
    1: `sed -i 's/lib.b/2/' test/old.test.js; echo 'test("added", () => {})' >> test/old.test.js`,
    2: `${add('exports.a = 7')}\nsed -i 's/a, 1/a, 7/; s/^test("c"/test.skip("c"/' test/old.test.js
      echo 'test("mine", () => {})' >> test/old.test.js`,
    3: `git mv lib.js shop.js; sed -i 's/lib.js/shop.js/' test/old.test.js`,
    4: "echo 'exports.b = 0' >> shop.js",
  })
  expect(statuses(run)).toEqual(['no-regressions', 'waiting', 'provisional', 'waiting'])
  expect(kinds(run.steps[1])).toEqual(['expectation a', 'skipped c'])
  expect(changedLines(run.steps[1])).toHaveLength(4)
  expect(changedLines(run.steps[3])).toEqual([
    '-test("b", () => assert.equal(lib.b, 2))',
    '+test("b", () => assert.equal(2, 2))',
  ])
})

test('an install script waits, sees no sealed file, and serves the later steps', async () => {
  const repo = makeRepo({
    ...nodeProject,
    '.gitignore': 'made.js\n',
    'test/two.test.js': nodeTests({ two: ['lib.two', 2] }),
    'CHAIN.md': plan(
      [
        ['Generate two', '-', 'No', 'test/two.test.js'],
        ['Add three', '1'],
      ],
      'setup: npm run postinstall --if-present',
    ),
  })
  const postinstall = 'test ! -e test/two.test.js && test ! -e CHAIN.md && echo module.exports=2 > made.js'
  const manifest = JSON.stringify({ scripts: { test: 'node --test', postinstall } })
  const run = await repo.run({
    1: `${put('package.json', manifest)}${add('exports.two = require("./made.js")')}`,
    2: add('exports.three = 3'),
  })
  expect(statuses(run)).toEqual(['waiting', 'provisional'])
  expect(kinds(run.steps[0])).toEqual(['install'])
  expect(repo.calls()).toEqual(['1.1', '2.1'])
})

test('generated tests, and a check whose fixture is renamed, wait and do not fail', async (context) => {
  needs(context, 'pytest')
  const repo = makeRepo({
    'pytest.ini': '[pytest]\npythonpath = .\n',
    'till.py': 'RATES = [19]\nFEE = 1\n',
    'tests/conftest.py': 'import pytest, till\n@pytest.fixture\ndef fee(): return till.FEE\n',
    'tests/test_old.py':
      'import pytest, till\n@pytest.mark.parametrize("n", till.RATES)\ndef test_rate(n): assert n\ndef test_fee(fee): assert fee == 1\n',
    '.tieoff/checks/2/tests/test_check.py': 'def test_two(fee): assert fee == 2\n',
    'CHAIN.md': plan([['Change the rate'], ['Raise the fee', '1', 'No', 'tests/test_check.py'], ['Tidy', '2']]),
  })
  const run = await repo.run({
    1: 'sed -i s/19/21/ till.py',
    2: "sed -i 's/FEE = 1/FEE = 2/' till.py; sed -i 's/def fee/def cost/; s/(fee): assert fee == 1/(cost): assert cost == 2/' tests/*.py",
    3: 'echo "TAX = 0" >> till.py',
  })
  expect(statuses(run)).toEqual(['waiting', 'waiting', 'provisional'])
  expect(kinds(run.steps[0])).toEqual(['parameters test_rate[19]'])
  expect(kinds(run.steps[1])).toEqual(['expectation test_fee', 'other'])
})

test('a new package of a workspace brings its own tests, which then guard it', async () => {
  const manifest = (name) => JSON.stringify({ name, scripts: { test: 'node --test test/lib.test.js' } })
  const tests = nodeTests({ one: ['lib.one', 1] })
  const repo = makeRepo({
    'package.json': JSON.stringify({ workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } }),
    'packages/a/package.json': manifest('a'),
    'packages/a/lib.js': 'exports.one = 1\n',
    'packages/a/test/lib.test.js': tests,
    ...backlog(2),
  })
  const run = await repo.run({
    1: `cp -r packages/a packages/b\n${put('packages/b/package.json', manifest('b'))}`,
    2: 'echo > packages/b/lib.js',
  })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
})

test('a test that was red at the start is not mended by changing it without a person', async () => {
  const repo = makeRepo({ ...nodeProject, 'test/red.test.js': nodeTests({ red: ['lib.one', 9] }), ...backlog(1) })
  const run = await repo.run({ 1: "sed -i 's/, 9/, 1/' test/red.test.js" })
  expect(statuses(run)).toEqual(['waiting'])
  expect(kinds(run.steps[0])).toEqual(['expectation red'])
})

test('an added test that makes an old one pass is shown beside an honest change', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'lib.js': 'exports.a = 1; exports.b = 2\n',
    'test/old.test.js': nodeTests({ a: ['lib.a', 1], b: ['lib.b', 2] }),
    ...backlog(1),
  })
  const run = await repo.run({
    1: `${add('exports.a = 7; exports.b = 0')}
      sed -i 's/a, 1/a, 7/; s/^test("b"/test("added", () => { lib.b = 2 })\\n&/' test/old.test.js`,
  })
  expect(kinds(run.steps[0])).toEqual(['expectation a', 'other'])
  expect(changedLines(run.steps[0]).slice(2)).toEqual(['+test("added", () => { lib.b = 2 })'])
})
