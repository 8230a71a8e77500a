import { describe, expect, test } from 'vitest'
import { readTestFile } from '../../../src/audit/change/parsed-project.js'
import { MutationMatrix } from '../../../src/audit/mutation/matrix.js'
import { nextMutants } from '../../../src/audit/mutation/schedule.js'
import { labelTests } from '../../../src/audit/results/label.js'
import { findLosses } from '../../../src/audit/results/losses.js'

/**
 * A matrix from one line for each test. `fares` has a letter for each mutant: passed, assertion, crash, `?` for reached
 * but untried, and `-` for not reached. A test is new unless its name begins with "old".
 */
function makeMatrix(rows, { kinds = [], isOnChangedLine = true, original = 'a' } = {}) {
  const entries = Object.entries(rows)
  const mutants = [...entries[0][1].fares].map((_, id) => {
    return { id, file: 'a.js', line: id, kind: kinds[id] ?? 'logic', original, isOnChangedLine, isInFunction: true }
  })
  const matrix = new MutationMatrix(mutants)
  for (const [name, { fares, strength = 'value', text = '', file = 'a.test.js', ms = 1, written }] of entries) {
    const reach = new Set(mutants.flatMap(({ id }) => (fares[id] === '-' ? [] : id)))
    const assertions = strength === 'none' ? [] : [{ strength, text }]
    const definition = { line: matrix.tests.length, code: '', ...written }
    const one = { file, name, isNew: !/^old/.test(name), reach, outside: new Set(), ms, assertions, definition }
    matrix.add([one])
    for (const mutant of matrix.mutants) {
      const outcome = { p: 'passed', a: 'assertion', c: 'crash' }[fares[mutant.id]]
      if (outcome) matrix.resultsOf(one).set(mutant, { outcome })
    }
  }
  return { matrix, decideLabel: () => labelTests(matrix, ({ name }) => rows[name].base) }
}

const labelsOf = (decisions) => [...decisions.values()].map(({ label }) => label).join(' ')
const fails = { outcome: 'assertion' }
const crashes = (message) => ({ outcome: 'crash', message })

describe('labels', () => {
  test.for([
    ['it pins the change before its mutants are tried', { a: { fares: '??', base: fails } }, 'useful'],
    ['it does not, and they are untried', { a: { fares: '??' } }, 'unknown'],
    [
      'twins both fail on the base',
      { old: { fares: 'a' }, a: { fares: 'a', base: fails }, b: { fares: 'a', base: fails } },
      'useful duplicate',
    ],
    [
      'they pin different parts of the change',
      { old: { fares: 'aa' }, a: { fares: 'ap', base: fails }, b: { fares: 'pa', base: fails } },
      'useful useful',
    ],
    ['only a crash is its own', { old: { fares: 'ap' }, a: { fares: 'ac' } }, 'useful'],
    ['it asserts on a value and only ever crashes', { a: { fares: 'cp' } }, 'unknown'],
    [
      'a weak test alone sees the logic change',
      { old: { fares: 'p' }, a: { fares: 'a', strength: 'presence' } },
      'useful',
    ],
    [
      'a weak test comes before a strong one',
      { a: { fares: 'a', strength: 'presence' }, b: { fares: 'a' } },
      'trivial useful',
    ],
    [
      'a weak test pins the change',
      { old: { fares: 'a' }, a: { fares: 'a', strength: 'presence', base: fails } },
      'useful',
    ],
    ['a constant one cannot', { a: { fares: 'p', strength: 'constant', base: fails } }, 'trivial'],
    [
      'with no assertion it waits for a callback',
      { a: { fares: 'p', strength: 'none', written: { waits: true } } },
      'unknown',
    ],
  ])('where %s', ([, rows, expected]) => {
    expect(labelsOf(makeMatrix(rows).decideLabel())).toBe(expected)
  })

  test.for([
    ["TypeError: Cannot read properties of undefined (reading 'x')", 'useful'],
    ['TypeError: value.trim is not a function', 'useful'],
    ["AttributeError: 'NoneType' object has no attribute 'x'", 'useful'],
    ['TypeError: lib.added is not a function', 'trivial'],
    ["AttributeError: module 'lib' has no attribute 'added'", 'trivial'],
  ])('a test with no assertion that meets "%s" on the base is %s', ([message, expected]) => {
    expect(labelsOf(makeMatrix({ a: { fares: 'p', strength: 'none', base: crashes(message) } }).decideLabel())).toBe(
      expected,
    )
  })

  test.for([
    ['expect(spy).not.toHaveBeenCalled()', 'off()', 'useful'],
    ['expect(spy).toHaveBeenCalledTimes(1)', 'cache.set(a, b)', 'useful'],
    ['expect(spy).toHaveBeenCalled()', 'send()', 'over-mocked'],
  ])('%s, which alone misses %s, is %s', ([text, original, expected]) => {
    const { decideLabel } = makeMatrix(
      { a: { fares: 'a', strength: 'called', text } },
      { kinds: ['removal'], original },
    )
    expect(labelsOf(decideLabel())).toBe(expected)
  })

  test('until every existing test is in, only the base can make a test useful, and nothing a duplicate', () => {
    const { matrix, decideLabel } = makeMatrix({
      a: { fares: 'ap', base: fails },
      b: { fares: 'pa' },
      c: { fares: 'ap' },
    })
    expect(labelsOf(decideLabel())).toBe('useful useful duplicate')
    matrix.isPartial = true
    expect(labelsOf(decideLabel())).toBe('useful unknown unknown')
  })
})

test('off the changed lines, quick old tests beside the new one are tried first, then other files, then slow tests', () => {
  const { matrix, decideLabel } = makeMatrix(
    {
      oldSlow: { fares: '?', ms: 500 },
      oldFar: { fares: '?', file: 'b.test.js' },
      oldNear: { fares: '?' },
      a: { fares: 'a' },
    },
    { isOnChangedLine: false },
  )
  const waves = [1, 2, 3, 4].map(() =>
    nextMutants(matrix, decideLabel()).flatMap(([mutant, tests]) => {
      for (const each of tests) matrix.resultsOf(each).set(mutant, { outcome: 'passed' })
      return tests.map(({ name }) => name)
    }),
  )
  expect(waves).toEqual([['oldNear'], ['oldFar'], ['oldSlow'], []])
  expect(labelsOf(decideLabel())).toBe('useful')
})

test('a file that gave no result has lost no test, unless it holds none', () => {
  const read = (text) => readTestFile({ file: 'a.test.js', text, helpers: new Set(), nextId: () => 0 })
  const written = read("it('a', () => expect(f()).toBe(1))")
  const baseTests = {
    definitions: new Map([['a.test.js', written.definitions]]),
    earlier: { results: new Map([['a.test.js', new Map([['a', { outcome: 'passed' }]])]]) },
  }
  const lossesWith = (now) =>
    findLosses(baseTests, { tests: [], problems: new Map() }, { testFiles: new Map([['a.test.js', now]]) })
  expect(lossesWith(written)).toEqual([])
  expect(lossesWith(read(''))).toEqual([{ file: 'a.test.js', name: 'a', change: 'deleted' }])
})
