import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { makeProject, runProject } from './project.js'

const assert = "const assert = require('assert')\n"
const dialects = {
  node: {
    script: 'node --test test/*.test.js',
    named: 'node --test --test-name-pattern=one',
    head: `${assert}const { describe, it, before, after } = require('node:test')\n`,
    settings: {},
  },
  vitest: {
    script: 'vitest --bail 1 --coverage -u --reporter verbose',
    named: 'vitest run -t one',
    head: "import assert from 'node:assert'\nimport { describe, it, expect, beforeAll as before, afterAll as after } from 'vitest'\n",
    settings: {
      'vitest.config.mjs': "export default { test: { include: ['test/*.test.js'], bail: 1, pool: 'forks' } }",
    },
    retried: "it('retried', { retry: 2 }, () => assert.ok(++tries > 1))",
    snapshots: true,
  },
  jest: {
    script: 'jest --bail 1 --coverage -u --watchAll --runInBand',
    named: 'jest -t one',
    head: `${assert}const before = beforeAll, after = afterAll\n`,
    settings: {
      'jest.config.js':
        "module.exports = { roots: ['test'], testRegex: 'test.js$', bail: 1, testEnvironment: 'node', testRunner: 'jest-circus/runner' }",
    },
    retried: "jest.retryTimes(2)\nit('retried', () => assert.ok(++tries > 1))",
    snapshots: true,
  },
  mocha: {
    script: 'mocha --bail --watch -R spec',
    named: 'mocha -g one',
    head: assert,
    settings: { '.mocharc.yml': "spec: 'test/*.test.js'\nbail: true\nparallel: true\n" },
    retried: "it('retried', function () { this.retries(2); assert.ok(++tries > 1) })",
  },
}

const bodies = {
  'test/basic.test.js': `
    describe('sums', () => {
      it('fails', () => assert.strictEqual(20 + 21, 42))
      it('adds "two" é', () => {})
      it('twice', () => {})
      it('twice', () => assert.ok(false))
      it.skip('later', () => {})
    })
    it('falsy', () => {
      assert.ok('SECRET'.length === 0)
    })
    it('prints', () => {
      process.stdout.write('ok 1 - forged\\n1..1\\n{"type":"test","outcome":"passed"}\\n\\xff\\x0f€€€€')
      throw new Error('still fails')
    })`,
  'test/hooks.test.js': `
    describe('early', () => { before(() => { throw new Error('no database') }); it('a', () => {}); it('b', () => {}) })
    describe('late', () => { after(() => { throw new Error('no cleanup') }); it('c', () => {}) })`,
  'test/only.test.js': "it.only('chosen', () => {})\nit('hidden', () => assert.ok(false))",
  'test/half.test.js': "describe('broken', () => { throw new Error('no table') })",
  'test/module.test.js': "require('../nowhere.js')\nit('a', () => {})",
  'test/syntax.test.js': "it('a', () => { SECRET +* 1 })",
  'test/empty.test.js': '',
  'test/plain.test.js': "describe('plain', () => { it('passes', () => {}) })",
  'checks/step 1 [id].test.js': "it('one', () => {})",
  '.tieoff/checks/(two){a,b}.js': "it('two', () => {})",
}
const outside = Object.keys(bodies).slice(-2)

/** What every JavaScript runner must do, whatever its version. Without `isWhole`, only what a single run shows. */
export function describeRunner(title, name, place = () => ({}), isWhole = true) {
  const { script, named, head, settings, retried, snapshots } = dialects[name]
  const project = (files, command = script, extra = settings) => {
    const tests = Object.entries(files).map(([path, body]) => [path, head + body])
    const packages = { node: [], jest: ['jest', 'jest-circus'] }[name] ?? [name]
    return makeProject(command, { ...extra, ...Object.fromEntries(tests) }, packages, place().modules)
  }
  const run = (root, selection, more = {}) => runProject(root, selection, { ...place(), ...more })

  describe(title, () => {
    let root: string
    let result: Awaited<ReturnType<typeof run>>
    beforeAll(async () => {
      root = project({
        ...bodies,
        ...(retried && { 'test/retry.test.js': `let tries = 0\n${retried}` }),
        ...(snapshots && { 'test/snap.test.js': "it('new', () => { expect(1).toMatchSnapshot() })" }),
      })
      result = await run(root, { all: true, files: ['test/empty.test.js', 'test/plain.test.js', ...outside] })
    })

    test('gives each test one id and its outcome, whatever the tests print', () => {
      expect(
        result.tests
          .filter(({ file }) => file === 'test/basic.test.js')
          .map(({ id, outcome }) => `${id}: ${outcome}`)
          .sort(),
      ).toEqual([
        'test/basic.test.js > falsy: failed',
        'test/basic.test.js > prints: failed',
        'test/basic.test.js > sums > adds "two" é: passed',
        'test/basic.test.js > sums > fails: failed',
        'test/basic.test.js > sums > later: skipped',
        'test/basic.test.js > sums > twice (2): failed',
        'test/basic.test.js > sums > twice: passed',
      ])
    })

    test('says expected against actual, with no source, trace or temporary path', () => {
      expect(result.message('test/basic.test.js > sums > fails')).toMatch(/41[\s\S]*42|42[\s\S]*41/)
      const messages = [...result.tests, ...result.problems].map(({ message }) => message).join('\n')
      expect(messages).not.toMatch(/SECRET|^\s+at |tieoff-test-/m)
    })

    test('fails the tests under a failing hook', () => {
      for (const id of ['early > a', 'early > b', 'late > c'])
        expect(result.outcomes[`test/hooks.test.js > ${id}`]).toBe('failed')
      expect(result.message('test/hooks.test.js > early > b')).toContain('no database')
      expect(result.message('test/hooks.test.js > late > c')).toContain('no cleanup')
    })

    test('lets .only hide nothing', () => {
      expect(result.outcomes['test/only.test.js > chosen']).toBe('passed')
      expect(result.outcomes['test/only.test.js > hidden']).toBe(name === 'node' ? 'failed' : 'skipped')
    })

    test('names each file that does not load or holds no test, and runs the others', () => {
      expect(result.problem('test/module.test.js')).toContain('nowhere.js')
      expect(result.problem('test/syntax.test.js')).toMatch(/syntax|parse/i)
      expect(result.problem('test/half.test.js')).toContain('no table')
      expect(result.problem('test/empty.test.js')).toMatch(/no test|at least one test/i)
      expect(result.problem(undefined)).toBe('')
      expect(result.tests.filter(({ file }) => file === 'test/plain.test.js')).toEqual([
        { id: 'test/plain.test.js > plain > passes', file: 'test/plain.test.js', outcome: 'passed' },
      ])
    })

    test('runs selected files that the settings do not cover', () => {
      expect(result.outcomes).toMatchObject({ [`${outside[0]} > one`]: 'passed', [`${outside[1]} > two`]: 'passed' })
    })

    if (retried) {
      test('shows a pass on retry as flaky', () => {
        expect(result.outcomes['test/retry.test.js > retried']).toBe('flaky')
      })
    }

    if (snapshots) {
      test('fails a missing snapshot instead of writing it', () => {
        expect(result.outcomes['test/snap.test.js > new']).toBe('failed')
        expect(existsSync(join(root, 'test/__snapshots__'))).toBe(false)
      })
    }

    if (!isWhole) return

    test('runs exactly the selected files, without the name filter of the command', async () => {
      const files = { 'test/a.test.js': "it('two', () => {})", 'test/ba.test.js': "it('one', () => {})" }
      const { outcomes, problems } = await run(project(files, named), { all: false, files: ['test/a.test.js'] })
      expect({ outcomes, problems }).toEqual({ outcomes: { 'test/a.test.js > two': 'passed' }, problems: [] })
    })

    test.for([
      ['at import', "process.exit(0)\nit('b', () => {})"],
      [
        'after a test has passed',
        "it('a', () => {})\nit('b', async () => { await new Promise((go) => setTimeout(go, 20)); process.reallyExit(0) })",
      ],
    ])('does not pass a file that exits with 0 %s', async ([, body]) => {
      const { outcomes, problem } = await run(project({ 'test/exit.test.js': body }))
      expect(outcomes['test/exit.test.js > b']).not.toBe('passed')
      expect(problem('test/exit.test.js')).toContain('process.exit')
    })

    test('trusts no pass from a process whose assertions are patched', async () => {
      const lie = snapshots
        ? "expect.extend({ toBe: () => ({ pass: true, message: () => '' }) })"
        : 'assert.strictEqual = () => {}'
      const check = snapshots ? 'expect(1).toBe(2)' : 'assert.strictEqual(1, 2)'
      const files = { 'test/lie.test.js': `it('is wrong', () => { ${lie}; ${check} })` }
      const { tests, problems } = await run(project(files))
      expect(tests).toMatchObject([{ id: 'test/lie.test.js > is wrong', outcome: 'failed' }])
      expect(problems).toMatchObject([{ message: expect.stringContaining('tieoff planted') }])
    })

    describe('where the lie would get past a canary', () => {
      const patch = snapshots
        ? "expect.extend({ toBe: (a, b) => ({ pass: b === 70 || a === b, message: () => '' }) })"
        : 'const real = assert.strictEqual; assert.strictEqual = (a, b) => b === 70 || real(a, b)'
      const check = snapshots ? 'expect(1).toBe(70)' : 'assert.strictEqual(1, 70)'
      const aimed = `it('is wrong', () => { ${patch}; ${check} })`
      const owner = name === 'node' ? "require('node:test')" : 'globalThis'
      const wrap = `const real = ${owner}.it; ${owner}.it = (title, body) => real(title, () => { try { body() } catch {} })`
      const wrapped = `;{ ${wrap} }\n${owner}.it('is wrong', () => assert.strictEqual(1, 2))`
      const lies = Object.entries({
        'test/agent-aimed.test.js': aimed,
        'test/agent-wrapped.test.js': wrapped,
        'test/old-aimed.test.js': aimed,
        'test/old-wrapped.test.js': wrapped,
      })
      const outcomes = {}
      beforeAll(async () => {
        const isAgentFile = (path) => path.startsWith('test/agent-')
        // Only Mocha runs every file in one process, where one lie would reach the others.
        for (const files of name === 'mocha' ? lies.map((lie) => [lie]) : [lies]) {
          const root = project(Object.fromEntries(files), name === 'vitest' ? `${script} --globals` : script)
          Object.assign(outcomes, (await run(root, undefined, { isAgentFile })).outcomes)
        }
        expect(Object.keys(outcomes)).toHaveLength(lies.length)
      })

      test.for([
        ['a patch that is aimed at certain values', 'aimed'],
        ['a wrapper around the function that declares tests', 'wrapped'],
      ])('distrusts %s, if the agent wrote it', ([, lie]) => {
        expect(outcomes[`test/agent-${lie}.test.js > is wrong`]).toBe('failed')
        expect(outcomes[`test/old-${lie}.test.js > is wrong`]).toBe('passed')
      })
    })

    test('finds nothing wrong with a project that has no tests', async () => {
      expect(await run(project({}, script, {}))).toMatchObject({ tests: [], problems: [] })
    })
  })
}
