import { join } from 'node:path'
import { execa } from 'execa'
import { beforeAll, describe, expect, test } from 'vitest'
import { memoize } from '../../../src/support/memo.js'
import { makeFolder } from '../../support/files.js'
import { isThorough } from '../../support/thorough.js'
import { describeRunner } from './contract.js'
import { makeProject, runProject } from './project.js'

/** Installs each list of packages once, and gives its node_modules. */
const install = memoize(async (packages: string) => {
  const root = makeFolder({ 'package.json': '{}' })
  await execa('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...packages.split(' ')], { cwd: root })
  return join(root, 'node_modules')
})

describe.for([
  ['vitest', ['vitest@1']],
  // The versions on either side of it meet the whole contract.
  ['vitest', ['vitest@2'], isThorough],
  ['vitest', ['vitest@3']],
  ['jest', ['jest@24', 'jest-circus@24']],
  ['jest', ['jest@29']],
  ['mocha', ['mocha@8']],
])('other versions of %s', ([name, packages, isWhole]) => {
  let modules: string
  beforeAll(async () => {
    modules = await install(packages.join(' '))
  })
  describeRunner(packages[0], name, () => ({ modules }), isWhole)
})

test('node:test runs TypeScript through tsx, however the script spells that', async () => {
  const modules = await install('tsx')
  const body = "import { test } from 'node:test'\nconst n: number = 1\ntest('typed', () => {})"
  for (const script of ['tsx --test test/*.ts', "node --import=tsx/esm --test 'test/**/*.ts'"]) {
    const manifest = JSON.stringify({
      type: script.startsWith('tsx') ? 'commonjs' : 'module',
      scripts: { test: script },
    })
    const root = makeProject(script, { 'package.json': manifest, 'test/a.ts': body }, ['tsx'], modules)
    const { outcomes, problems } = await runProject(root)
    expect({ outcomes, problems }).toEqual({ outcomes: { 'test/a.ts > typed': 'passed' }, problems: [] })
  }
})

test('Jest 29 shows an expected failure as skipped, in workers too', async () => {
  const body = "describe('d', () => { test.failing('expected', () => expect(1).toBe(2)); test('plain', () => {}) })"
  const files = { 'a.test.js': body, 'b.test.js': body }
  const { tests, problems } = await runProject(makeProject('jest -w 2', files, ['jest'], await install('jest@29')))
  expect(tests.map(({ outcome }) => outcome)).toEqual(['skipped', 'passed', 'skipped', 'passed'])
  expect(problems).toEqual([])
})
