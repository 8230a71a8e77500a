import { linkSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Commits } from '../../../src/store/git/commits.js'
import { Store } from '../../../src/store/git/store.js'
import { Checkout } from '../../../src/store/workspace/checkout.js'
import { readStamp } from '../../../src/store/workspace/walk.js'
import { fillFolder, listFolder } from '../../../src/support/paths.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { makeRepo } from '../../support/repo.js'

const filesOf = (store, contents) => store.capture(makeFolder(contents), Object.keys(contents))

test('a later process writes only the files that were touched since, and knows the mark of what it laid', async () => {
  const store = new Store(makeFolder())
  const files = await filesOf(store, { 'a/kept': '1', 'a/b/edited': '2' })
  const first = new Checkout(store, makeFolder())
  await first.reset(files)
  writeFiles(first.folder, { 'node_modules/x/index.js': '' })
  const extras = first.keepExtras(files)
  const changedAt = () => statSync(join(first.folder, 'a/kept'), { bigint: true }).ctimeNs
  const before = changedAt()
  writeFiles(first.folder, { 'a/b/edited': 'other', 'a/planted': '' })

  const second = new Checkout(store, first.folder, extras, JSON.parse(JSON.stringify(first.written)))
  expect(await second.reset(files)).toBe(true)
  expect(changedAt()).toBe(before)
  expect(readFileSync(join(first.folder, 'a/b/edited'), 'utf8')).toBe('2')
  expect(second.stampsAtReset).toEqual(second.readStamps())
  expect([...second.stampsAtReset.keys()].sort()).toEqual(['a', 'a/b', 'a/b/edited', 'a/kept', 'node_modules'])
})

test('emptying a folder follows no link in the place of a subfolder, and leaves no odd name', () => {
  const [folder, outside] = [makeFolder({ 'refs/heads/old': '', 'refs/tags/v1': '' }), makeFolder({ mine: '' })]
  symlinkSync(outside, join(folder, 'hooks'))
  mkdirSync(join(folder, 'info'))
  writeFileSync(Buffer.concat([Buffer.from(`${folder}/info/`), Buffer.from([0xff])]), '')
  fillFolder(folder, { hooks: {}, info: {}, refs: { heads: {} } })
  const held = ['hooks', 'info', 'refs', 'refs/heads'].map((name) => listFolder(join(folder, name)))
  expect(held).toEqual([[], [], ['heads'], []])
  expect(listFolder(outside)).toEqual(['mine'])
})

test('filling a folder writes through no link, and leaves alone only a plain file that is right', () => {
  const [folder, outside] = [
    makeFolder({ same: 'a', edited: 'b', 'folder/x': '' }),
    makeFolder({ soft: 'a', hard: 'a' }),
  ]
  symlinkSync(join(outside, 'soft'), join(folder, 'soft'))
  linkSync(join(outside, 'hard'), join(folder, 'hard'))
  const before = readStamp(join(folder, 'same'))
  const names = ['edited', 'folder', 'hard', 'same', 'soft']
  fillFolder(folder, Object.fromEntries(names.map((name) => [name, 'a'])))
  writeFiles(outside, { soft: 'changed', hard: 'changed' })
  expect(names.map((name) => readFileSync(join(folder, name), 'utf8')).join('')).toBe('aaaaa')
  expect(readStamp(join(folder, 'same'))).toBe(before)
})

test('a reset after a look ahead undoes what a plain one does, and the next looks again', async () => {
  const store = new Store(makeFolder())
  const first = await filesOf(store, { 'a/edited': '1', 'old/file': '2', 'older/file': '3' })
  const second = await filesOf(store, { 'a/edited': '1', old: 'now a file', 'older/file': '3' })
  const checkout = new Checkout(store, makeFolder())
  await checkout.reset(first)
  writeFiles(checkout.folder, { 'old/node_modules/x': '' })
  checkout.keepExtras(first)
  writeFiles(checkout.folder, { 'a/edited': 'other', 'a/planted/deep': '' })
  checkout.prescan()
  // The extra is lost with its folder.
  expect(await checkout.reset(second)).toBe(false)
  expect([...checkout.readStamps().keys()].sort()).toEqual(['a', 'a/edited', 'old', 'older', 'older/file'])
  expect(checkout.stampsAtReset).toEqual(checkout.readStamps())
  expect(readFileSync(join(checkout.folder, 'a/edited'), 'utf8')).toBe('1')
  writeFiles(checkout.folder, { 'a/edited': 'again' })
  await checkout.reset(second)
  expect(readFileSync(join(checkout.folder, 'a/edited'), 'utf8')).toBe('1')
})

test('a commit holds each file as `git add` would store it', async () => {
  const repo = makeRepo({ '.gitattributes': '*.txt text\n*.up filter=up\n*.id ident\n', gone: '' })
  repo.git('config', 'filter.up.clean', 'tr a-z A-Z')
  const contents = {
    'dos.txt': 'a\r\n',
    'dos.bin': 'a\r\n',
    'a.up': 'a\n',
    'a.id': '$Id: 1 $\n',
    'gone/"é': 'done',
    none: '',
  }
  const store = new Store(makeFolder())
  const [from, to] = [await filesOf(store, { gone: '' }), await filesOf(store, contents)]
  const change = { from: await store.write(from), to: await store.write(to), message: 'All', date: '2020-01-01' }
  const commit = await new Commits(repo.root, store).commit({ parent: repo.git('rev-parse', 'HEAD'), ...change })
  repo.git('rm', '-q', 'gone')
  repo.write(contents)
  repo.git('add', '-A')
  expect(repo.git('rev-parse', `${commit}^{tree}`)).toBe(repo.git('write-tree'))
})
