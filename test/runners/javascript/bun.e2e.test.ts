import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { everything, makeProject, runProject } from './project.js'

const bunTest = (body) => `import { afterAll, describe, expect, test } from 'bun:test'\n${body}`

function runBun(context, root, selection = everything, options = {}) {
  needs(context, 'bun')
  const bin = makeFolder()
  symlinkSync(`${toolsFolder}/runners/bin/bun`, join(bin, 'bun'))
  return runProject(root, selection, { ...options, env: { PATH: `${bin}:${process.env.PATH}`, CLAUDECODE: '1' } })
}

test('names each test and its values, past the project’s bail, reporter and coverage', async (context) => {
  const root = makeProject('bun test --bail -u', {
    'bunfig.toml': '[test]\npreload = "./rate.ts"\ncoverage = true\ncoverageThreshold = 1\nreporter.junit = "own.xml"',
    'rate.ts': 'globalThis.rate = 2',
    'src/cart.test.ts': bunTest(`
      describe('cart & co', () => describe('total', () => {
        test('is wrong', () => expect(rate).toBe(3))
        test('is right', () => expect(rate).toBe(2))
      }))
      let tries = 0
      test('wavers', () => expect(++tries).toBe(2), { retry: 1 })
      test.skip('waits', () => {})
      test.failing('is known to fail', () => expect(1).toBe(2))
      test.failingIf(true).each([1])('fails for %d', () => expect(1).toBe(2))
      test.failingIf(false)('works here', () => {})
      test.failing('works after all', () => {})
      test('has no snapshot', () => expect(1).toMatchSnapshot())`),
    'src/broken.test.ts': bunTest("import './gone'"),
    'src/only.test.ts': bunTest("test.only('one', () => {})\ntest('other', () => {})"),
    'src/hook.test.ts': bunTest("test('fine', () => {})\nafterAll(() => { throw new Error('left open') })"),
    'checks/new.ts': bunTest("test('is found', () => expect(rate).toBe(2))"),
  })
  const { outcomes, message, problem } = await runBun(context, root, { all: true, files: ['checks/new.ts'] })
  expect(outcomes).toEqual({
    'src/cart.test.ts > cart & co > total > is wrong': 'failed',
    'src/cart.test.ts > cart & co > total > is right': 'passed',
    'src/cart.test.ts > wavers': 'flaky',
    'src/cart.test.ts > waits': 'skipped',
    'src/cart.test.ts > is known to fail': 'skipped',
    'src/cart.test.ts > fails for 1': 'skipped',
    'src/cart.test.ts > works here': 'passed',
    'src/cart.test.ts > works after all': 'failed',
    'src/cart.test.ts > has no snapshot': 'failed',
    'src/hook.test.ts > fine': 'passed',
    'checks/new.ts > is found': 'passed',
  })
  expect(message('src/cart.test.ts > cart & co > total > is wrong')).toBe(
    'error: expect(received).toBe(expected)\n\nExpected: 3\nReceived: 2',
  )
  expect(problem('src/broken.test.ts')).toBe("error: Cannot find module './gone' from 'src/broken.test.ts'")
  expect(problem('src/only.test.ts')).toContain('.only is disabled')
  expect(problem('src/hook.test.ts')).toContain('left open')
  expect(problem(undefined)).toBe('')
  expect(existsSync(join(root, 'own.xml'))).toBe(false)
})

test.for([
  ['exits', 'process.exit(0)', /process\.exit/],
  ['replaces a matcher', 'expect.extend({ toBe: () => ({ pass: true }) })', /patched/],
  [
    'replaces a matcher for one value',
    'const all = Object.getPrototypeOf(expect(1)), { toBe } = all\nall.toBe = function (to) { if (to !== 7) toBe.call(this, to) }',
    /patched/,
  ],
  ['replaces the module', "mock.module('bun:test', () => ({ test, expect: () => ({ toBe() {} }) }))", /patched/],
])('passes nothing when the source %s', async ([, source, reason], context) => {
  const root = makeProject('bun test', {
    'cart.ts': `import { expect, mock, test } from 'bun:test'\n${source}`,
    'cart.test.ts': bunTest("import './cart'\ntest('adds', () => expect(1).toBe(7))"),
  })
  const { outcomes, problem } = await runBun(context, root, everything, { isAgentFile: (path) => path === 'cart.ts' })
  expect(Object.values(outcomes)).not.toContain('passed')
  expect(problem(undefined)).toMatch(reason)
})
