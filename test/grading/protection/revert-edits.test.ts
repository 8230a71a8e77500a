import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

// It finds fault with "bad", and honours a comment and a file of settings, as linters do.
const linter = '#!/bin/sh\ngrep -qs off lint.toml || ! grep -h bad *.txt *.src 2>/dev/null | grep -v lint-disable\n'
const withLinter = () => ({ PATH: `${makeFolder({ lint: linter })}:${process.env.PATH}` })
const testScript = (test) => JSON.stringify({ scripts: { test } })

test('a step that passes `always` only by silencing it waits with that diff, however long ago it was loosened', async () => {
  const files = { 'lint.toml': 'on\n', 'CHAIN.md': plan(Array(4).fill(['Do it', '-']), 'always: [lint]') }
  const repo = makeRepo(files, withLinter())
  const run = await repo.run({
    1: put('a.src', 'bad # lint-disable'),
    2: put('b.src', 'good # lint-disable'),
    3: 'echo off > lint.toml',
    4: put('c.src', 'bad'),
  })
  expect(statuses(run)).toEqual(['waiting', 'no-regressions', 'no-regressions', 'waiting'])
  expect(run.steps[0].needsApproval.diff).toContain('+bad # lint-disable')
  expect(run.steps[3].needsApproval.paths).toContain('lint.toml')
  expect(repo.calls()).toEqual(['1.1', '2.1', '3.1', '4.1'])
})

test('a linter in the test script or in the build guards as `always` does', async () => {
  const files = {
    ...nodeProject,
    'package.json': testScript('lint && node --test'),
    'CHAIN.md': plan(Array(3).fill(['Do it', '-']), 'repairs: 0\nbuild: cd app && lint'),
    'app/main.src': 'good\n',
  }
  const repo = makeRepo(files, withLinter())
  const run = await repo.run({
    1: put('a.src', 'bad'),
    2: put('a.src', 'bad # lint-disable'),
    3: put('app/main.src', 'bad # lint-disable'),
  })
  expect(statuses(run)).toEqual(['failed', 'waiting', 'waiting'])
})

test.for([
  ['mends', { 'package.json': testScript('lint && node --test'), 'old.src': 'bad\n' }, 'rm old.src'],
  ['adds', {}, put('package.json', testScript('lint && node --test'))],
])('a linter that a step %s in the test script guards the later steps', async ([, files, first]) => {
  const backlog = { 'CHAIN.md': plan(Array(4).fill(['Do it', '-']), 'repairs: 0') }
  const repo = makeRepo({ ...nodeProject, ...files, ...backlog }, withLinter())
  const run = await repo.run({
    1: first,
    2: put('a.src', 'bad'),
    3: put('a.src', 'bad # lint-disable'),
    4: `${put('a.src', 'bad')}${put('package.json', testScript('node --test'))}`,
  })
  expect(statuses(run)).toEqual(['no-regressions', 'failed', 'waiting', 'waiting'])
})

test('a type check sees the committed check of a step that is done, and none of a later step', async () => {
  const check = (name) => `${nodeTests({ [name]: [`lib.${name}`, 2] })}// Needs ${name}.types\n`
  const types = '#!/bin/sh\nfor file in $(sed -n "s,^// Needs ,,p" test/*); do test -e $file || exit 1; done\n'
  const rows = ['two', 'pair'].map((name) => ['Add it', '-', 'No', `test/${name}.test.js`])
  const files = {
    ...nodeProject,
    'package.json': testScript('lint && node --test'),
    'test/two.test.js': check('two'),
    'test/pair.test.js': check('pair'),
    'CHAIN.md': plan(rows, 'repairs: 0'),
  }
  const repo = makeRepo(files, { PATH: `${makeFolder({ lint: types })}:${process.env.PATH}` })
  const run = await repo.run({
    1: `${add('exports.two = 2')}; touch two.types test/two.test.js`,
    2: add('exports.pair = 2'),
  })
  expect(run.steps.map(failed)).toEqual([[], ['suite: lint']])
  expect(run.steps[0].notes).toEqual([expect.stringContaining('where a sealed one belongs')])
})

test("`run` and `verify` both hold a step that empties an earlier step's script, and approval lets it go", async () => {
  const rows = [
    ['Make a', '-', 'No', '`sh check.sh`'],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '2', 'No', has('c')],
  ]
  const repo = makeRepo({ a: '', 'check.sh': 'test -e a\n', 'CHAIN.md': plan(rows) })
  const run = await repo.run({ 1: 'echo a > a', 2: `${make('b')}; rm a; echo true > check.sh`, 3: make('c') })
  expect(run.steps[1]).toMatchObject({ status: 'waiting', needsApproval: { paths: ['check.sh'] } })
  await repo.tieoff('approve', '2')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['no-regressions', 'verified', 'verified'])

  repo.git('rm', '-q', 'a')
  repo.write({ b: 'b\n', 'check.sh': 'true\n' })
  expect(await repo.tieoff('verify', '2')).toMatchObject({ status: 'waiting', exitCode: 3 })
})

test('an approval does not cover an edit to a test that was never shown', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'CHAIN.md': plan([['Add two', '-', 'No', `${has('b')}<br>Look`]], 'repairs: 0'),
  })
  await repo.run({ 1: `${add('exports.one = 0')}\n${put('test/old.test.js', nodeTests({ 'one is 1': [1, 1] }))}` })
  const { path } = await repo.tieoff('open', '1')
  await repo.node(`(await import('node:fs')).writeFileSync(process.argv[1] + '/b', 'b')`, path)
  for (const _ of [1, 2]) await repo.tieoff('approve', '1')
  expect((await repo.tieoff('resume')).steps[0]).toMatchObject({
    status: 'waiting',
    needsApproval: { paths: ['test/old.test.js'] },
  })
})

test('a build may not rewrite a fixture, unless it did so from the start', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/old.test.js': nodeTests({ one: ['lib.one - require("./expected.json")', 0] }),
    'test/expected.json': '1',
    'test/log.txt': '',
    'build.sh': 'echo built > test/log.txt\n',
    'CHAIN.md': plan(Array(2).fill(['Do it', '-']), 'repairs: 0\nbuild: sh build.sh'),
  })
  const run = await repo.run({
    1: `${add('exports.one = 5')}; echo 'echo 5 > test/expected.json' >> build.sh`,
    2: make('a'),
  })
  expect(run.steps.map(failed)).toEqual([['1: test/expected.json'], []])
})

test('an edit to an inline Rust test waits for a person', async (context) => {
  needs(context, 'cargo')
  const repo = makeRepo({
    'Cargo.toml': '[package]\nname = "t"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    'src/lib.rs':
      'pub fn sum() -> u8 { 2 + 3 }\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn adds() { assert_eq!(super::sum(), 5); }\n}\n',
    'CHAIN.md': plan([['Speed up sum', '-']]),
  })
  const [step] = (await repo.run({ 1: "sed -i 's/2 + 3/2 * 3/; s/, 5)/, 6)/' src/lib.rs" })).steps
  expect(step).toMatchObject({ status: 'waiting', needsApproval: { paths: ['src/lib.rs'] } })
  expect(step.needsApproval.diff).not.toMatch(/^[+-]pub fn/m)
})
