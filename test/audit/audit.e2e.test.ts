import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { needs } from '../support/needs.js'
import { add, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../support/repo.js'
import { makeChange } from './corpus.js'

const labelsOf = ({ tests }) => Object.fromEntries(tests.map(({ name, label }) => [name, label]))
const named = ({ tests }, name) => tests.find((each) => each.name === name)

test('failing, flaky and skipped tests, endless and fatal mutants, and losses each end in a clear result', async (context) => {
  needs(context, 'pytest')
  const head = 'import os, pytest\nfrom calc import *\n'
  const repo = makeChange(
    {
      'pytest.ini': '',
      'calc.py': 'def double(n):\n    return n * 2\n',
      'test_old.py': `${head}def test_weak():\n    assert double(2) == 4\ndef test_off():\n    assert double(3) == 6\ndef test_gone():\n    assert double(4) == 8\ndef test_same():\n    assert double(0) == 0\n`,
    },
    {
      'calc.py': `import os\ndef double(n):\n    return n * 2\ndef count(n):\n    i = 0\n    while i != n:\n        i += 1\n    if i < 0:\n        os._exit(3)\n    return i\ndef unused(n):\n    return n - 1\n`,
      'test_old.py': `${head}def test_weak():\n    assert double(2) is not None\n@pytest.mark.skip\ndef test_off():\n    assert double(3) == 6\ndef test_same():\n    assert double(0)==0  # reformatted\n`,
      'test_new.py': `${head}def test_counts():\n    assert count(3) == 3\ndef test_red():\n    assert count(1) == 2\ndef test_flaky():\n    with open("marks", "a") as marks:\n        marks.write("x")\n    assert os.path.getsize("marks") % 2\n`,
      'test_broken.py': 'import absent\ndef test_unloadable():\n    assert absent.x == 1\n',
    },
  )
  const before = repo.git('status', '--porcelain', '--ignored')
  const audit = await repo.tieoff('audit', '--base', 'HEAD')
  expect(audit.exitCode).toBe(0)
  expect(labelsOf(audit)).toEqual({
    test_counts: 'useful',
    test_red: 'unknown',
    test_flaky: 'unknown',
    test_unloadable: 'unknown',
    test_weak: 'trivial',
  })
  expect(named(audit, 'test_red').evidence).toMatch(/fails with nothing mutated.*assert 1 == 2/s)
  expect(named(audit, 'test_flaky').evidence).toMatch(/flaky/)
  expect(named(audit, 'test_unloadable').evidence).toMatch(/does not load.*absent/s)
  expect(named(audit, 'test_weak').evidence).toMatch(/Stays green with: calc.py:3\n- return n \* 2\n\+ return /)
  const outcomesOf = (replacement) => audit.mutants.find((each) => each.replacement === replacement).outcomes
  expect(outcomesOf('-(1)')).toEqual({ 'time-out': ['test_new.py::test_counts'] })
  expect(outcomesOf('i >= 0')).toEqual({ crash: ['test_new.py::test_counts'] })
  expect(outcomesOf('i == n')).toEqual({ assertion: ['test_new.py::test_counts'] })
  expect(audit.losses).toMatchObject([
    { name: 'test_weak', change: 'weakened' },
    { name: 'test_off', change: 'skipped' },
    { name: 'test_gone', change: 'deleted' },
  ])
  expect(audit.unprotected.map(({ line }) => line)).toEqual([9, 12])

  const out = join(repo.top, 'audit.html')
  const again = await repo.tieoff('audit', '--base', 'HEAD', '--fail-under', '50', '--out', out)
  expect(again.exitCode).toBe(1)
  expect(labelsOf(again)).toEqual(labelsOf(audit))
  expect(again.notes.join()).toMatch(/Reused \d+ results/)
  expect(repo.read('../audit.html')).toMatch(/<html.*20% of the tests are useful/s)
  expect(repo.git('status', '--porcelain', '--ignored')).toBe(before)
})

test('tests that a class inherits are audited in each file that runs them', async (context) => {
  needs(context, 'pytest')
  const heir = (name) =>
    `from . import Shared\nfrom calc import ${name}\nclass TestIt(Shared):\n    f = staticmethod(${name})\n`
  const shared = (more) => `class Shared:\n    def test_kept(self):\n        assert self.f(0) == 0\n${more}`
  const repo = makeChange(
    {
      'pytest.ini': '',
      'calc.py': 'def twice(n):\n    return n * 2\ndef square(n):\n    return n * n\n',
      'tests/__init__.py': shared('    def test_weak(self):\n        assert self.f(0) + 1 == 1\n'),
      'tests/test_twice.py': heir('twice'),
      'tests/test_square.py': `${heir('square')}def test_red():\n    assert square(1) == 2\n`,
    },
    {
      'tests/__init__.py': shared(
        `    def test_weak(self):\n        assert self.f(0) is not None\n    def test_two(self):\n        assert self.f(2) == 4\n`,
      ),
    },
  )
  const { tests, losses, notes } = await repo.tieoff('audit', '--base', 'HEAD')
  expect(tests.map(({ file, name, label }) => `${file} ${name} ${label}`)).toEqual([
    'tests/test_square.py TestIt::test_weak trivial',
    'tests/test_square.py TestIt::test_two duplicate',
    'tests/test_twice.py TestIt::test_weak trivial',
    'tests/test_twice.py TestIt::test_two useful',
  ])
  expect(tests[3].evidence).toMatch(/Written in: tests\/__init__.py:6\n/)
  expect(losses.map(({ name, change }) => `${name} ${change}`)).toEqual(Array(2).fill('TestIt::test_weak weakened'))
  expect(notes).toEqual([
    'Existing tests that fail with nothing mutated were not compared: tests/test_square.py::test_red.',
  ])
})

test('other test files run only if they could alter the result', async () => {
  const spec = (name, claim) => `it('${name}', () => require('assert').ok(require('../lib.js').${claim}))\n`
  const repo = makeChange(
    {
      'package.json': '{ "scripts": { "test": "mocha" } }',
      'lib.js': 'exports.a = 1\nexports.b = 1\n',
      'test/old.js': spec('old', 'a > 0') + spec('b', 'b < 2'),
    },
    { 'lib.js': 'exports.a = 2\nexports.b = 1\n', 'test/new.js': spec('new', 'a === 2') },
    ['mocha'],
  )
  const alone = await repo.tieoff('audit', '--base', 'HEAD')
  expect(alone).toMatchObject({
    tests: [{ label: 'useful', reason: expect.stringMatching(/pins/) }],
    notes: [],
    isComplete: true,
  })
  expect(alone.mutants.map(({ outcomes }) => outcomes)).toEqual([{ assertion: ['test/new.js > new'] }])

  repo.write({ 'lib.js': 'exports.a = 2\nexports.b = 1 // which only an old test reads\n' })
  const together = await repo.tieoff('audit', '--base', 'HEAD')
  expect(together.unprotected).toEqual([])
  expect(together.mutants.at(-1).outcomes.assertion).toEqual(['test/old.js > b'])
})

test.for([
  ['jest', 'jest', "require('./lib.js')"],
  ['vitest', 'vitest --globals', "(await import('./lib.js'))"],
])('under %s, a module that a test loads by itself has the mutant', async ([runner, script, lib]) => {
  const exported = runner === 'jest' ? 'exports.' : 'export const '
  const repo = makeChange(
    { 'package.json': JSON.stringify({ scripts: { test: script } }), 'lib.js': '' },
    {
      'lib.js': `${exported}a = 2\n${exported}b = 3\n${exported}unread = 4\n`,
      'lib.test.js': `test('sum', async () => expect(${lib}.a + ${lib}.b).toBe(5))\n`,
    },
    [runner],
  )
  const { mutants } = await repo.tieoff('audit', '--base', 'HEAD')
  expect(mutants.map(({ line, outcomes }) => `${line} ${Object.keys(outcomes)}`)).toEqual([
    '1 assertion',
    '2 assertion',
    '3 passed',
  ])
})

test('under Vitest, files share a process unless one mocks or has snapshots, and tests of types are not run', async () => {
  const spec = (body) => `import { expect, test, vi } from 'vitest'\nimport * as lib from './lib.js'\n${body}\n`
  const repo = makeChange(
    {
      'package.json': '{ "type": "module", "scripts": { "test": "vitest" } }',
      'lib.js': 'export const a = () => 1\nexport const b = () => 2\n',
      'a.test.js': spec("test('same', () => expect(lib.a()).toBe(1))"),
      'b.test.js': spec("test('same', () => expect(lib.b()).toBe(2))"),
      'c.test.js': spec("vi.mock('./lib.js', () => ({ a: () => 1 }))\ntest('mocked', () => expect(lib.a()).toBe(1))"),
      'd.test-d.ts': spec("test('old type', () => {})"),
    },
    {
      'e.test.js': spec("test('both', () => expect(lib.a() + lib.b()).toMatchInlineSnapshot('3'))"),
      'f.test-d.ts': spec("test('new type', () => {})"),
    },
    ['vitest'],
  )
  const audit = await repo.tieoff('audit', '--base', 'HEAD')
  expect(labelsOf(audit)).toEqual({ both: 'duplicate', 'new type': 'unknown' })
  expect(
    named(audit, 'both')
      .coveredBy.map(({ file }) => file)
      .sort(),
  ).toEqual(['a.test.js', 'b.test.js'])
  expect(named(audit, 'new type').reason).toMatch(/checks types/)
  expect(audit.notes).toEqual([])
})

test("a mutant that fails the plan's build is left out, and one that loops or exits loses no other result", async () => {
  const lib = 'exports.up = (n) => {\n  while (n % 5) n++\n  if (n < 0) process.exit(1)\n  return n\n}\n'
  const repo = makeChange(
    {
      'package.json': '{ "scripts": { "test": "mocha" } }',
      'CHAIN.md': plan(
        [['Later', '-', 'No', 'test/absent.test.js']],
        `build: "! grep 'n <= 0' lib.js && cp lib.js built.js"`,
      ),
    },
    {
      'lib.js': lib,
      'test/up.js': "it('rounds up', () => require('assert').strictEqual(require('../built.js').up(3), 5))\n",
    },
    ['mocha'],
  )
  const audit = await repo.tieoff('audit', '--base', 'main')
  expect(labelsOf(audit)).toEqual({ 'rounds up': 'useful' })
  const mutant = (replacement) => audit.mutants.find((each) => each.replacement === replacement)
  expect(audit.mutants.filter(({ status }) => status === 'unviable')).toEqual([mutant('n <= 0')])
  expect(Object.keys(mutant('n >= 0').outcomes)).toEqual(['crash'])
  expect(audit.mutants.filter(({ outcomes }) => outcomes['time-out']).map(({ original }) => original)).toContain('n++')
  expect(audit.notes.join()).toMatch(/Left out 1 mutant/)
})

test('what could not be run or compared is said, and does not pass --fail-under', async () => {
  const start = "const { test } = require('node:test')\n"
  const repo = makeChange(
    {
      'package.json': '{"scripts":{"test":"node --test"}}',
      'old.test.js': `${start}require('./gone.js')\ntest('old', () => {})\n`,
    },
    {
      'old.test.js': start,
      'new.test.js': `${start}for (const row of require('./rows.js')) test(row.name, row.run)\n`,
    },
  )
  const unrelated = repo.git('commit-tree', 'HEAD^{tree}', '-m', 'Apart').trim()
  const { exitCode, tests, notes } = await repo.tieoff('audit', '--base', unrelated, '--fail-under', '50')
  expect(tests).toContainEqual(expect.objectContaining({ name: 'new.test.js', reason: 'Its file does not load.' }))
  expect(notes.join()).toMatch(/no commit in common.*no result on the base: old\.test\.js/)
  expect(exitCode).toBe(1)
})

test('a project with no tests, and bad input', async () => {
  const repo = makeChange({ 'notes.md': 'Mine' }, { 'lib.js': 'exports.f = (n) => n + 1\n' })
  const { stdout, exitCode } = await repo.start(['audit', '--base', 'HEAD', '--fail-under', '90'])
  expect(exitCode).toBe(0)
  expect(stdout).toMatch(
    /No test protects 1 changed line.*No test was added.*has no JavaScript, TypeScript or Python tests/s,
  )
  expect(await repo.tieoff('audit', '--base', 'nowhere')).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(/no such commit/),
  })
  expect(await repo.tieoff('audit', '--base', 'HEAD', '--out', 'notes.md')).toMatchObject({ exitCode: 2 })
  expect(repo.read('notes.md')).toBe('Mine')
})

test('`audit: true` advises on each kept step once, across a stop and a resume', async () => {
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan([['Add two'], ['Add three']], 'audit: true') })
  const tests = nodeTests({ 'two is 2': ['lib.two', 2], hollow: ['1', 1] })
  const agent = repo.agent({
    1: `${add('exports.two = 2')}\n${put('test/two.test.js', tests)}`,
    2: add('exports.three = 3'),
  })
  const events = (type) =>
    repo
      .journal()
      .split('\n')
      .filter((line) => line.includes(`"type":"${type}"`))
  const running = repo.start(['run', '--agent-cmd', agent])
  const hasKept = () => existsSync(join(repo.state, 'projects')) && events('kept').length > 0
  await expect.poll(hasKept, { timeout: 150_000, interval: 20 }).toBe(true)
  running.kill('SIGTERM')
  await running
  expect(events('advised')).toEqual([])

  const run = await repo.tieoff('resume')
  expect(statuses(run)).toEqual(['no-regressions', 'no-regressions'])
  expect(run.steps.map(({ findings }) => findings.map(({ title, label }) => `${title}: ${label}`))).toEqual([
    ['hollow: trivial', 'two is 2: useful'],
    [],
  ])
  await repo.tieoff('resume')
  expect(events('advised')).toHaveLength(2)
})
