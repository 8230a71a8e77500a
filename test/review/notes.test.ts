import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { putNote, readNotes, unsentComments } from '../../src/review/notes/index.js'
import { removePath } from '../../src/support/index.js'

function openFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tieoff-notes-'))
  onTestFinished(() => removePath(folder))
  const place = { step: '1', tree: 't', path: 'a.js', side: 'new', line: 3, quote: 'let a', writer: 'one', was: '' }
  return { folder, comment: (id, fields) => putNote(folder, `comments/${id}`, { ...place, ...fields }) }
}

test('the agent gets each comment on the work once, with its place and its line', () => {
  const { folder, comment } = openFolder()
  comment('a', { text: 'Name it.' })
  comment('b', { text: 'Keep this.', side: 'old', line: 1, quote: 'check()' })
  comment('c', { text: 'On earlier work.', tree: 'earlier' })
  const unsent = unsentComments(folder, '1', 't')
  expect(unsent.text).toBe(
    'Comments on lines of your change:\n\na.js:1 (as it was before your change)\n> check()\nKeep this.\n\na.js:3\n> let a\nName it.',
  )
  comment('a', { text: 'Name it well.' })
  unsent.markSent()
  expect(unsentComments(folder, '1', 't')).toMatchObject({ count: 1, text: expect.stringContaining('well') })
  expect(Object.keys(readNotes(folder).comments)).toHaveLength(3)
  expect(comment('b', { text: '' })).toBe(409)
})

test('a tab cannot write over or delete words that it has not seen', () => {
  const { folder, comment } = openFolder()
  comment('a', { text: 'first' })
  expect(comment('a', { text: 'second', writer: 'two', was: 'first' })).toBe(204)
  expect(comment('a', { text: 'first, longer', was: 'first' })).toBe(409)
  expect(comment('a', { text: '', was: 'first' })).toBe(409)
  expect(comment('a', { text: '', was: 'second' })).toBe(204)
  expect(readNotes(folder).comments).toEqual({})
})

test('a note’s id is never a path, and a note of the wrong shape is refused', () => {
  const { folder } = openFolder()
  expect(putNote(folder, `drafts/${encodeURIComponent('../a b+c')}`, 'words')).toBe(204)
  expect(putNote(folder, 'viewed/f', true)).toBe(204)
  for (const path of ['viewed/f', 'comments/a', 'drafts/a', 'other/a']) expect(putNote(folder, path, {})).toBe(400)
  expect(readNotes(folder)).toEqual({ comments: {}, viewed: { f: true }, drafts: { '../a b+c': 'words' } })
})
