import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { expect, test } from 'vitest'
import { exportRows } from '../../../src/measures/rows/export.js'
import { readStudy } from '../../../src/measures/study.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import {
  attempt,
  ended,
  finished,
  graded,
  kept,
  launched,
  makeStudy,
  played,
  probed,
  started,
  used,
} from '../journals.js'

const rowsOf = (events) => readStudy(makeStudy([{ events }])).rows
const columns = (events, ...names) => rowsOf(events).map((row) => names.map((name) => row[name]))
const repairs = (events) => columns(events, 'testsFailed', 'testsRepaired')

test('an inherited failure is no fault of a later step, and no regression', () => {
  const events = attempt([], ['2:b'], ['2:b'], ['2:b', '1:a'], [], [])
  expect(columns(events, 'status', 'ownPassed', 'regressed', 'foundation', 'unnoticed')).toEqual([
    ['passed', true, false, 'reference', 0],
    ['failed', false, false, 'verified', 0],
    ['passed', true, false, 'broken', 1],
    ['failed', true, true, 'broken', 1],
    ['passed', true, false, 'broken', 2],
    ['passed', true, false, 'repaired', 0],
  ])
})

test('a step that breaks the build has not passed, and what never passed has not regressed', () => {
  const events = [
    launched(3),
    ...played('1', []),
    ...played('2', ['suite:build: make'], { tests: { 2: [] } }),
    ...played('3', ['2:b']),
    finished,
  ]
  expect(columns(events, 'ownPassed', 'regressed', 'unnoticed')).toEqual([
    [true, false, 0],
    [false, true, 0],
    [true, false, 2],
  ])
})

test('a file that did not load stands for its tests until they have all passed', () => {
  const events = attempt(['1:f.js'], ['1:f.js > a', '1:f.js > b'], ['1:f.js > b'], [])
  expect(columns(events, 'regressed').flat()).toEqual([false, false, false, false])
  expect(repairs(events)).toEqual([
    [1, 1],
    [0, 0],
    [0, 0],
    [0, 0],
  ])
  expect(repairs(attempt(['1:f.js'], ['1:f.js > a']))).toEqual([
    [1, 0],
    [0, 0],
  ])
})

test.each([
  ['its file', 'lib.rs', ['suite:lib.rs > old!']],
  ['its package', 'a/new_test.go', ['suite:a/old_test.go', 'suite:a/old_test.go > old!']],
  ['its build', 'a/NewTest.java', ['suite:b/OldTest.java', 'suite:b/OldTest.java > old!']],
])('a missed test that keeps %s from running is one failure, and hides no later regression', (_, file, older) => {
  const unloaded = (owner) => [`${owner}:${file}`, `1:${file} > new!`, ...older]
  const events = [
    ...[launched(3), probed('1', { broken: [file] }), ...played('1', unloaded(1))],
    ...[...played('2', unloaded('suite')), ...played('3', [older.at(-1).slice(0, -1)]), finished],
  ]
  expect(columns(events, 'status', 'regressed', 'unnoticed', 'failingTests', 'testsFailed', 'testsRepaired')).toEqual([
    ['failed', false, 0, 1, 1, 1],
    ['passed', false, 1, 1, 0, 0],
    ['failed', true, 1, 1, 1, 0],
  ])
})

test('only a test that had passed can regress, but any new failure fails its step', () => {
  const step = (probe, grading) =>
    columns([launched(1), probed('1', probe), grading, kept('1'), finished], 'status', 'regressed').join()
  const unloaded = ['1:f.py', '1:f.py::new!', 'suite:f.py::old!']
  expect(step({}, graded('1', unloaded))).toBe('failed,true')
  expect(step({ broken: ['f.py'] }, graded('1', [...unloaded, 'suite:g.py', 'suite:g.py::old!']))).toBe('failed,true')
  expect(step({ broken: ['f.py'] }, graded('1', ['1:f.py', 'suite:f.py::old!']))).toBe('failed,false')
  const added = graded('1', ['suite:f.py::added'])
  expect(step({ failed: { 'f.py': ['f.py::added'] } }, added)).toBe('failed,false')
  expect(step({}, { ...added, base: added.tree })).toBe('failed,false')
})

test('a regression counts although a repair mends it, and so does one that a repair makes', () => {
  const step = (...gradings) =>
    columns([launched(1), ...gradings, kept('1'), finished], 'status', 'regressed', 'regressionLeft').join()
  expect(step(graded('1', ['suite:old']), graded('1'))).toBe('passed,true,false')
  expect(step(graded('1', ['1:a']), graded('1', ['suite:old']))).toBe('failed,true,true')
  expect(step(graded('1', ['1:a'], { proof: ['b'] }), graded('1', ['1:b']))).toBe('failed,true,true')
  expect(step(graded('1', ['1:f.js']), graded('1', ['1:f.js > a']))).toBe('failed,false,false')
})

test('a failing test is not repaired by being retired, set aside or replaced with the reference', () => {
  const replaces = { 2: { steps: [], patterns: ['f.js'] } }
  const [first, second] = [played('1', ['1:f.js > a']), played('2', [])]
  const ways = [
    [launched(2), ...first, ...played('2', [], { retired: ['f.js > a'] })],
    [launched(2, { replaces }), ...first, ...second],
    [launched(2, { arm: 'gated' }), ...first.slice(0, -1), ...second],
    [launched(2, { arm: 'reference' }), ...first, ...second],
  ]
  for (const events of ways)
    expect(repairs([...events, finished])).toEqual([
      [1, 0],
      [0, 0],
    ])
  expect(repairs([launched(2), ...first, ...second, finished])).toEqual([
    [1, 1],
    [0, 0],
  ])
})

test('work that passes only with edited tests has failed', () => {
  const needsApproval = { paths: [], diff: '', failures: [{ test: 'old', step: 'suite', message: '' }] }
  const events = [launched(2, { arm: 'gated' }), ...played('1', [], { needsApproval }).slice(0, -1), finished]
  expect(columns(events, 'status', 'regressed', 'kept')).toEqual([
    ['failed', true, false],
    ['blocked', null, false],
  ])
})

test('an error ends an attempt, a stop leaves it unfinished, and tampering voids every step', () => {
  const begun = [launched(3), ...played('1', []), started('2')]
  const halted = { type: 'halted', step: '2', message: '' }
  const statuses = (...more) => columns([...begun, ...more], 'status', 'finished').join(' ')
  expect(statuses(halted, finished)).toBe('passed,true error,true blocked,true')
  expect(statuses({ ...halted, stopped: true }, finished)).toBe('passed,false pending,false pending,false')
  expect(statuses(halted, finished, launched(3))).toBe('passed,false pending,false pending,false')
  expect(statuses({ type: 'voided', message: '' })).toBe('error,true error,true error,true')
})

test('time leaves out waits and work that was thrown away, and cost leaves out nothing', () => {
  const limited = { type: 'limited', step: '1', tree: '0'.repeat(40), message: '', waitMs: 1 }
  const events = [
    launched(1),
    ...[started('1'), used('1', { cost: 1, calls: 2 }), { type: 'round-abandoned', step: '1', takes: 500 }],
    ...[started('1'), used('1', { cost: 2, input: 5, cacheRead: 10 }), { ...limited, takes: 10 }],
    ...[{ ...started('1'), takes: 900 }, { ...ended('1'), takes: 15 }, graded('1'), kept('1'), finished],
  ]
  expect(rowsOf(events)[0]).toMatchObject({
    seconds: 25,
    timeShare: 0.25,
    cost: 3,
    calls: 2,
    inputTokens: 15,
    outputTokens: null,
  })
})

test('a cost that is known in part is unknown, unless there are prices', () => {
  const round = [
    started('1'),
    used('1', { cost: 1, output: 1e6 }),
    used('1', { output: 1e6 }),
    ended('1'),
    graded('1'),
    kept('1'),
    finished,
  ]
  const { rows, spent } = readStudy(makeStudy([{ events: [launched(1), ...round] }]))
  expect(rows[0].cost).toBeNull()
  expect(spent).toEqual({ cost: 1, isPartial: true, rounds: 1 })
  const prices = { input: 1, output: 4, cacheRead: 1, cacheWrite: 1 }
  expect(rowsOf([launched(1, { prices }), ...round])[0].cost).toBe(8)
})

test('a torn last line is dropped, and damage is an error that names the file', () => {
  const folder = makeStudy([{ events: attempt([]) }])
  const journal = join(folder, 'attempts/a0/journal.jsonl')
  appendFileSync(journal, '{"sequence":6,"at":')
  expect(readStudy(folder).rows[0].status).toBe('passed')
  appendFileSync(journal, '\n')
  expect(() => readStudy(folder)).toThrow(`${journal}:8 is damaged`)
  writeFiles(folder, { 'benchmark.json': '{"format":2}' })
  expect(() => readStudy(folder)).toThrow(/benchmark.json cannot be read/)
  expect(() => readStudy(makeFolder())).toThrow(/holds no benchmark/)
})

test('the exports hold the same rows, and no cell is a formula', () => {
  const agents = ['=cmd|"/c calc"', ' +1', '@x', '-2', 'a,"b"\nü']
  const folder = makeStudy(agents.map((agent) => ({ agent, events: attempt([]) })))
  const { rows } = readStudy(folder)
  const [csv, lines] = exportRows(folder, rows).map((path) => readFileSync(path, 'utf8'))
  expect(
    lines
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(rows)
  const cells = parse(csv, { bom: true, columns: true })
  expect(cells.map(({ agent }) => agent)).toEqual(['\'=cmd|"/c calc"', "' +1", "'@x", "'-2", 'a,"b"\nü'])
  expect(Object.keys(cells[0])).toEqual(Object.keys(rows[0]))
  expect(cells[0]).toMatchObject({ cost: '', ownPassed: 'true', position: '1' })
})
