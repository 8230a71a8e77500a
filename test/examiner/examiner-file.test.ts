import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parseExaminerFile, readExaminerFile } from '../../src/examiner/read-examiner-file.js'
import { keepSoundItems } from '../../src/examiner/sound-items.js'
import { createSecretMask } from '../../src/store/secrets/secrets.js'
import { makeFolder } from '../support/files.js'

const secret = 'dummy-4f9c2b7e81d3'
const mask = createSecretMask([secret])
const sound = (file) => {
  const read = parseExaminerFile(typeof file === 'string' ? file : JSON.stringify(file))
  if ('problem' in read) throw new Error(read.problem)
  return keepSoundItems(read, mask)
}
const question = (more) => ({ text: 'Which?', command: 'run', options: ['a', 'b'], ...more })

test.each([
  ['there is no examiner.json', () => {}],
  ['is a link', (path) => symlinkSync('valid.json', path)],
  ['is a folder', (path) => mkdirSync(path)],
  ['is a pipe', (path) => execFileSync('mkfifo', [path])],
  ['is larger than 1 MB', (path) => writeFileSync(path, ' '.repeat(1_000_001))],
  ['is empty', (path) => writeFileSync(path, '\n')],
  ['not valid JSON (CommaExpected on line 2)', (path) => writeFileSync(path, `{"probes":\n["a" "${secret}"]}`)],
  ['nested too deeply', (path) => writeFileSync(path, '['.repeat(100_000) + ']'.repeat(100_000))],
  ['is not an object with the lists', (path) => writeFileSync(path, '["a"]')],
  ['is not an object with the lists', (path) => writeFileSync(path, '{"questions": "none"}')],
  ['is not an object with the lists', (path) => writeFileSync(path, 'null')],
])('a file of no use: %s', (problem, make) => {
  const folder = makeFolder({ 'valid.json': '{"probes": []}' })
  make(join(folder, 'examiner.json'))
  expect(readExaminerFile(folder)).toEqual({ problem: expect.stringContaining(problem) })
  expect(JSON.stringify(readExaminerFile(folder))).not.toContain(secret)
})

test.each(['utf8', 'utf16le'] as const)('a byte order mark is read past, in %s', (encoding) => {
  const folder = makeFolder()
  writeFileSync(join(folder, 'examiner.json'), '\ufeff{"probes": ["é",]}', encoding)
  expect(readExaminerFile(folder)).toEqual({ questions: [], probes: ['é'] })
})

test('options keep their order and spelling, and are merged where they are the same', () => {
  const optionsOf = (list) =>
    sound(`{"questions": [{"text": "?", "command": "x", "options": ${list}}]}`).questions[0].options
  expect(optionsOf('[1.0, 1, false]')).toEqual(['1.0', '1', 'false'])
  expect(optionsOf('["b\\r\\nc\\n", "", "\\u001b[31mb\\nc\\u001b[0m"]')).toEqual(['b\nc', ''])
  expect(optionsOf('["d", "c", "b", "a"]')).toEqual(['d', 'c', 'b'])
})

test.each([
  [{ options: ['a', ' a\n'] }, 'no two options that differ'],
  [{ options: [{ a: 1 }, 'b'] }, 'not an object'],
  [{ options: 'a or b' }, 'a list of "options"'],
  [{ options: ['a', 'b\n'.repeat(50)] }, 'too long'],
  [{ text: ' ' }, 'no text'],
  [{ command: 7 }, 'needs "text", "command"'],
  [{ command: '' }, 'no command'],
  [{ command: 'x'.repeat(3000) }, 'longer than'],
  [{ command: 'shown\rhidden' }, 'control characters'],
  [{ command: 'a \u202e b' }, 'control characters'],
  [{ command: `${'x'.repeat(190)} ${secret}` }, 'a secret'],
  [{ text: `Is it ${secret}?` }, 'a secret'],
  [{ options: ['a', `${secret.slice(0, 8)}\u001b[0m${secret.slice(8)}`] }, 'a secret'],
  [{ command: 'first' }, 'the same input'],
])('an unsound question goes, and its neighbours stay: %#', (fault, reason) => {
  const items = sound({ questions: [question({ command: 'first' }), question(fault), question({ command: 'last' })] })
  expect(items.questions.map(({ command }) => command)).toEqual(['first', 'last'])
  expect(items.discarded).toMatchObject([{ reason: expect.stringContaining(reason) }])
  expect(JSON.stringify(items)).not.toContain(secret.slice(0, 8))
})

test('probes come in two forms, and thousands of them are cut with one message', () => {
  const items = sound({
    probes: ['a', { command: 'b', expects: 'same' }, { command: 'c', expects: 'no idea' }, 5, null],
  })
  expect(items.probes).toEqual([{ command: 'a' }, { command: 'b', expects: 'same' }, { command: 'c' }])
  expect(items.discarded.map(({ command }) => command)).toEqual(['probe 4', 'probe 5'])

  const many = sound({ probes: Array.from({ length: 5000 }, (_, index) => `run ${index}`) })
  expect(many.probes).toHaveLength(30)
  expect(many.discarded).toEqual([{ command: '4970 more probes', reason: 'the examiner wrote too many (5000)' }])
  expect(sound({ probes: Array(5000).fill(1) }).discarded).toHaveLength(21)
})
