import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { failed, makeRepo, nodeProject, nodeTests, plan, statuses } from '../support/repo.js'

test('tests that use a package at ../, git and a variable guard a step, and one that lacks an ignored file halts the run once', async () => {
  const top = "require('child_process').execSync('git describe').toString().trim()"
  const repo = makeRepo({
    ...nodeProject,
    '.gitignore': 'gen\n',
    'package.json': '{ "scripts": { "test": "node --test" }, "dependencies": { "rates": "file:../rates" } }',
    'test/tax.test.js': nodeTests({
      rate: ["lib.one * require('../../rates')", 2],
      version: [`lib.one + ${top}`, '1v3'],
      variable: ['require(process.env.LIBRARY).one', 1],
    }),
    'test/api.test.js': nodeTests({ api: ["lib.one * require('../gen/api')", 1] }),
    'test/key.test.js': nodeTests({ key: ['process.env.SHOP_MODE && lib.one', 1] }),
    'CHAIN.md': plan([['Tidy']], 'repairs: 0'),
  })
  repo.git('tag', 'v3')
  repo.env.LIBRARY = join(repo.root, 'lib.js')
  repo.write({ 'gen/api.js': 'module.exports = 1' })
  writeFiles(repo.top, { 'rates/package.json': '{}', 'rates/index.js': 'module.exports = 2', 'rates/.env': 'A=1' })

  const halted = await repo.run({ 1: 'touch ../rates/new; ls -A ../rates > $LOG/seen; echo exports.one = 5 > lib.js' })
  expect([halted.exitCode, repo.calls()]).toEqual([4, []])
  expect(halted.error).toMatch(/test\/api.test.js: Your checkout has gen, .*copy: \[gen\]/)

  // A cure that is not in the plan counts too, and what is still missing halts nothing.
  repo.env.SHOP_MODE = 'test'
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['failed'])
  expect(failed(resumed.steps[0]).join()).toMatch(/rate.*variable.*version|rate.*version.*variable/)
  expect(failed(resumed.steps[0]).join()).toContain('key.test.js')
  expect(repo.logged('seen')).toBe('index.js\npackage.json\n')
})
