import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { add, has, make, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

const oneStep = { 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) }

/** The index's bytes, HEAD, and every file of the checkout. */
const picture = ({ root }) =>
  execFileSync(
    'sh',
    [
      '-c',
      'cat .git/HEAD .git/refs/heads/main; cksum .git/index .git/config; find . -name .git -prune -o -type f -exec cksum {} + | sort',
    ],
    { cwd: root },
  ).toString()

const shell = (repo, commands) =>
  execFileSync('sh', ['-ec', commands.join('\n')], { cwd: repo.root, env: repo.env, stdio: 'pipe' })

test('a clean checkout is untouched, and the printed command takes the work', async () => {
  const repo = makeRepo(oneStep)
  const before = picture(repo)
  const run = await repo.run({ 1: `${make('a')}; pwd > $LOG/cwd` })
  expect(picture(repo)).toBe(before)
  expect(repo.logged('cwd')).not.toContain(repo.root)
  shell(repo, run.take)
  expect(repo.read('a')).toBe('a\n')
})

test('a dirty checkout is the start tree, stays untouched, and can take the work', async () => {
  const repo = makeRepo({ edited: 'old\n', staged: 'old\n', gone: 'old\n', later: 'old\n' })
  repo.write({ ...oneStep, edited: 'new\n', staged: 'new\n', 'un tracked/é': 'new\n' })
  repo.git('add', 'staged')
  rmSync(join(repo.root, 'gone'))
  const before = picture(repo)
  const run = await repo.run({
    1: `cat edited staged un*/* > $LOG/seen; ls gone >> $LOG/seen; ${make('a')}; echo agent >> edited; echo agent >> un\\ tracked/é`,
  })
  expect(picture(repo)).toBe(before)
  expect(repo.logged('seen')).toBe('new\nnew\nnew\n')
  expect(repo.subjects(run.branch)).toEqual(['Uncommitted edits from before the tieoff run', 'Make a'])

  repo.write({ later: 'edited since\n' })
  const refused = await repo.start(['take'])
  expect(refused.stdout).toMatch(/builds on edits that were uncommitted.*\n {2}edited\n {2}un tracked\/é\nCommit those/)
  expect(refused.exitCode).toBe(1)
  repo.git('add', 'edited', 'un tracked')
  repo.git('commit', '-qm', 'My edits', 'edited', 'un tracked')
  shell(repo, run.take)
  expect(repo.read('a')).toBe('a\n')
  expect(repo.read('edited')).toBe('new\nagent\n')
  expect(repo.read('un tracked/é')).toBe('new\nagent\n')
  expect(repo.read('later')).toBe('edited since\n')
  expect(repo.git('status', '--porcelain')).toBe(' D gone\n M later\nM  staged\n?? CHAIN.md')
})

test('--from starts from a commit', async () => {
  const repo = makeRepo({ ...oneStep, file: 'first\n' })
  const first = repo.git('rev-parse', 'HEAD')
  repo.write({ file: 'second\n' })
  repo.git('commit', '-qam', 'Second')
  repo.write({ file: 'dirty\n' })
  const run = await repo.run({ 1: `cp file $LOG/seen; ${make('a')}` }, '--from', 'HEAD~')
  expect(repo.logged('seen')).toBe('first\n')
  expect(repo.git('rev-parse', `${run.branch}~`)).toEqual(first)
  expect(await repo.run({}, '--from', 'nowhere')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('no such commit'),
  })
})

test('a repository with no commit and no identity gets a branch', async () => {
  const repo = makeRepo({ ...oneStep, file: 'x\n' })
  for (const path of [join(repo.root, '.git'), join(repo.home, '.gitconfig')]) rmSync(path, { recursive: true })
  repo.git('init', '-q')
  const run = await repo.run({ 1: make('a') })
  expect(repo.filesOn(run.branch)).toEqual(['a', 'file'])
  shell(repo, run.take)
  expect(repo.filesOn('HEAD')).toEqual(['a'])
  expect(repo.read('a')).toBe('a\n')
})

test('copied files reach the agent and the checks, and never the branch', async () => {
  const settings = 'copy: [.env, "config/*.local", config/deep]'
  const repo = makeRepo({
    '.gitignore': '.env\n',
    'config/kept': 'x\n',
    'CHAIN.md': plan([['Make a', '-', 'No', '`cat a .env config/db.local config/deep/x` → `a-env-db-x`']], settings),
  })
  repo.write({ '.env': 'env-', 'config/db.local': 'db-', 'config/deep/x': 'x' })
  const run = await repo.run({
    1: 'cp .env $LOG/seen; printf a- > a; : > .gitignore; echo mine > .env; git add -f .env; git commit -qm env',
  })
  expect(statuses(run)).toEqual(['verified'])
  expect(repo.logged('seen')).toBe('env-')
  expect(repo.git('log', '--all', '--name-only', '--format=')).not.toMatch(/\.env|\.local|deep/)
})

test('snapshots are byte for byte, whatever the agent does to git', async () => {
  const repo = makeRepo({ ...oneStep, '.gitignore': '*.log\n', 'sub/.gitignore': 'out/\n!keep.log\n' })
  const run = await repo.run({
    1: [
      make('a'),
      "echo '* text=auto eol=lf ident filter=x' > .gitattributes; printf 'one\\r\\n$Id: x $\\r\\n' > crlf.txt",
      "echo 'hidden.txt' > .gitignore; touch hidden.txt debug.log sub/keep.log; mkdir sub/out; touch sub/out/x",
      'git init -q nested; touch nested/inner; mkdir -p node_modules/x env; touch node_modules/x/y env/pyvenv.cfg',
      'echo run > tool; chmod +x tool; ln -s a link; mkfifo pipe; touch "new\nline"; rm -rf .git',
    ].join('\n'),
  })
  const listing = repo.git('ls-tree', '-r', '--format=%(objectmode) %(path)', run.branch).split('\n')
  expect(listing.map((line) => line.replace('100644 ', ''))).toEqual([
    '.gitattributes',
    '.gitignore',
    'CHAIN.md',
    'a',
    'crlf.txt',
    'debug.log',
    '120000 link',
    'nested/inner',
    '"new\\nline"',
    'sub/.gitignore',
    'sub/keep.log',
    '100755 tool',
  ])
  expect(execFileSync('git', ['cat-file', 'blob', `${run.branch}:crlf.txt`], { cwd: repo.root }).toString()).toBe(
    'one\r\n$Id: x $\r\n',
  )
})

test("the user's own line-ending rules apply to the branch", async () => {
  const repo = makeRepo({
    ...oneStep,
    '.gitattributes': '*.txt text eol=crlf\n',
    'notes.txt': 'one\r\n',
    'other.txt': 'same\r\n',
  })
  const run = await repo.run({ 1: `${make('a')}; printf 'two\\r\\n' >> notes.txt` })
  expect(repo.git('diff', '--numstat', 'main', run.branch)).toBe('1\t0\ta\n1\t0\tnotes.txt')
})

test("tracked sealed files stay on the branch unchanged, and the agent's file at such a path stays under a ref", async () => {
  const sealed = nodeTests({ 'two is 2': ['lib.two', 2] })
  const repo = makeRepo({
    ...nodeProject,
    'test/two.test.js': sealed,
    'CHAIN.md': plan([['Add two', '-', 'No', 'test/two.test.js']]),
  })
  const run = await repo.run({
    1: `${add('exports.two = 2')}; echo '// mine' > test/two.test.js; sed -i 's/equal/deepEqual/' test/old.test.js`,
  })
  expect(repo.git('show', `${run.branch}:test/two.test.js`)).toBe(sealed.trimEnd())
  expect(repo.git('show', `${run.steps[0].refs[0]}:test/two.test.js`)).toBe('// mine')
  expect((await repo.start(['status'])).stdout).toContain(
    'Existing tests that the agent changed: test/old.test.js (step 1)',
  )
})

test("what setup leaves behind is not the agent's work", async () => {
  const repo = makeRepo({
    lock: 'old\n',
    'CHAIN.md': plan(
      [
        ['Make a', '-', 'No', has('a')],
        ['Idle', '1'],
      ],
      'setup: echo new > lock; mkdir -p made; touch made/by-setup',
    ),
  })
  const run = await repo.run({ 1: `${make('a')}; cp made/by-setup made/by-agent`, 2: ':' })
  expect(statuses(run)).toEqual(['verified', 'waiting'])
  expect(run.steps[1].waitsFor).toBe('confirmation')
  expect(repo.git('diff', '--name-only', 'main', run.branch)).toBe('a\nmade/by-agent')
})

test("nothing of the agent's runs or is followed outside the sandbox", async () => {
  const repo = makeRepo({
    '.gitignore': 'conf/.env\n',
    'CHAIN.md': plan(
      [
        ['Plant', '-', 'No', has('a')],
        ['Make b', '-', 'No', has('b')],
      ],
      'copy: [conf/.env]',
    ),
  })
  repo.write({ 'conf/.env': 'x', '../outside/precious': 'precious' })
  symlinkSync('../outside', join(repo.root, 'own-link'))
  const trap = `touch ${repo.top}/sprung`
  const run = await repo.run({
    1: [
      make('a'),
      `for hook in post-checkout post-commit pre-commit post-index-change reference-transaction; do printf '#!/bin/sh\\n${trap}\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`,
      `printf '[core]\\nfsmonitor = ${trap}\\n[filter "x"]\\nclean = ${trap}\\nsmudge = ${trap}\\n' >> .git/config; echo '* filter=x' > .gitattributes`,
      `rm -r conf; ln -s ${repo.top}/outside conf; ln -s ${repo.top}/outside/precious leak`,
    ].join('\n'),
    2: `${make('b')}; git status; rm -rf .git; ln -s ${repo.top}/outside .git`,
  })
  expect(statuses(run)).toEqual(['verified', 'verified'])
  expect(repo.git('show', `${run.branch}:leak`)).toBe(`${repo.top}/outside/precious`)
  expect(['sprung', 'outside/.env', 'outside/HEAD'].filter((path) => existsSync(join(repo.top, path)))).toEqual([])
  expect(readFileSync(join(repo.top, 'outside/precious'), 'utf8')).toBe('precious')
})

test('a change inside a submodule fails, since the branch could not hold it', async () => {
  const inner = makeRepo({ file: 'x\n' })
  const repo = makeRepo({
    'CHAIN.md': plan(
      [
        ['Make a', '-', 'No', '`cat a sub/file`'],
        ['Edit it', '-'],
      ],
      'repairs: 0',
    ),
  })
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', inner.root, 'sub')
  repo.git('commit', '-qm', 'Add a submodule')
  const run = await repo.run({ 1: make('a'), 2: 'echo y > sub/file' })
  expect(statuses(run)).toEqual(['verified', 'failed'])
  expect(repo.git('diff', '--name-only', 'main', run.branch)).toBe('a')
})

test('a local edit that git is told to overlook is neither graded nor committed', async () => {
  const repo = makeRepo({
    settings: 'shared',
    'CHAIN.md': plan([['Make a', '-', 'No', '`cat a settings` → `shared`']]),
  })
  repo.git('update-index', '--skip-worktree', 'settings')
  repo.write({ settings: 'local' })
  const run = await repo.run({ 1: 'touch a' })
  expect(statuses(run)).toEqual(['verified'])
  expect(repo.git('show', `${run.branch}:settings`)).toBe('shared')
})
