import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { has, make, makeRepo, plan, put, statuses, withoutSandbox } from '../support/repo.js'

test('work that needs an ignored file is not accepted without it, build output is no such file, and gc loses nothing', async () => {
  const repo = makeRepo({
    '.gitignore': 'lib/\ndist/\n',
    'CHAIN.md': plan([['Add a helper'], ['Add another']], 'build: mkdir -p dist; touch dist/b.js'),
  })
  const run = await repo.run({
    '1.1': `${put('cli.js', "require('./lib/a'); require('./dist/b')")} mkdir lib dist; touch lib/a.js dist/b.js`,
    '1.2': 'git add -f lib/a.js',
    '2.1': `${put('more.js', "require('./lib/c')")} echo c > lib/c.js; mkdir node_modules; touch node_modules/x`,
    '2.2': ':',
  })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
  expect(repo.logged('1.2')).toMatch(/1 failure:\s+- lib\/a\.js.*\s+is ignored by the rule `lib\/` in \.gitignore/)
  expect(repo.filesOn(run.branch)).toEqual(['.gitignore', 'CHAIN.md', 'cli.js', 'lib/a.js'])
  expect(run.steps[1].leftOut).toMatchObject([{ path: 'lib/c.js', isStored: true }])

  const { path } = await repo.tieoff('open', '2')
  writeFiles(path, { 'lib/mine.js': 'by hand' })
  await repo.tieoff('gc', '--all')
  const workspace = join(repo.runFolder(), 'workspace/tree/shop')
  const kept = [join(path, 'lib/c.js'), join(path, 'lib/mine.js'), join(workspace, 'lib/c.js')]
  expect(kept.map((file) => readFileSync(file, 'utf8'))).toEqual(['c\n', 'by hand', 'c\n'])
  expect(existsSync(join(workspace, 'node_modules'))).toBe(false)
})

test('a conflict that the agent leaves alone goes to a person, and markers are remembered', async () => {
  const repo = makeRepo({
    gone: 'base\n',
    list: 'base\n',
    'CHAIN.md': plan([
      ['One', '-', 'No', 'Look'],
      ['Two', '-'],
      ['Three', '-', 'No', 'Look'],
    ]),
  })
  const turns = {
    '1.1': 'rm gone; echo a > list',
    '1.4': 'echo ab > list',
    2: 'echo b | tee gone > list',
    3: make('c'),
  }
  const { branch } = await repo.run(turns)
  await repo.tieoff('approve', '1')
  await repo.tieoff('approve', '3')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['failed', 'no-regressions', 'verified'])
  expect(repo.logged('1.2')).toContain('- gone: this step deletes it, and the other side changed it')

  const settled = await repo.tieoff('resume', '--repairs', '3')
  expect(repo.logged('1.4')).toContain('still holds conflict markers')
  expect(settled.steps[0]).toMatchObject({
    status: 'waiting',
    tasks: [expect.stringContaining('conflict in gone'), 'Look'],
  })
  expect(repo.git('show', `${branch}:gone`)).toBe('b')
  await repo.tieoff('approve', '1')
  await repo.tieoff('resume')
  expect(repo.filesOn(branch)).toEqual(['CHAIN.md', 'c', 'list'])
})

test("a pruned branch is rebuilt, without the user's secret files, and the run keeps its weakest seal", async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '-', 'No', '`cat b .env`; Look'],
    ]),
  })
  repo.write({ '.env': 'KEY=dummy\n', '.env.example': 'KEY=\n' })
  const agent = repo.agent({ 1: `${make('a')}; git add -f .env`, 2: make('b') })
  const env = { ...repo.env, ...withoutSandbox(), TIEOFF_NO_SANDBOX: '1' }
  await repo.start(['run', '--agent-cmd', agent], { env })
  expect(repo.git('log', '--all', '--format=%s', '--', '.env')).toBe('')
  for (const ref of repo.git('for-each-ref', '--format=%(refname)', 'refs/heads/tieoff', 'refs/tieoff').split('\n'))
    repo.git('update-ref', '-d', ref)
  repo.git('gc', '-q', '--prune=now')

  await repo.tieoff('approve', '2')
  const run = await repo.tieoff('resume')
  expect(run).toMatchObject({ outcome: 'passed', isolation: 'tamper-evident', secretFiles: ['.env'] })
  expect(repo.subjects(run.branch)).toEqual(['Uncommitted edits from before the tieoff run', 'Make a', 'Make b'])
  expect(repo.filesOn(run.branch)).toEqual(['.env.example', 'CHAIN.md', 'a', 'b'])
  expect(run.steps[0].commit).toBe(repo.git('rev-parse', `${run.branch}~`))
})
