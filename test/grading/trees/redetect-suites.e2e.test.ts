import { realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { add, makeRepo, nodeProject, plan, put, statuses } from '../../support/repo.js'

const modules = realpathSync(fileURLToPath(new URL('../../../node_modules', import.meta.url)))
const script = (command) => put('package.json', JSON.stringify({ scripts: { test: command } }))

test('a step whose Replaces names the test script may change the runner, and no other step may', async () => {
  const ported = `it('one is 1', () => require('assert').equal(require('../lib.js').one, 1))`
  const rows = [
    ['Move to Mocha', '', '', '`grep -c mocha package.json` → `1`', 'package.json, test/old.test.js'],
    ['Add two'],
  ]
  const repo = makeRepo(
    { ...nodeProject, 'CHAIN.md': plan(rows, `setup: ln -sfn ${modules} node_modules`), '.gitignore': 'node_modules' },
    { PATH: `${process.env.PATH}:${modules}/.bin` },
  )
  const summary = await repo.run(
    {
      1: `${script('mocha')}${put('test/old.test.js', ported)}`,
      2: `${script('mocha --grep nothing')}${add('exports.one = 2')}`,
    },
    '--repairs',
    '0',
  )
  expect(statuses(summary)[0], summary.stderr).toBe('verified')
  expect(summary.stderr).toContain('test/old.test.js > one is 1')
  expect(statuses(summary)[1]).not.toMatch(/verified|no-regressions/)
})

test('an approval of tests that have moved to another runner includes its settings', async () => {
  const ported = `test('one is 2', () => require('assert').equal(require('../lib.js').one, 2))`
  const repo = makeRepo(
    {
      ...nodeProject,
      'CHAIN.md': plan([['Move to Mocha']], `repairs: 0\nsetup: ln -sfn ${modules} node_modules`),
      '.gitignore': 'node_modules',
    },
    { PATH: `${process.env.PATH}:${modules}/.bin` },
  )
  const summary = await repo.run({
    1: `${script('mocha')}${put('.mocharc.json', '{ "ui": "tdd" }')}${put('test/old.test.js', ported)}
      ${add('exports.one = 2')}`,
  })
  expect(statuses(summary), summary.stderr).toEqual(['waiting'])
  expect(summary.steps[0].needsApproval.paths).toContain('.mocharc.json')
})
