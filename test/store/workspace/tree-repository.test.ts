import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { plainGitEnv, Store } from '../../../src/store/git/store.js'
import { Checkout } from '../../../src/store/workspace/checkout.js'
import { TreeRepository } from '../../../src/store/workspace/tree-repository.js'
import { makeFolder, writeFiles } from '../../support/files.js'

function open() {
  const top = makeFolder({})
  const store = new Store(join(top, 'store'))
  const checkout = new Checkout(store, join(top, 'shop'))
  const repository = new TreeRepository(store, join(top, 'objects'), 'release/v1.2')
  const { folder } = checkout
  const run = (cwd, args) =>
    execFileSync('git', args, { cwd, env: { ...process.env, ...plainGitEnv }, encoding: 'utf8', stdio: 'pipe' }).trim()
  const checkOut = async (texts: Record<string, string>) => {
    const files = new Map()
    for (const [path, text] of Object.entries(texts)) files.set(path, await store.add(text))
    await checkout.reset(files)
    return files
  }
  return { store, folder, repository, checkOut, run, git: (...args) => run(folder, args) }
}

test('git answers in a graded tree as in a clean checkout, and what it writes can be undone', async () => {
  const { folder, repository, checkOut, git } = open()
  const files = await checkOut({ 'a.txt': 'a', 'src/b.txt': 'b' })
  writeFiles(folder, { 'installed/x': '' })
  const restore = await repository.create(folder, files, ['installed'])
  const indexDate = () => statSync(join(folder, '.git/index')).mtimeMs
  const created = indexDate()
  expect(git('diff-index', 'HEAD')).toBe('')
  expect(git('rev-parse', '--show-toplevel')).toBe(folder)
  expect(git('ls-files')).toBe('a.txt\nsrc/b.txt')
  expect(git('describe', '--dirty')).toBe('release/v1.2')
  expect(git('status', '--porcelain')).toBe('')
  expect(git('show', 'HEAD:src/b.txt')).toBe('b')
  git('commit', '--allow-empty', '-m', 'More')
  restore()
  expect(indexDate()).toBe(created)
  expect(git('log', '--format=%s')).toBe('The tree under test')
  writeFiles(folder, { 'a.txt': 'z' })
  expect(git('status', '--porcelain')).toBe('M a.txt')
})

test.each(['loose', 'packed'])('no %s object of an earlier tree can be read, and none by setup', async (kind) => {
  const { store, folder, repository, checkOut, git, run } = open()
  const withSealed = await checkOut({ 'a.txt': 'open', 'check.txt': 'sealed' })
  if (kind === 'packed') {
    run(store.folder, ['tag', 'kept', await store.write(withSealed)])
    run(store.folder, ['repack', '-adq'])
  }
  const everything = () => git('cat-file', '--batch-all-objects', '--batch')
  await repository.create(folder, withSealed, [])
  expect(everything()).toContain('sealed')
  const files = await checkOut({ 'a.txt': 'open' })
  await repository.create(folder, files, [])
  expect(everything()).toContain('open')
  expect(everything()).not.toMatch(/sealed|check\.txt/)
  await repository.createWithoutContents(folder, files, [])
  expect(everything()).not.toContain('open')
  expect(git('describe', '--dirty')).toBe('release/v1.2')
})
