import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { add, has, make, makeRepo, nodeProject, nodeTests, plan, put } from '../../support/repo.js'

function commit(repo, files) {
  repo.write(files)
  repo.git('add', ...Object.keys(files))
  repo.git('commit', '-qm', 'Move on')
}

test('work is taken onto a branch that has moved only if the two pass together', async () => {
  const rows = [['Export two', '', '', 'test/new.test.js<br>keeps: `test -e kept`'], ['Make one ten']]
  const repo = makeRepo({ ...nodeProject, kept: '', 'CHAIN.md': plan(rows, 'always: test ! -e lint-error') })
  repo.write({ 'test/new.test.js': nodeTests({ two: ['lib.two', 2] }), 'notes.md': 'Mine.\n' })
  const run = await repo.run({
    1: add('exports.two = 2'),
    2: `${add('exports.one = 10')}; ${put('test/old.test.js', nodeTests({ 'one is 1': ['lib.one', 10] }))}`,
  })
  const refusal = async (files) => {
    commit(repo, files)
    const picture = () => [repo.git('rev-parse', 'HEAD'), repo.git('status', '--porcelain'), repo.read('lib.js')]
    const before = picture()
    const result = await repo.tieoff('take')
    expect(result.exitCode).toBe(1)
    expect(picture()).toEqual(before)
    repo.git('reset', '-q', '--hard', 'HEAD~')
    return result
  }
  expect((await refusal({ 'lib.js': 'exports.one = 1\nexports.six = 6\n' })).conflict).toEqual({
    step: '1',
    paths: ['lib.js'],
  })
  const { failures } = await refusal({ 'test/main.test.js': nodeTests({ 'only one': ['Object.keys(lib).length', 1] }) })
  expect(failures.map(({ test }) => test)).toEqual(['test/main.test.js > only one'])

  // A test, an `always` command and a check are red on the branch by itself.
  repo.git('rm', '-q', 'kept')
  commit(repo, { 'test/red.test.js': nodeTests({ red: ['lib.one', 0] }), 'lint-error': '' })
  const { stdout, exitCode } = await repo.start(['take'])
  expect(stdout).toMatch(/^Took step 1 onto main.*\nThe combined tree was graded/)
  expect(stdout).toContain('not required: test/red.test.js > red, test ! -e lint-error, test -e kept')
  expect(stdout).toContain(`take --run ${run.run} --with-tests`)
  expect(stdout).toContain('step 2: waiting for you')
  expect(exitCode).toBe(0)
  expect(repo.read('lib.js')).toBe('exports.one = 1\nexports.two = 2\n')
  expect(repo.git('status', '--porcelain')).toBe('?? notes.md\n?? test/new.test.js')

  await repo.tieoff('approve', '2')
  expect(await repo.tieoff('take')).toMatchObject({
    outcome: 'up-to-date',
    leftBehind: [{ step: '2', needsOnlyResume: true }],
  })
  await repo.tieoff('resume')
  expect(await repo.tieoff('take', '--with-tests')).toMatchObject({
    steps: [{ id: '2' }],
    tests: { added: ['test/new.test.js'] },
  })
  expect(repo.git('log', '--format=%s').split('\n')).toEqual([
    'Add the tests that the work was checked with',
    'Make one ten',
    'Export two',
    'Move on',
    'Start',
  ])
  expect(repo.git('status', '--porcelain')).toBe('?? notes.md')
})

test('a fast-forward is not graded again, and rejected, redone or reverted work is not taken', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '', '', has('a')], ['Make b']]) })
  const run = await repo.run({ 1: make('a'), 2.1: make('b'), 2.2: 'sleep 1; echo better > b' })
  repo.git('switch', '-q', '--detach')
  expect(await repo.tieoff('take')).toMatchObject({ graded: false, branch: null, commit: run.steps[1].commit })
  await repo.tieoff('reject', '2', '--reason', 'Do better')
  repo.git('switch', '-q', 'main')
  expect(await repo.tieoff('take')).toMatchObject({ commit: run.steps[0].commit, leftBehind: [{ step: '2' }] })
  repo.git('revert', '--no-edit', 'HEAD')
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'up-to-date', reverted: ['1'] })
  await repo.tieoff('resume')
  repo.git('reset', '-q', '--hard', run.steps[1].commit)
  expect((await repo.tieoff('take')).error).toContain('an earlier version of step 2')
})

test('a red branch hides no error of the work, and commits are signed as the user wants', async (context) => {
  needs(context, 'ssh-keygen')
  const repo = makeRepo({
    ...nodeProject,
    'rate.js': 'module.exports = 2\n',
    'test/red.test.js': nodeTests({ ten: ['lib.ten', 10] }),
    banned: 'TODO\n',
    'CHAIN.md': plan([['Mend the red test']], 'always: test ! -e red && ! grep -nf banned lib.js rate.js'),
  })
  await repo.run({ 1: add('exports.ten = 5 * require("./rate") // FIXME') })
  commit(repo, { red: '', 'rate.js': 'module.exports = 3 // TODO\n', banned: 'TODO\nFIXME\n' })
  const { failures } = await repo.tieoff('take')
  expect(failures.map(({ test }) => test)).toEqual(['test/red.test.js > ten', expect.stringContaining('grep')])
  expect(failures[1].message).toMatch(/also says:\nlib.js:2:.*FIXME$/)

  repo.git('reset', '-q', '--hard', 'HEAD~')
  repo.git('commit', '-q', '--allow-empty', '-m', 'Move on')
  const key = join(repo.root, '.git/key')
  for (const setting of ['commit.gpgSign true', 'gpg.format ssh']) repo.git('config', ...setting.split(' '))
  repo.git('config', 'user.signingKey', key)
  expect((await repo.tieoff('take')).error).toContain('Unlock your signing key')
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key])
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'taken', graded: false })
  expect(repo.git('cat-file', 'commit', 'HEAD')).toContain('BEGIN SSH SIGNATURE')
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'up-to-date' })
})
