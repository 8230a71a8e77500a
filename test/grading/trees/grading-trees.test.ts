import { expect, test } from 'vitest'
import { composeTrees, sealedFilesInForce } from '../../../src/grading/trees/grading-trees.js'
import { Store } from '../../../src/store/git/store.js'
import { TestSurface } from '../../../src/test-environment/test-surface.js'
import { makeFolder } from '../../support/files.js'

const step = (id, paths, more = {}) => ({
  id,
  checks: [{ kind: 'tests', files: paths }],
  files: paths.map((to) => ({ from: `${id}/${to}`, to })),
  replaces: { steps: [], patterns: [] },
  ...more,
})
const replacing = (replaces) => ({ replaces: { steps: [], patterns: [], ...replaces } })
const sealed = new Map(['1/a', '1/b', '2/a', '2/c'].map((path) => [path, path]))

test.for([
  ["an earlier step's files stay", step('2', ['c']), { a: '1/a', b: '1/b', c: '2/c', held: 'old' }],
  ['a later version takes the place of an earlier', step('2', ['a']), { a: '2/a', b: '1/b', held: 'old' }],
  ["a replaced step's files go", step('2', ['c'], replacing({ steps: ['1'] })), { c: '2/c', held: 'old' }],
  ['so do the paths that Replaces names', step('2', [], replacing({ patterns: ['b', 'held'] })), { a: '1/a' }],
  ['and those that a mined step deleted', step('2', [], { surface: { deleted: ['a'] } }), { b: '1/b', held: 'old' }],
])('sealed files: %s', ([, second, expected]) => {
  const inForce = sealedFilesInForce({ sealed }, [step('1', ['a', 'b']), second], { held: 'old' })
  expect(Object.fromEntries(inForce)).toEqual(expected)
})

test.for([
  ['an edit to the product is graded', { 'app.js': 'new' }, 'app.js', 'new'],
  ['an edit to a test is not', { 'test/old.js': 'new' }, 'test/old.js', 'old'],
  ['nor is a new setting of the runner', { 'runner.config': 'new' }, 'runner.config', undefined],
  ['nor a file in the place of a sealed one', { 'check.js': 'new' }, 'check.js', 'sealed'],
  ['a link inside the tree is kept', { link: '-> app.js' }, 'link', 'app.js'],
  ['a link to a sealed file is dropped', { link: '-> check.js' }, 'link', undefined],
  ['so is one that leaves the tree', { link: '-> ../elsewhere' }, 'link', undefined],
])('%s', async ([, edits, path, expected]) => {
  const store = new Store(makeFolder({}))
  const add = (text) => (text.startsWith('-> ') ? store.add(text.slice(3), '120000') : store.add(text))
  const filesOf = async (texts) =>
    new Map(await Promise.all(Object.entries(texts).map(async ([name, text]) => [name, await add(text)])))
  const start = { 'app.js': 'old', 'test/old.js': 'old' }
  const context = {
    runtime: { store },
    startFiles: await filesOf(start),
    sealed: await filesOf({ '1/check.js': 'sealed' }),
    surface: new TestSurface([{ tests: ['test/**'], settings: ['runner.config'], mixed: [] }], store),
  }
  const snapshot = await filesOf({ ...start, ...edits })
  const trees = await composeTrees(context, { snapshot, frozen: context.startFiles, steps: [step('1', ['check.js'])] })

  const entry = trees.graded.get(path)
  expect(entry && String(await store.read(entry))).toBe(expected)
  expect(trees.forSetup.get('check.js')).not.toBe(trees.sealed.get('check.js'))
})
