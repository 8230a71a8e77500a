import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { overlayFiles } from '../../../src/store/git/files.js'
import { git } from '../../../src/store/git/git.js'
import { encodeIndex } from '../../../src/store/git/index-file.js'
import { countChangedLines } from '../../../src/store/git/line-counts.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'

const name = fc.constantFrom('a', 'a.b', 'a-', 'a0', 'B', 'é', '😀', '\uffee', 'x y', 'q"\n')
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'))

test('a tree that is written without git has the id that git gives it, and so has its index', async () => {
  const store = new Store(makeFolder())
  const entries = [await store.add('one'), await store.add('two', '100755'), await store.add('a', '120000')]
  const pairs = fc.array(fc.tuple(path, fc.constantFrom(...entries)), { maxLength: 12 })
  const property = fc.asyncProperty(pairs, async (given) => {
    const files = given.reduce((all, pair) => overlayFiles(all, new Map([pair])), new Map())
    const byGit = await store.withIndex(files, (env) => git(['write-tree'], store.options({ env })))
    expect(await store.write(files)).toBe(byGit)
    const env = { GIT_INDEX_FILE: join(store.folder, 'index') }
    writeFileSync(env.GIT_INDEX_FILE, encodeIndex(files))
    expect(await git(['write-tree'], store.options({ env }))).toBe(byGit)
  })
  await fc.assert(property, { seed: 1, numRuns: 25 })
  await git(['fsck', '--strict'], store.options())
})

test.each([1, 150])('%i files keep their bytes and modes, and replace a link in their way', async (amount) => {
  const store = new Store(makeFolder())
  const plain = Array.from({ length: amount }, (_, index) => [`in/${index}.txt`, `${index}\r\n`])
  const from = makeFolder({ ...Object.fromEntries(plain), run: '' })
  chmodSync(join(from, 'run'), 0o755)
  symlinkSync('in/0.txt', join(from, 'link'))
  const files = await store.capture(from, ['run', 'link', ...plain.map(([each]) => each)])

  const [to, outside] = [makeFolder(), makeFolder({ '0.txt': 'mine', run: 'mine' })]
  symlinkSync(outside, join(to, 'in'))
  symlinkSync(join(outside, 'run'), join(to, 'run'))
  await store.extract(files, to)
  expect(readFileSync(join(to, 'link'), 'utf8')).toBe('0\r\n')
  expect(lstatSync(join(to, 'run')).mode & 0o100).toBe(0o100)
  expect(readFileSync(join(outside, '0.txt'), 'utf8')).toBe('mine')
  expect(readFileSync(join(outside, 'run'), 'utf8')).toBe('mine')
})

test('every object of a tree has been synced to the disk by the time that its id is given', async () => {
  const store = new Store(makeFolder())
  const handle = await open(store.folder)
  const fileHandle = Object.getPrototypeOf(handle)
  await handle.close()
  const synced = []
  const sync = vi.spyOn(fileHandle, 'sync').mockImplementation(async function () {
    synced.push((await this.stat()).ino)
  })
  onTestFinished(() => sync.mockRestore())

  const tree = await store.write(await store.capture(makeFolder({ 'in/a': 'text' }), ['in/a']))
  const inner = await git(['ls-tree', '-r', '-t', '--format=%(objectname)', tree], store.options())
  for (const id of [tree, ...inner.split('\n')]) {
    const folder = join(store.folder, 'objects', id.slice(0, 2))
    expect(synced).toContain(statSync(join(folder, id.slice(2))).ino)
    expect(synced).toContain(statSync(folder).ino)
  }
})

test('changed lines are counted without those of binary and moved files', async () => {
  const store = new Store(makeFolder())
  const treeOf = async (files) => {
    const entries = new Map()
    for (const [path, text] of Object.entries(files)) entries.set(path, await store.add(text))
    return store.write(entries)
  }
  const base = await treeOf({ a: '1\n2\n', old: 'moved\n' })
  const tree = await treeOf({ a: '1\n3\n4\n', new: 'moved\n', image: '\0\n' })
  expect(await countChangedLines(store, base, tree)).toEqual({ additions: 2, deletions: 1 })
})
