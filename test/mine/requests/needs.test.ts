import { expect, test } from 'vitest'
import { SourceIndex } from '../../../src/mine/code/source-index.js'
import { findNeeds, isTold } from '../../../src/mine/requests/needs.js'

/** The needs of a test file, where each file's text stands for its entry in the tree. */
async function needsOf(old, now, [file, text]) {
  const sourceIndex = new SourceIndex({ text: async (files, path) => files.get(path) ?? '' })
  const [before, after] = [old, now].map((files) => new Map(Object.entries(files)))
  const needs = await findNeeds({ sourceIndex, paths: { isSource: () => true } }, before, after)
  const excerpt = await sourceIndex.readOutsideTests(new Map([[file, text]]), file, [])
  return needs.filter((need) => need.isUsedBy(excerpt))
}

test('a new function needs its signature, its place and its export, which its name alone does not give', async () => {
  const needs = await needsOf(
    { 'pkg/__init__.py': '', 'pkg/text.py': '' },
    { 'pkg/__init__.py': 'from .text import cut\n', 'pkg/text.py': 'def cut(s, width):\n    return f"Total: {s}"\n' },
    ['t.py', 'from pkg import cut\nassert cut(5, width=1) == "Total: 5"\n'],
  )
  const lines = ['`def cut(s, width)` in pkg/text.py', '`Total: {s}`', '`cut` must be importable from pkg/__init__.py']
  expect(needs.map(({ line }) => line)).toEqual(expect.arrayContaining(lines))
  expect(needs.filter((need) => isTold(need, 'Add `cut`.'))).toEqual([])
  expect(needs.filter((need) => !isTold(need, lines.join('\n')))).toEqual([])
})

test('an option that is only read is needed, and a pattern is never given away', async () => {
  const needs = await needsOf(
    { 'a.js': 'function parse(s, o) {\n  return s\n}\n' },
    { 'a.js': 'function parse(s, o) {\n  return o.decodePlus && /^(blob:|javascript:)/.test(s)\n}\n' },
    ['t.js', "parse('javascript:', { decodePlus: true })"],
  )
  expect(needs.map(({ line }) => line)).toEqual(['`decodePlus`, a key or a field in a.js'])
})

test('a module that becomes a package brings no new names', async () => {
  const text = 'class Fault(Exception):\n    pass\n'
  const needs = await needsOf({ 'shop.py': text }, { 'src/shop/__init__.py': text }, ['t.py', 'raise shop.Fault()\n'])
  expect(needs).toEqual([])
})

test('a private class is not asked for, although a new member of it may be', async () => {
  const needs = await needsOf(
    { 'a.py': 'def cached(key):\n    pass\n' },
    { 'a.py': 'def cached(key):\n    return _Box()\n\nclass _Box:\n    key = 1\n    def flush(self):\n        pass\n' },
    ['t.py', 'assert a.cached(1).key\na.cached(1).flush()\n'],
  )
  expect(needs.map(({ line }) => line)).toEqual(['`def flush(self)`, a member of an object from a.py'])
})

test("a Go import is no text, and a private type's method is not public", async () => {
  const goSource = 'package a\n\nimport "strings"\n\nfunc (v *value) Set(s string) {}\n'
  const needs = await needsOf({}, { 'a.go': goSource }, ['a_test.go', 'import "strings"\nfunc TestA() { v.Set("") }\n'])
  expect(needs).toMatchObject([{ line: '`func (v *value) Set(s string)` in a.go', isPublic: false }])
})
