import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readSettledHead } from '../../../src/store/git/head.js'
import { moveHead } from '../../../src/store/git/move-head.js'
import { makeRepo } from '../../support/repo.js'

const lines = (first, middle, last) => `${first}\n\n\n${middle}\n\n\n${last}\n`

/** A repository on `main`, and a move to a commit that changes `file`, renames `old` and adds `new/file` and `same`. */
async function makeMove() {
  const repo = makeRepo({ file: lines('a', 'b', 'c'), old: lines(1, 2, 3), other: 'other\n' })
  repo.git('switch', '-qc', 'work')
  repo.write({ file: lines('work', 'b', 'c'), 'new/file': 'new\n', same: 'same\n' })
  repo.git('mv', 'old', 'renamed')
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Work')
  repo.git('switch', '-q', 'main')
  const [head, commit] = [await readSettledHead(repo.root), repo.git('rev-parse', 'work')]
  return { repo, head, commit, move: () => moveHead(repo.root, head, commit, 'test') }
}

test('staged, unstaged and untracked changes stay what they are, even in files that the move changes', async () => {
  const { repo, commit, move } = await makeMove()
  repo.write({ file: lines('a', 'staged', 'c'), other: 'staged\n' })
  repo.git('add', '-A')
  repo.write({ file: lines('a', 'staged', 'mine'), old: lines(1, 2, 4), same: 'same\n', notes: 'mine\n' })
  expect(await move()).toEqual([])
  expect(repo.git('rev-parse', 'main')).toBe(commit)
  expect(repo.git('status', '--porcelain')).toBe('MM file\nM  other\n M renamed\n?? notes')
  expect(repo.read('file')).toBe(lines('work', 'staged', 'mine'))
  expect(`${repo.git('show', ':file')}\n`).toBe(lines('work', 'staged', 'c'))
  expect(repo.read('renamed')).toBe(lines(1, 2, 4))
})

test.for(['--skip-worktree', '--assume-unchanged'])('an edit that %s hides stays hidden', async (flag) => {
  const { repo, move } = await makeMove()
  repo.git('update-index', flag, 'file')
  repo.write({ file: lines('a', 'b', 'private') })
  expect(await move()).toEqual([])
  expect(repo.git('status', '--porcelain')).toBe('')
  expect(repo.read('file')).toBe(lines('work', 'b', 'private'))
})

test('nothing changes where a file of the user is in the way, even an ignored one', async () => {
  const { repo, head, move } = await makeMove()
  repo.write({ '.git/info/exclude': 'same\nnew\n', file: lines('mine', 'b', 'c'), same: 'mine\n' })
  expect(await move()).toEqual(['file', 'same'])
  repo.write({ new: 'mine\n' })
  expect(await move()).toEqual(['new'])
  expect(repo.git('rev-parse', 'main')).toBe(head.commit)
  expect(repo.git('status', '--porcelain')).toBe(' M file')
  expect(repo.read('same')).toBe('mine\n')
})

test('nothing changes if the branch is locked, HEAD has moved or a merge is under way', async () => {
  const { repo, move } = await makeMove()
  repo.write({ '.git/refs/heads/main.lock': '', file: lines('a', 'b', 'mine') })
  await expect(move()).rejects.toThrow('update-ref')
  expect(repo.git('status', '--porcelain')).toBe(' M file')
  expect(repo.read('file')).toBe(lines('a', 'b', 'mine'))
  repo.git('switch', '-q', '--detach')
  await expect(move()).rejects.toThrow('HEAD has moved')
  repo.git('merge', '-q', '--no-ff', '--no-commit', '--autostash', 'work')
  await expect(move()).rejects.toThrow('git merge --abort')
  expect(existsSync(join(repo.root, '.git/index.lock'))).toBe(false)
})
