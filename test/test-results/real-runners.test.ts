import { readFileSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { readReport } from '../../src/test-results/read-report.js'
import { makeFolder } from '../support/files.js'
import { needs } from '../support/needs.js'
import { outcomes, read } from './reports.js'

test.for(['tap', 'junit'])('node:test writing %s', async (reporter) => {
  const cwd = makeFolder({
    'a.test.mjs': `import assert from 'node:assert'
      import { describe, test } from 'node:test'
      describe('cart', () => {
        test('says "hi" # größe {', () => {})
        test('is true', () => { const secret = 1; assert.ok(secret === 2) })
      })
      test('adds', () => { const secret = 41; assert.strictEqual(secret, 42) })
      test.skip('later')`,
    'b.test.mjs': 'const secret = (',
  })
  const { stdout } = await execa('node', ['--test', `--test-reporter=${reporter}`], { cwd, reject: false })
  const report = read(stdout)
  expect(outcomes(report)).toMatchObject({
    'cart > says "hi" # größe {': 'passed',
    'cart > is true': 'failed',
    adds: 'failed',
    later: 'skipped',
  })
  expect(report.tests.at(-1)).toMatchObject({ id: expect.stringContaining('b.test.mjs'), outcome: 'failed' })
  expect(report.tests[2].message).toContain('41 !== 42')
  expect(report.problems).toEqual([])
  expect(JSON.stringify(report)).not.toMatch(/secret|node:internal/)
})

test.for(['long', 'native'])('pytest with %s tracebacks', async (style, context) => {
  needs(context, 'pytest')
  const cwd = makeFolder({
    'test_a.py': `def test_adds():
    secret = 41
    assert secret == 42
def test_group():
    raise ExceptionGroup("two", [ValueError("one")])  # secret
def test_fixture(missing): secret = 1
`,
  })
  await execa('python3', ['-m', 'pytest', `--tb=${style}`, '--junitxml=out.xml'], { cwd, reject: false })
  const { tests } = readReport(readFileSync(`${cwd}/out.xml`))
  expect(tests.map(({ outcome }) => outcome)).toEqual(['failed', 'failed', 'failed'])
  expect(tests[0].message).toContain('assert 41 == 42')
  expect(JSON.stringify(tests)).not.toContain('secret')
})
