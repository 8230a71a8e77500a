import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { copyInto } from '../../../src/environment/dependencies/copies.js'
import { recordCheckoutLeftOut, snapshotCheckout } from '../../../src/run/hand-edits.js'
import { Commits } from '../../../src/store/git/commits.js'
import { reapply } from '../../../src/store/git/merge.js'
import { Store } from '../../../src/store/git/store.js'
import { findUncommittedWithSecrets, isSecretFile } from '../../../src/store/secrets/secret-files.js'
import { hasOwnHistory } from '../../../src/store/workspace/history.js'
import { captureStart } from '../../../src/store/workspace/start.js'
import { GitWorkTree } from '../../../src/store/workspace/work-tree.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { makeRepo } from '../../support/repo.js'

const shell = (cwd, script) =>
  execFileSync('sh', ['-ec', script], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' },
    encoding: 'utf8',
    stdio: 'pipe',
  })

/** A tree from each path's text, or its mode and text. */
async function treeOf(store, files) {
  const entries = Object.entries(files).map(async ([path, file]) => {
    const [mode, text] = Array.isArray(file) ? file : ['100644', file]
    return [path, await store.add(text, mode)]
  })
  return store.write(new Map(await Promise.all(entries)))
}

async function workspaceOn(files, outer = '') {
  const store = new Store(makeFolder())
  const start = await treeOf(store, files)
  const ignores = { '': `${outer}\n${files['.gitignore'] ?? ''}` }
  const workspace = new GitWorkTree(store, makeFolder(), { name: 'shop', ignores, start, copies: [] })
  const arrange = async (tree) => {
    await workspace.restore(tree)
    await workspace.resetRepository([{ tree: start, message: 'Start' }])
  }
  await arrange(start)
  const after = async (script) => {
    shell(workspace.folder, script)
    return [...(await store.files(await workspace.snapshot())).keys()].sort()
  }
  return { workspace, start, arrange, after }
}

test('a snapshot holds what `git add -A` would add', async () => {
  const { workspace, after } = await workspaceOn({ '.gitignore': 'lib/\nold\n', 'kept.log': '' }, '*.bak\n*.swp')
  writeFiles(workspace.folder, {
    '.gitignore': 'out/\n*.log\n!wanted.bak\n',
    'sub/.gitignore': '!out/\n!keep.log\n/here\n',
    ...Object.fromEntries(
      'lib/a old a.bak wanted.bak a.log out/a out/forced sub/out/a sub/out/a.log sub/keep.log sub/here sub/in/here mine'
        .split(' ')
        .map((path) => [path, '']),
    ),
  })
  const files = await after('echo mine >> .git/info/exclude; git add -f out/forced')
  expect(files).toEqual(shell(workspace.folder, 'git add -A; git ls-files').trimEnd().split('\n'))
  expect(files).toEqual(expect.arrayContaining(['lib/a', 'kept.log', 'out/forced', 'sub/out/a']))
  expect(workspace.excluded.find(({ path }) => path === 'sub/here')?.reason).toBe(
    'is ignored by the rule `/here` in sub/.gitignore',
  )
})

test("a repair can ignore a file of the step's own, and one that was added by force stays", async () => {
  const { workspace, arrange, after } = await workspaceOn({ '.gitignore': 'forced\n' })
  await after('touch notes forced; git add -f forced')
  await arrange(await workspace.snapshot())
  expect(await after('echo notes >> .gitignore')).toEqual(['.gitignore', 'forced'])
})

test("losing a rule exposes neither setup's output, nor a secret, nor the files of work that was set aside", async () => {
  const { workspace, start, arrange, after } = await workspaceOn({ '.gitignore': 'made\n.env\n' })
  await workspace.runAsSetup(async () => shell(workspace.folder, 'touch made'))
  await after('echo failed >> .gitignore; touch failed again .env; echo again >> .gitignore; git add -f .env')
  await arrange(start)
  expect(await after(': > .gitignore; echo mine > again; git add -A')).toEqual(['.gitignore', 'again'])
})

test('a worktree or clone in the workspace is not work, and a folder that `git init` made is', async () => {
  const { after } = await workspaceOn({ a: '' })
  const files = await after('git worktree add -q tree; git clone -q . clone; git init -q new; touch new/b')
  expect(files).toEqual(['a', 'new/b'])
})

test("only a virtualenv's own parts are left out of the folder that it shares", async () => {
  const { workspace, arrange, after } = await workspaceOn({ a: '' })
  const parts = ['pyvenv.cfg', 'bin/python3', 'bin/tool', 'lib/python3.12/site-packages/t-1.dist-info/RECORD']
  const sources = ['job/bin/run.sh', 'job/lib/util.py', 'job/main.py']
  const paths = [...['job', 'venv'].flatMap((top) => parts.map((part) => `${top}/${part}`)), ...sources]
  writeFiles(workspace.folder, Object.fromEntries(paths.map((path) => [path, '../../../bin/tool,,'])))
  expect(await after(':')).toEqual(['a', ...sources])
  expect(workspace.installed).toContain('venv')
  await arrange(await workspace.snapshot())
  expect(await after(':')).toEqual(['a', ...sources])
})

test("a person's stash, branches and commits outlast a new repository, and hooks do not", async () => {
  const { workspace, start } = await workspaceOn({ a: '' })
  const opened = workspace.fork(makeFolder(), { keepsHistory: true })
  const track = () => opened.resetRepository([{ tree: start, message: 'Start' }])
  await opened.restore(start)
  await track()
  expect(hasOwnHistory(opened.folder)).toBe(false)
  const git = 'git -c user.name=a -c user.email=a@b'
  shell(opened.folder, `git branch idea; ${git} commit -qm mine --allow-empty; echo 1 > a; ${git} stash -q; git gc -q`)
  shell(opened.folder, 'touch .git/hooks/pre-commit')
  await track()
  expect(hasOwnHistory(opened.folder)).toBe(true)
  expect(existsSync(join(opened.folder, '.git/hooks/pre-commit'))).toBe(false)
  const shown =
    'git show stash:a; git log --format=%s idea; git log -1 --format=%s --branches=kept-*; git log --format=%s'
  expect(shell(opened.folder, shown)).toBe('1\nStart\nmine\nStart\n')
})

test('uncommitted content with a known secret stays out of the start tree, unless HEAD has the secret', async () => {
  const [repo, store] = [makeRepo({ edited: 'plain', old: 'dummy-old' }), new Store(makeFolder())]
  repo.write({ edited: 'dummy-new', 'try.sh': 'dummy-new', again: 'dummy-old' })
  const withheld = await findUncommittedWithSecrets(repo.root, ['try.sh', 'again'], ['dummy-new', 'dummy-old'])
  const { tree } = await captureStart(repo.root, store, { isLeftOut: () => false, sealedTests: [], withheld })
  const files = await store.files(tree)
  expect([...files.keys()].sort()).toEqual(['again', 'edited', 'old'])
  expect(files.get('edited')).toEqual(await store.add('plain'))
})

test('no nested repository reaches the start tree or a copy', async () => {
  const repo = makeRepo({ 'CHAIN.md': '', '.gitignore': 'local/\n' })
  repo.write({ 'local/settings': '', 'moved/.git': 'gitdir: /nowhere', 'moved/CHAIN.md': '' })
  shell(repo.root, 'git worktree add -q tree; git worktree add -q local/old; git clone -q . local/clone')
  shell(repo.root, 'git clone -q --bare . bare.git; git clone -q . added; git add added')
  const store = new Store(makeFolder())
  const { tree } = await captureStart(repo.root, store, { isLeftOut: () => false, sealedTests: [] })
  expect([...(await store.files(tree)).keys()].sort()).toEqual(['.gitignore', 'CHAIN.md'])
  const folder = makeFolder()
  copyInto({ root: repo.root, copies: ['local', 'tree'], sealed: ['CHAIN.md'] }, folder)
  expect(readdirSync(folder, { recursive: true })).toEqual(['local', 'local/settings'])
})

test("in the user's checkout, only an ignored file that the work newly needs is reported", async () => {
  const [repo, store] = [makeRepo({ '.gitignore': 'lib/\n', 'a.js': "require('./lib/own')" }), new Store(makeFolder())]
  const project = { root: repo.root, plan: {}, isLeftOut: () => false }
  const base = await snapshotCheckout(store, project)
  repo.write({ 'a.js': "require('./lib/own'); require('./lib/b')", 'lib/own.js': '', 'lib/b.js': '', 'lib/c.js': '' })
  expect(
    await recordCheckoutLeftOut(store, project, { base, tree: await snapshotCheckout(store, project) }),
  ).toMatchObject([{ path: 'lib/b.js', neededBy: 'a.js', reason: 'is ignored by the rule `lib/` in .gitignore' }])
})

test.each([
  ['.env', '', true],
  ['api/.env.production', '', true],
  ['config/credentials.json', '', true],
  ['deploy', '-----BEGIN OPENSSH PRIVATE KEY-----\ndummy', true],
  ['.npmrc', '//registry.invalid/:_authToken=dummy', true],
  ['.npmrc', 'save-exact=true', false],
  ['.env.example', '', false],
  ['src/credentials.ts', '', false],
  ['public.pem', '-----BEGIN CERTIFICATE-----\ndummy', false],
  ['.env~', '', true],
  ['.envrc.local', '', true],
  ['terraform.tfstate.backup', '', true],
  ['secrets/db_password.txt', 'sunshine', true],
  ['secrets.yml', 'password: sunshine', true],
  ['secrets.json', '{"stripe":"dummy7Qx93kf"}', true],
  ['token.json', '{"refresh_token":"dummy7Qx93kf"}', true],
  ['terraform.tfvars', 'db_password = "dummy7Qx93kf"', true],
  ['terraform.tfvars', 'region = "eu-west-1"', false],
  ['tokens.json', '{"red":"#ff0000"}', false],
  ['locales/secrets.json', '{"title":"Secrets","password":"Password"}', false],
  ['src/secrets/index.ts', '', false],
])('%s with %j is a secret file: %s', (path, text, isSecret) => {
  expect(isSecretFile(makeFolder({ [path]: text }), path)).toBe(isSecret)
})

test.each([
  ['deleted against changed', { a: '1' }, {}, { a: '2' }, 'a'],
  ['changed against deleted', { a: '1' }, { a: '2' }, {}, 'a'],
  ['binary', { a: '\0' }, { a: '\0b' }, { a: '\0c' }, 'a'],
  ['file against folder', {}, { a: '1' }, { 'a/b': '1' }, 'a/b'],
  ['folder against file', {}, { 'a/b': '1' }, { a: '1' }, 'a'],
  ['two modes', {}, { a: ['100755', '1'] }, { a: '1' }, 'a'],
  ['link against file', { a: '1' }, { a: ['120000', 'b'] }, { a: '2' }, 'a'],
])('a conflict without markers is described: %s', async (_, base, work, tip, path) => {
  const store = new Store(makeFolder())
  const trees = await Promise.all([base, work, tip].map((files) => treeOf(store, files)))
  expect(await reapply(store, ...trees)).toMatchObject({ conflicts: [path], clashes: { [path]: expect.any(String) } })
})

test.each([
  [1, ''],
  [150, 'x\x01'],
])('an object that a crash left torn is written again, among %i files', async (amount, torn) => {
  const paths = Array.from({ length: amount }, (_, index) => `${index}`)
  const [home, folder] = [makeFolder(), makeFolder(Object.fromEntries(paths.map((path) => [path, 'text'])))]
  const entry = await new Store(home).add('text')
  const object = join(home, 'objects', entry.slice(7, 9), entry.slice(9))
  rmSync(object)
  writeFileSync(object, torn)
  const store = new Store(home)
  await store.capture(folder, paths)
  expect(String(await store.read(entry))).toBe('text')
})

test('a commit that git refuses leaves no crash report', async () => {
  const [repo, store] = [makeRepo({ a: '' }), new Store(makeFolder())]
  const tree = await treeOf(store, {})
  const change = { parent: '1'.repeat(40), from: tree, to: tree, message: 'm', date: '2020-01-01' }
  await expect(new Commits(repo.root, store).commit(change)).rejects.toThrow('could not write a commit')
  expect(readdirSync(join(repo.root, '.git')).filter((name) => name.includes('crash'))).toEqual([])
  expect(existsSync(join(repo.root, '.git/refs/tieoff/unwritten'))).toBe(false)
})
