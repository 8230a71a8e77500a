import { execFileSync } from 'node:child_process'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeFolder, writeFiles } from '../../support/files.js'
import { add, make, makeRepo, nodeProject, nodeTests, plan } from '../../support/repo.js'

/** Keeps one pull request in a file, and logs its arguments. `pr edit` fails as in the gh 2.45 of Ubuntu. */
const gh = `#!${process.execPath}
const fs = require('node:fs')
const [file, args] = [__filename + '.json', process.argv.slice(2)]
fs.appendFileSync(__filename + '.log', JSON.stringify(args) + '\\n')
if (process.env.LOGGED_OUT) { console.error('please run: gh auth login'); process.exit(4) }
const url = 'https://github.invalid/ann/shop/pull/1'
if (args[1] === 'edit') { console.error('GraphQL: Projects (classic) is being deprecated'); process.exit(1) }
if (args[1] === 'list') console.log(fs.existsSync(file) ? '[' + fs.readFileSync(file, 'utf8') + ']' : '[]')
else if (args[0] === 'api') fs.writeFileSync(file, JSON.stringify({ url, ...JSON.parse(fs.readFileSync(0, 'utf8')) }))
else { fs.writeFileSync(file, JSON.stringify({ url, body: fs.readFileSync(0, 'utf8') })); console.log(url) }
`

test('pr pushes the accepted work, keeps one pull request up to date, and loses nobody’s commits or words', async () => {
  const repo = makeRepo(nodeProject)
  const bin = makeFolder()
  symlinkSync(execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim(), join(bin, 'git'))
  const pr = async (args, more = {}) => {
    const { exitCode, stdout } = await repo.start(['pr', '--json', ...args], {
      env: { ...repo.env, PATH: bin, ...more },
    })
    return { ...JSON.parse(stdout), exitCode }
  }
  const remote = (...args) => repo.git('--git-dir', join(repo.top, 'remote.git'), ...args)
  const stored = () => JSON.parse(readFileSync(join(bin, 'gh.json'), 'utf8'))
  const two = nodeTests({ 'two is 2': ['lib.two', 2] })
  repo.write({
    'CHAIN.md': plan([
      ['Export two', '-', 'No', 'test/two.test.js'],
      ['Write notes', '-', 'No', 'Read them'],
    ]),
    'test/two.test.js': two,
    '.tieoff/checks/2/test/later.test.js': '',
  })
  const { branch } = await repo.run({ 1: add('exports.two = 2'), 2: make('notes') })
  expect(await pr([])).toMatchObject({ exitCode: 2, error: expect.stringContaining('no remote origin') })
  repo.git('init', '-q', '--bare', '../remote.git')
  repo.git('remote', 'add', 'origin', join(repo.top, 'remote.git'))
  repo.git('push', '-q', 'origin', 'main')
  expect(await pr([])).toMatchObject({ exitCode: 4, error: expect.stringContaining('gh is not on PATH') })
  writeFiles(bin, { gh })
  expect(await pr([], { LOGGED_OUT: '1' })).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('gh auth login'),
  })
  repo.write({ 'test/two.test.js': `${two}// eased\n` })
  expect(await pr(['--with-tests'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('step 1 have changed'),
  })
  await repo.tieoff('report', '--update-plan')
  expect(repo.read('CHAIN.md')).toMatch(/Export two.*Changed since the run.*\n.*Waiting for a person/)
  repo.write({ 'test/two.test.js': two })
  remote('symbolic-ref', 'HEAD', 'refs/heads/main')
  expect(await pr(['--branch', 'main', '--base', 'next'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('pull requests merge into'),
  })
  expect(remote('branch', '--format=%(refname:short)')).toBe('main')

  expect(await pr(['--with-tests'])).toMatchObject({
    exitCode: 0,
    action: 'created',
    tests: { added: ['test/two.test.js'] },
  })
  expect(JSON.parse(readFileSync(join(bin, 'gh.log'), 'utf8').trim().split('\n').at(-1)).join(' ')).toBe(
    `pr create --head ${branch} --title Work --body-file - --base main`,
  )
  expect(remote('rev-parse', `${branch}^`)).toBe(repo.git('rev-parse', branch))
  expect(remote('show', `${branch}:test/two.test.js`)).toBe(two.trimEnd())
  expect(stored().body).toContain('Waiting for a person')

  writeFiles(bin, { 'gh.json': JSON.stringify({ ...stored(), body: `Mine.\n\n${stored().body}\n\nAlso mine.` }) })
  await repo.tieoff('approve', '2')
  await repo.tieoff('resume')
  expect(await pr(['--with-tests'])).toMatchObject({ exitCode: 0, action: 'updated', branch })
  expect(remote('log', '--format=%s', `main..${branch}`)).toMatch(/^Add the tests.*\n.*Write notes\n.*Export two$/)
  expect(stored().body).toMatch(/^Mine\.\n\n<!-- tieoff -->\n# Work.*Both steps are verified.*Also mine\.$/s)
  expect(stored().body).not.toContain('Waiting')
  expect(Object.keys(stored())).toEqual(['url', 'body'])
  expect(readFileSync(join(bin, 'gh.log'), 'utf8')).toContain(
    '["api","repos/ann/shop/pulls/1","--hostname","github.invalid","--method","PATCH",',
  )

  const accepted = repo.git('rev-parse', branch)
  repo.git('branch', '-f', branch, repo.git('commit-tree', '-p', branch, '-m', 'Mine', `${branch}^{tree}`))
  expect(await pr(['--title', '@new', '--base', 'next'])).toMatchObject({ exitCode: 0, ungraded: 1 })
  expect(stored()).toMatchObject({ title: '@new', base: 'next' })
  expect(stored().body).toContain('1 later commit that no check has seen')
  repo.git('branch', '-f', branch, accepted)

  const theirs = remote('commit-tree', '-p', branch, '-m', 'A review fix', `${branch}^{tree}`)
  remote('update-ref', `refs/heads/${branch}`, theirs)
  expect(await pr([])).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('commits that this run did not push'),
  })
  await repo.tieoff('reject', '2', '--reason', 'No')
  expect(await pr(['--branch', 'other'])).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('just the accepted work'),
  })
  expect(remote('for-each-ref', '--format=%(objectname)', 'refs/heads/tieoff', 'refs/heads/other')).toBe(theirs)
})
