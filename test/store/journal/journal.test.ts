import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Journal } from '../../../src/store/journal/journal.js'
import { isLocked, tryLock } from '../../../src/store/lock.js'
import { makeFolder } from '../../support/files.js'

const event = (branch) => ({ type: 'branched', branch })
const branches = (path) => new Journal(path).events.map(({ branch }) => branch)

function journalOf(...names) {
  const journal = Journal.create(join(makeFolder(), 'journal.jsonl'))
  for (const [sequence, name] of names.entries()) journal.append(event(name), sequence)
  return journal
}

test('a last line torn at any byte is dropped, and the next event takes its place', () => {
  const { path } = journalOf('a', 'é')
  const bytes = readFileSync(path)
  for (let end = bytes.lastIndexOf('\n', -2) + 1; end < bytes.length; end++) {
    writeFileSync(path, bytes.subarray(0, end))
    new Journal(path).append(event('b'), 1)
    expect(branches(path)).toEqual(['a', 'b'])
  }
})

test('a stale writer is refused', () => {
  const first = journalOf('a')
  const second = new Journal(first.path)
  expect(() => first.append(event('old'), 0)).toThrow('Something else has written')
  first.append(event('b'), 1)
  expect(() => second.append(event('c'), 1)).toThrow('Something else has written')
  expect(branches(first.path)).toEqual(['a', 'b'])
})

test("a fork shares its parent's past, and neither's future", () => {
  const parent = journalOf('a', 'b')
  const fork = Journal.create(join(makeFolder(), 'fork.jsonl'), { path: parent.path, sequence: 1 })
  fork.append(event('c'), 1)
  expect(branches(parent.path)).toEqual(['a', 'b'])
  expect(branches(fork.path)).toEqual(['a', 'c'])
})

test('damage before the last line, a lost line and a newer format are each named', () => {
  const { path } = journalOf('a', 'b')
  const lines = readFileSync(path, 'utf8').split('\n')
  appendFileSync(path, '{"type":"unheard-of"}\n')
  expect(() => new Journal(path)).toThrow(':4 is damaged')
  writeFileSync(path, lines.toSpliced(1, 1).join('\n'))
  expect(() => new Journal(path)).toThrow('event 0 is missing')
  writeFileSync(path, '{"type":"journal","format":2}\n')
  expect(() => new Journal(path)).toThrow('Upgrade tieoff')
})

test('one holder has a lock at a time', () => {
  const folder = makeFolder()
  const lock = tryLock(folder)
  expect(tryLock(folder)).toBe(undefined)
  expect(isLocked(folder)).toBe(true)
  lock.release()
  expect(isLocked(folder)).toBe(false)
})

test("a test's message is masked where the start results and a verdict quote it", () => {
  const journal = Journal.create(join(makeFolder(), 'journal.jsonl'))
  journal.mask = (text) => text.replaceAll('hunter2', '[secret]')
  const survey = { suites: [], passed: {}, failed: {}, skipped: {}, problems: [], held: {}, slowestMs: 0 }
  const lists = { failures: [], proof: [], retired: [], adopted: [], editedTests: [], flaky: [], notes: [] }
  const verdict = { ...lists, tests: {}, joined: {}, needsPerson: 'bad login hunter2' }
  const tree = '0'.repeat(40)
  journal.append({ type: 'surveyed', key: '', survey: { ...survey, whyDead: 'bad login hunter2' } }, 0)
  journal.append({ type: 'graded', step: '1', base: tree, tree, key: '', verdict }, 1)
  expect(readFileSync(journal.path, 'utf8').match(/bad login [^"]+/g)).toEqual([
    'bad login [secret]',
    'bad login [secret]',
  ])
})

test('a journal that is read again shows what was appended, rewritten or damaged meanwhile', () => {
  const journal = journalOf('a', 'b')
  const { path } = journal
  const earlier = new Journal(path)
  journal.append(event('c'), 2)
  expect(branches(path)).toEqual(['a', 'b', 'c'])
  expect(earlier.events).toHaveLength(2)
  writeFileSync(path, readFileSync(path, 'utf8').replace('"branch":"a"', '"branch":"z"'))
  expect(branches(path)).toEqual(['z', 'b', 'c'])
  appendFileSync(path, '{\n')
  expect(() => branches(path)).toThrow(`${path}:5 is damaged`)
})
