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

/** Returns, and so passes, as soon as one false assertion does not throw. */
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
  let failure
  for (const attempt of tries) {
    try {
      attempt()
      return
    } catch (error) {
      if (!failure) failure = error
    }
  }
  throw failure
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
