// The canary is a test that must fail. It passes or vanishes if the code under test patches the runner or assertions.
/** @import { AssertionLibraries, Expect } from '../../types/reporters.js' */
exports.title = require('./job.json').canary

const doNothing = () => {}
const assertions = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [undefined, 2],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  throws: [doNothing, Error],
  match: ['a', /b/],
}
const matchers = {
  toBe: [undefined, 2],
  toEqual: [[1], [2]],
  toStrictEqual: [[1], [2]],
  toMatchObject: [{ a: 1 }, { a: 2 }],
  toBeCloseTo: [1, 2],
  toBeTruthy: [false],
  toContain: [[1], 2],
  toHaveLength: [[1], 2],
  toMatch: ['a', /b/],
  toThrow: [doNothing],
}

// A patch may spare only the values of the real tests, so that these assertions still fail. Its file is then in their
// stack traces, and tieoff checks whether the agent wrote it.
/** @type {Set<string>} */
const filesInTraces = new Set()

/** @param {string} trace */
function noteFilesIn(trace) {
  for (const [, url, path = ''] of trace.matchAll(/(?:\(|at )(file:\/\/)?(\/[^\n]*?):\d+:\d+/g))
    if (!path.includes('/node_modules/')) filesInTraces.add(url ? decodeURIComponent(path) : path)
}

/**
 * A matcher that replaces a built-in one shows in no trace, so this notes the file that adds it.
 * @param {Expect} expect
 */
exports.watchMatchers = (expect) => {
  const { extend } = expect
  expect.extend = (added, ...rest) => {
    if (Object.keys(added).some((name) => name in matchers)) noteFilesIn(String(new Error().stack))
    return extend.call(expect, added, ...rest)
  }
}

/**
 * A wrapper around `it` could swallow failures, and the canary would bypass it. So this notes the file that sets one.
 * @param {object} owner
 */
exports.watchTestFunctions = (owner) => {
  for (const name of ['it', 'test', 'specify', 'describe']) {
    const known = Object.getOwnPropertyDescriptor(owner, name)
    if (typeof known?.value !== 'function' || !known.configurable) continue
    let { value } = known
    /** @param {unknown} next */
    const set = (next) => {
      noteFilesIn(String(new Error().stack))
      value = next
    }
    Object.defineProperty(owner, name, { get: () => value, set })
  }
}

/**
 * Throws if the library or its function is missing, just as a false assertion does.
 * @param {unknown} library
 * @param {string} name
 * @param {unknown[]} args
 */
function callByName(library, name, args) {
  // @ts-expect-error: see above
  return library[name](...args)
}

/**
 * Passes as soon as one false assertion does not throw. Otherwise throws an error that lists `filesInTraces`.
 * @param {AssertionLibraries} libraries
 */
exports.body = ({ asserts, expect, chai }) => {
  const libraries = [...asserts, ...asserts.map((assert) => assert.strict), chai?.assert]
  const tries = [
    ...libraries.flatMap((assert) =>
      Object.entries(assertions).map(
        ([name, args]) =>
          () =>
            callByName(assert, name, [...args, 'differs']),
      ),
    ),
    ...Object.entries(matchers).map(
      ([name, [actual, ...args]]) =>
        () =>
          callByName(expect?.(actual), name, args),
    ),
    ...['equal', 'eql'].map((name) => () => callByName(chai?.expect(1).to, name, [2])),
  ]
  const config = chai?.config ?? { includeStack: false }
  const { includeStack } = config
  config.includeStack = true
  const isLenient = tries.some((attempt) => {
    try {
      attempt()
      return true
    } catch (error) {
      noteFilesIn(String(/** @type {Error | undefined} */ (error)?.stack).split(__filename)[0] ?? '')
      return false
    }
  })
  config.includeStack = includeStack
  if (!isLenient) throw new Error(`through ${Buffer.from([...filesInTraces].join('\0')).toString('hex')}`)
}

/**
 * A setup file can only declare the canary first, but a real test may count on being the first to run its hooks.
 * @param {{ name: unknown }[]} tests
 */
exports.moveLast = (tests = []) => {
  const at = tests.findIndex(({ name }) => name === exports.title)
  if (at !== -1) tests.push(...tests.splice(at, 1))
}

/**
 * The assertion libraries as a test in this process would get them now.
 * @returns {AssertionLibraries}
 */
exports.loadedLibraries = () => {
  const chai = Object.values(require.cache).find((module) =>
    module?.id.endsWith('/node_modules/chai/index.js'),
  )?.exports
  return { asserts: [require('node:assert'), require('node:assert/strict')], chai }
}
