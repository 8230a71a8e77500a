import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, readlinkSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { needs, toolsFolder } from '../support/needs.js'
import { cli, failed, has, make, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

const names = [
  'with space.txt',
  '日本語/ファイル.txt',
  'مرحبا.txt',
  'e\u0301.txt',
  '-rf',
  `it's "so" $HOME*.txt`,
  ':(top)[id].txt',
]
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 12\n`
const check = 'packages/ünï shop/test/[two] проверка.test.js'
const inPackage = (name) =>
  Object.fromEntries(Object.entries(nodeProject).map(([path, text]) => [`packages/${name}/${path}`, text]))

/** A monorepo with every oddity at once, in a folder with an odd name, on a detached HEAD, with no git identity. */
function oddRepository(PATH) {
  const chain = plan(
    [
      ['Add two', '-', 'No', `[its test](<${check}>)`],
      ['Use it all', '1', 'No', '`./new-tool && ./tool && cat link linked/file big.bin vendor/file` → `xyLARGER-x`'],
      ['Tidy', '-', 'No', has('a')],
    ],
    'repairs: 0\nsuite: [{ dir: packages/ünï shop, command: npm test }, { dir: packages/other, command: npm test }]',
  )
  const repo = makeRepo(
    {
      ...inPackage('ünï shop'),
      ...inPackage('other'),
      ...Object.fromEntries(names.map((name) => [`names/${name}`, 'old\n'])),
      [check]: nodeTests({ 'två är 2': ['lib.two', 2] }).replaceAll('\n', '\r\n'),
      'my plans/CHAIN.md': `\ufeff${chain.replaceAll('\n', '\r\n')}`,
      '.gitattributes': '*.bin filter=lfs -text\n*.crlf text eol=crlf\n',
      'notes.crlf': 'one\r\n',
      'raw.txt': 'one\r\n',
      'real/file': 'y',
      target: 'x',
      tool: '#!/bin/sh\n',
      retired: '#!/bin/sh\n',
    },
    { PATH },
  )
  const inner = makeRepo({ file: 'x' })
  repo.git('lfs', 'install', '--local')
  repo.write({ 'big.bin': 'LARGE', 'unfetched.bin': pointer })
  writeFileSync(Buffer.from(`${repo.root}/caf\xe9`, 'latin1'), 'old\n')
  for (const [link, target] of Object.entries({ link: 'target', linked: 'real', dangling: 'nowhere' }))
    symlinkSync(target, join(repo.root, link))
  for (const name of ['vendor', 'unfetched'])
    repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', inner.root, name)
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Add the rest')
  repo.git('submodule', 'deinit', '-q', 'unfetched')
  repo.git('checkout', '-q', '--detach')
  writeFileSync(join(repo.home, '.gitconfig'), '[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n')
  const root = join(repo.top, "Jürgen's 店 (1)")
  renameSync(repo.root, root)
  return { ...repo, root, env: { ...repo.env, TIEOFF_HOME: join(repo.top, 'Application Support/état') } }
}

const turns = {
  1: `echo 'exports.two = 2' >> 'packages/ünï shop/lib.js'; node --version > $LOG/node; id -u > $LOG/user`,
  2: `for file in names/* names/*/*; do [ -d "$file" ] || echo new >> "$file"; done
    printf 'two\\r\\n' | tee -a notes.crlf >> raw.txt; printf R- >> big.bin; cp tool new-tool; chmod -x retired
    rm dangling; ln -s real/file dangling
    mkdir locked; echo kept > locked/file; chmod a-w locked/file locked`,
  3: `${make('a')}; echo 'exports.one = 0' > packages/other/lib.js; rm -f names/*; mkdir shut; touch shut/file; chmod 0 shut a`,
}

test.for([
  // In a user namespace of its own, a process has this user's files and none of root's powers.
  [
    'an ordinary user',
    {
      before: ['bwrap', '--unshare-user', '--uid', '1000', '--gid', '1000', '--dev-bind', '/', '/', '--'],
      seen: { user: /^1000\n/ },
    },
  ],
  ['Node 24', { runtime: `${toolsFolder}/runtimes/bin`, seen: { node: /^v24\./ } }],
])(
  'a repository with every oddity is run, taken and cleaned up by %s',
  async ([, { before = [], runtime, seen }], context) => {
    needs(context, 'git-lfs', 'bubblewrap', ...(runtime ? ['node 24'] : []))
    const repo = oddRepository([runtime, process.env.PATH].filter(Boolean).join(':'))
    const { root, env } = repo
    const tieoff = async (command, ...args) => {
      const [program, ...rest] = [
        ...before,
        runtime ? `${runtime}/node` : process.execPath,
        cli,
        command,
        '--json',
        ...args,
      ]
      const { stdout, stderr, exitCode } = await execa(program, rest, {
        cwd: join(root, 'my plans'),
        env,
        extendEnv: false,
        reject: false,
      })
      return { ...JSON.parse(stdout), stderr, exitCode }
    }
    const shell = (script) => execFileSync('sh', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' })
    const run = await tieoff('run', '--agent-cmd', repo.agent(turns))
    expect(run.error, run.stderr).toBe(null)
    expect(run.isolation, run.stderr).toBe('enforced')
    expect(statuses(run), run.stderr).toEqual(['verified', 'verified', 'failed'])
    for (const [name, pattern] of Object.entries(seen)) expect(repo.logged(name)).toMatch(pattern)
    expect(run.steps[0].proof).toEqual([`${check} > två är 2`])
    expect(failed(run.steps[2])).toEqual(['suite: packages/other/test/old.test.js > one is 1'])
    expect(shell('git status --porcelain')).toBe('')

    const changed = shell(`git diff -z --name-only HEAD ${run.branch}`).split('\0').filter(Boolean)
    const expected = [
      'packages/ünï shop/lib.js',
      'notes.crlf',
      'raw.txt',
      'big.bin',
      'new-tool',
      'retired',
      'dangling',
      'locked/file',
    ]
    expect(changed.sort()).toEqual([...expected, ...names.map((name) => `names/${name}`)].sort())
    expect(shell(`git cat-file blob ${run.branch}:big.bin`)).toMatch(/^version .*git-lfs.*size 7\n$/s)
    expect(shell(`git cat-file blob ${run.branch}:notes.crlf`)).toBe('one\ntwo\n')
    shell([...run.take, 'test -x new-tool; test ! -x retired'].join('\n'))
    const read = (path) => readFileSync(join(root, path), 'utf8')
    expect(read('big.bin')).toBe('LARGER-')
    expect(read('unfetched.bin')).toBe(pointer)
    expect(read('notes.crlf')).toBe('one\r\ntwo\r\n')
    expect(read('raw.txt')).toBe('one\r\ntwo\r\n')
    expect(new Set(names.map((name) => read(`names/${name}`)))).toEqual(new Set(['old\nnew\n']))
    expect(readlinkSync(join(root, 'dangling'))).toBe('real/file')
    expect(shell('git status --porcelain')).toBe('')
    expect(await tieoff('gc')).toMatchObject({ exitCode: 0 })
  },
)

const oneStep = plan([['Make a', '-', 'No', '`./tool && cat a` → `a`']], 'repairs: 0')

test('a sparse, linked worktree of a shallow SHA-256 clone, where git ignores modes and converts line ends', async () => {
  const repo = makeRepo({
    'CHAIN.md': oneStep,
    tool: '#!/bin/sh\n',
    'far/away': 'x\n',
    '.gitattributes': 'tool -text\n',
    'near/by': 'x\n',
  })
  rmSync(join(repo.root, '.git'), { recursive: true })
  const cwd = join(makeFolder(), 'linked')
  const shell = (script) =>
    execFileSync('sh', ['-ec', script], { cwd: repo.root, env: repo.env, encoding: 'utf8', stdio: 'pipe' })
  shell(`git init -q --object-format=sha256; git add -A; git commit -qm One; git commit -q --allow-empty -m Two
    git clone -q --depth 1 -c core.autocrlf=true "file://$PWD" ../clone; cd ../clone; git config core.fileMode false
    git worktree add -q ${cwd}; cd ${cwd}; git sparse-checkout set near; chmod +x near/by`)
  const agent = repo.agent({ 1: `${make('a')}; printf 'y\\r\\n' >> near/by` })
  const { stdout, stderr } = await repo.start(['run', '--json', '--agent-cmd', agent], { cwd })
  const run = JSON.parse(stdout)
  expect(statuses(run), stderr).toEqual(['verified'])
  expect(run.uncommitted, stderr).toEqual([])
  expect(shell(`cd ${cwd}; git diff --numstat --summary HEAD ${run.branch}`)).toBe(
    '1\t0\ta\n1\t0\tnear/by\n create mode 100644 a\n',
  )
  expect(existsSync(join(cwd, 'far'))).toBe(false)
})

test('--from brings the files of a submodule', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', '`cat a vendor/file` → `ax`']], 'repairs: 0') })
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', makeRepo({ file: 'x' }).root, 'vendor')
  repo.git('commit', '-qm', 'Add a submodule')
  repo.write({ 'vendor/file': 'edited' })
  expect(statuses(await repo.run({ 1: 'printf a > a' }, '--from', 'HEAD'))).toEqual(['verified'])
})
