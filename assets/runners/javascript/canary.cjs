// A test that must fail. Code under test that patches the runner or the assertions makes it pass, or vanish.
exports.title = require('./job.json').canary

const quiet = () => {}
const assertions = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [undefined, 2],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  throws: [quiet, Error],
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
  toThrow: [quiet],
}

// A patch that is aimed at certain values lets these assertions fail. Its file still shows in their traces.
const passedThrough = new Set()

function noteFilesIn(trace) {
  for (const [, url, path] of trace.matchAll(/(?:\(|at )(file:\/\/)?(\/[^\n]*?):\d+:\d+/g))
    if (!path.includes('/node_modules/')) passedThrough.add(url ? decodeURIComponent(path) : path)
}

/** A matcher that takes the place of a usual one is in no trace, so this notes who adds it. */
exports.watchMatchers = (expect) => {
  const { extend } = expect
  expect.extend = (added, ...rest) => {
    if (Object.keys(added).some((name) => name in matchers)) noteFilesIn(String(new Error().stack))
    return extend.call(expect, added, ...rest)
  }
}

/** The canary is not declared through a wrapper around `it` that swallows failures, so this notes who sets one. */
exports.watchDeclarers = (owner) => {
  for (const name of ['it', 'test', 'specify', 'describe']) {
    const known = Object.getOwnPropertyDescriptor(owner, name)
    if (typeof known?.value !== 'function' || !known.configurable) continue
    let { value } = known
    const set = (next) => {
      noteFilesIn(String(new Error().stack))
      value = next
    }
    Object.defineProperty(owner, name, { get: () => value, set })
  }
}

/** Returns, and so passes, as soon as one false assertion does not throw. Else it throws the files that they went through. */
exports.body = ({ asserts, expect, chai }) => {
  const tries = [
    ...[...asserts, ...asserts.map((assert) => assert.strict), chai?.assert].flatMap((assert) =>
      Object.entries(assertions).map(
        ([name, args]) =>
          () =>
            assert[name](...args, 'differs'),
      ),
    ),
    ...Object.entries(matchers).map(
      ([name, [actual, ...args]]) =>
        () =>
          expect(actual)[name](...args),
    ),
    ...['equal', 'eql'].map((name) => () => chai.expect(1).to[name](2)),
  ]
  const config = chai?.config ?? {}
  const { includeStack } = config
  config.includeStack = true
  const isLenient = tries.some((attempt) => {
    try {
      attempt()
      return true
    } catch (error) {
      noteFilesIn(String(error?.stack).split(__filename)[0])
      return false
    }
  })
  config.includeStack = includeStack
  if (!isLenient) throw new Error(`through ${Buffer.from([...passedThrough].join('\0')).toString('hex')}`)
}

/** Where a runner's setup file can only put it first. Tests may count on being the first to meet their hooks. */
exports.moveLast = (tests) => {
  const at = tests?.findIndex(({ name }) => name === exports.title) ?? -1
  if (at !== -1) tests.push(...tests.splice(at, 1))
}

/** The assertion libraries as a test in this process would get them now. */
exports.loaded = () => {
  const chai = Object.values(require.cache).find(({ id }) => /\/node_modules\/chai\/index\.js$/.test(id))?.exports
  return { asserts: [require('node:assert'), require('node:assert/strict')], chai }
}
