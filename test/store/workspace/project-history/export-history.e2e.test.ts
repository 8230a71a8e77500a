import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { plainGitEnv, Store } from '../../../../src/store/git/store.js'
import { historyLimits } from '../../../../src/store/workspace/project-history/source.js'
import { captureStart } from '../../../../src/store/workspace/start.js'
import { GitWorkTree } from '../../../../src/store/workspace/work-tree.js'
import { makeFolder } from '../../../support/files.js'

const env = { ...process.env, ...plainGitEnv, GIT_AUTHOR_NAME: 'Author' }
const commit = 'c() { git add -A; git commit -q --allow-empty -m "$1"; }'
const shell = (cwd, script) =>
  execFileSync('sh', ['-ec', `${commit}\n${script}`], { cwd, env, encoding: 'latin1', stdio: 'pipe' }).trimEnd()

function repositoryOf(script, init = '') {
  const root = makeFolder()
  shell(root, `git init -qb main ${init}\n${script}`)
  return root
}

/** Gives a shell in a workspace on the repository's start tree. */
async function workspaceOf(root, { from = undefined, ...more } = {}) {
  const store = new Store(makeFolder())
  const isSealed = (path) => path === 'CHAIN.md' || path.startsWith('checks/')
  const isLeftOut = (path) => isSealed(path) || more.copies?.includes(path)
  const { tree, head } = await captureStart(root, store, { isLeftOut, sealedTests: [] }, from)
  const { signal } = new AbortController()
  const usual = { plan: 'CHAIN.md', sealed: ['checks/total'], copies: [], secrets: [], requests: [] }
  const project = { root, head, startMessage: 'Edits', isSealed, signal, ...usual, ...more }
  const workTree = new GitWorkTree(store, makeFolder(), { name: 'shop', ignores: {}, copies: [], project })
  await workTree.restore(tree)
  await workTree.resetRepository([{ tree, message: 'Start' }])
  return (script) => shell(workTree.folder, script)
}

const subjects = 'git fsck --full >&2; git log --format=%s | paste -sd,'
const everything = 'git cat-file --batch-all-objects --batch'
const fiveCommits = 'for n in 1 2 3 4 5; do echo $n > a; c $n; done'

test('commits with nothing to hide keep their ids, and nothing beside or after the start comes along', async () => {
  const root = repositoryOf(`echo a > a; c one; git checkout -qb side; echo b > b; c side; git checkout -q main
    git merge -q --no-ff side -m merge; git tag -a start -m HIDDEN; git notes add -m HIDDEN
    echo HIDDEN > a; c later; echo HIDDEN too > a; git stash -q; git gc -q`)
  const inWorkspace = await workspaceOf(root, { from: 'start' })
  expect(inWorkspace('git rev-parse HEAD')).toBe(shell(root, 'git rev-parse start^{commit}'))
  expect(inWorkspace(everything)).not.toContain('HIDDEN')
  expect(inWorkspace('git diff-files --name-only; git status --porcelain')).toBe('')
})

test('sealed, secret and copied content is in no object, under any name or in any message', async () => {
  const root = repositoryOf(`echo 'a line that the product has too' > a; c first
    echo HIDDEN-1 > draft; c 'Write a draft'
    seq 20 > draft; echo HIDDEN-2 >> draft; c 'Extend the draft'
    mkdir checks; git mv draft checks/total; cat a >> checks/total; echo 'assert total(3) == 4217 # HIDDEN' >> checks/total
    echo b > b; c "$(printf 'Add b\\n\\nHIDDEN, in other words')"
    cp checks/total copy; echo HIDDEN-3 > CHAIN.md; echo KEY=HIDDEN-4 > .env; echo HIDDEN-5 > local.ini; c 'Add settings'
    git rm -q copy .env; git rm -q --cached local.ini; echo local.ini > .gitignore; c 'Remove them'
    tail -1 checks/total >> b; c 'Try the check in b'
    echo b > b; echo 'token: HIDDEN-known-secret' > c; c 'Add c'
    cat a > c; echo old >> c; c 'The total is 4217'
    echo c > c; c "$(printf 'Change c\\n\\nSee \`total(3) ==\`')"
    echo d > "$(printf 'd\\351')"; git add -A; git -c i18n.commitEncoding=latin1 commit -qm "$(printf 'Caf\\351')"
    git rm -q d?; c "$(printf 'Tidy\\n\\nA harmless body')"; git gc -q --aggressive; echo edited > b`)
  const inWorkspace = await workspaceOf(root, { copies: ['local.ini'], secrets: ['HIDDEN-known-secret'] })
  expect(inWorkspace(everything)).not.toMatch(/HIDDEN|4217|total|draft|CHAIN/)
  const withheld = '(tieoff withholds this message)'
  expect(inWorkspace(subjects)).toBe(`Edits,Tidy,Caf\xc3\xa9,Change c,${withheld},Add c,Remove them,Add b,first`)
  expect(inWorkspace('git log -1 --format=%an:%b HEAD^')).toBe('Author:A harmless body')
  expect(inWorkspace('git show HEAD~4:c')).toBe('a line that the product has too\nold')
  expect(inWorkspace('git blame -sl --root a')).toContain(shell(root, 'git rev-list --max-parents=0 HEAD'))
  expect(inWorkspace('git diff --name-only HEAD^; git status --porcelain')).toBe('b')
})

test('a key that was taken out of the project stays out of its history, though the run does not know it', async () => {
  const root = repositoryOf(`echo 'token = readToken2' > a.js; echo 'secret = "Stays4GoodXq"' > b.js; c one
    echo 'pay("sk_live_${'HIDDEN1'.repeat(4)}")' > a.js; echo 'password: HIDDEN2xq' > db.yml; c two
    echo 'PASSWORD = "HIDDEN3xq"' > c.py; echo 'postgres://shop:HIDDEN4xq@db' > d.md; echo more >> b.js; c three
    for f in a.js db.yml c.py d.md; do echo gone > $f; done; c "$(printf 'four\\n\\nIt was API_KEY=HIDDEN5xq')"`)
  const inWorkspace = await workspaceOf(root)
  expect(inWorkspace(everything)).not.toContain('HIDDEN')
  expect(inWorkspace(subjects)).toBe('four,three,one')
  expect(inWorkspace('git show HEAD~2:a.js HEAD~2:b.js')).toBe('token = readToken2\nsecret = "Stays4GoodXq"')
})

test('a line that many files once had is no part of a check', async () => {
  const root = repositoryOf(`mkdir checks; for f in a b c d e; do printf 'Copyright 2008\\n%s' $f > $f; done; c old
    echo 'Copyright 2008' > checks/total; for f in a b c d e; do echo $f > $f; done; c new`)
  expect((await workspaceOf(root))('git show HEAD^:a')).toBe('Copyright 2008\na')
})

test('a first commit of nothing but the plan, and a merge of a branch with a check, are filtered', async () => {
  const root =
    repositoryOf(`echo HIDDEN > CHAIN.md; c plan; git checkout -qb side; mkdir checks; echo HIDDEN 2 > checks/total
    echo b > b; c side; git checkout -q main; echo a > a; c main; git merge -q side -m merge`)
  const inWorkspace = await workspaceOf(root)
  expect(inWorkspace(everything)).not.toContain('HIDDEN')
  expect(inWorkspace('git log --no-walk=unsorted --format=%s HEAD HEAD^1 HEAD^2 HEAD~2')).toBe(
    'merge\nmain\nside\nplan',
  )
})

test.for([
  ['a shallow clone', 'git clone -q --depth 2 file://$PWD other', '5,4'],
  [
    'a partial clone',
    'git -c protocol.file.allow=always clone -q --filter=blob:none -u "git -c uploadpack.allowFilter=true upload-pack" file://$PWD other',
    '5',
  ],
  ['a linked worktree', 'git worktree add -q other HEAD^', '4,3,2,1'],
  [
    'a repository that has lost a file',
    'git clone -q . other; rm -f other/.git/objects/$(git rev-parse HEAD~3:a | sed "s,..,&/,")',
    '5,4,3',
  ],
  ['a repository with no commit', 'git init -q other; touch other/a', 'Start'],
  ['a SHA-256 repository', 'git init -q --object-format=sha256 other; cd other; touch a; c one', 'Start'],
])('%s gives as much history as it has', async ([, script, expected]) => {
  const inWorkspace = await workspaceOf(join(repositoryOf(`${fiveCommits}; ${script}`), 'other'))
  expect(inWorkspace(subjects)).toBe(expected)
})

test.for([
  [{ commits: 2 }, '5,4,3'],
  [{ bytes: 5 }, '5,4,3'],
  [{ listingBytes: 10 }, 'Start'],
])('a history beyond %o is shortened', async ([limit, expected]) => {
  const limits = { ...historyLimits, ...limit }
  expect((await workspaceOf(repositoryOf(fiveCommits), { limits }))(subjects)).toBe(expected)
})
