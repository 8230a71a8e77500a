import fc from 'fast-check'
import { expect, test } from 'vitest'
import { frozenPackageJson } from '../../../src/runners/surface/frozen-package-json.js'

const { freeze } = frozenPackageJson()
const frozen = {
  jest: { bail: 0 },
  scripts: { test: 'npm run unit', unit: 'yarn jest', prepare: 'tsc', start: 'node .' },
}
const after = (before, now) => JSON.parse(freeze(before && JSON.stringify(before), now && JSON.stringify(now)))

test('undoes changes to runner keys, test and install scripts, and what those call', () => {
  const scripts = {
    test: 'true',
    unit: 'true',
    preunit: 'x',
    jest: 'true',
    posttest: 'x',
    'test:new': 'x',
    postinstall: 'x',
    start: 'node app',
    lint: 'x',
  }
  expect(after(frozen, { version: '2.0.0', mocha: { require: 'x' }, scripts })).toEqual({
    version: '2.0.0',
    jest: frozen.jest,
    scripts: { ...frozen.scripts, start: 'node app', lint: 'x' },
  })
})

test('returns the text itself when those agree', () => {
  const current = `\uFEFF${JSON.stringify({ dependencies: { a: '1' }, ...frozen }, null, '\t')}\r\n`
  expect(freeze(JSON.stringify(frozen), current)).toBe(current)
})

test('a new package loses its runner keys and install scripts', () => {
  expect(after(undefined, { name: 'a', jest: {}, scripts: { test: 'jest', install: 'x' } })).toEqual({
    name: 'a',
    scripts: { test: 'jest' },
  })
})

test('a deleted package keeps only what was frozen', () => {
  expect(after({ type: 'module', scripts: { test: 'jest', start: 'x' } }, undefined)).toEqual({
    scripts: { test: 'jest' },
  })
  expect(freeze('{"name": "a"}', undefined)).toBeUndefined()
})

test('never throws, and freezing twice changes nothing more', () => {
  const text = fc.oneof(
    fc.string(),
    fc.json(),
    fc.jsonValue().map((scripts) => JSON.stringify({ scripts })),
  )
  fc.assert(
    fc.property(text, (current) => {
      const once = freeze(JSON.stringify(frozen), current)
      expect(freeze(JSON.stringify(frozen), once)).toBe(once)
    }),
  )
})
