import { expect, test } from 'vitest'
import { detectSettings } from '../../../src/runners/detect-settings.js'
import { minitest } from '../../../src/runners/ruby/minitest.js'
import { rspec } from '../../../src/runners/ruby/rspec.js'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { frozenFiles } from '../../support/runner.js'

const projectOf = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })
const specs = { 'spec/a_spec.rb': 'describe(A) {}' }
const tests = { 'test/a_test.rb': '', 'test/test_helper.rb': "require 'rails/test_help'" }
const testUnit = { 'test/a_test.rb': "require 'test/unit'" }

test.for([
  ['specs', specs, ['RSpec']],
  ['tests', tests, ['Minitest']],
  ['both', { ...specs, ...tests }, ['RSpec', 'Minitest']],
  ["Minitest's specs", { ...specs, 'spec/spec_helper.rb': "require 'minitest/autorun'" }, ['Minitest']],
  ['a helper left over', { ...specs, 'test/test_helper.rb': tests['test/test_helper.rb'] }, ['RSpec']],
  ['test-unit', testUnit, []],
])('detects the runners of a project with %s', async ([, files, runners]) => {
  expect((await detectSettings(projectOf(files), [], () => true)).runners).toEqual(runners)
})

test('installs a bundle only where a Gemfile serves tests or an application', async () => {
  const setupOf = async (files) => (await detectSettings(projectOf(files), [], () => true)).settings.setup
  expect(await setupOf({ ...specs, ...tests, Gemfile: '' })).toEqual([expect.stringContaining('bundle install')])
  expect(await setupOf(specs)).toEqual([])
  expect(await setupOf({ Gemfile: "gem 'jekyll'" })).toEqual([])
})

test.for([
  ['bundle exec rspec -t fast', specs, 'RSpec'],
  ['bin/spring rspec', specs, 'RSpec'],
  ['RAILS_ENV=test bin/rails test test/models', tests, 'Minitest'],
  ['bundle exec rake test', tests, 'Minitest'],
  ['bundle exec rake test', testUnit, 'bundle exec rake test'],
  ['bin/rails test:prepare', tests, 'bin/rails test:prepare'],
])('follows `%s`', async ([command, files, name]) => {
  expect(await findSuites(projectOf(files), [{ dir: '', command }], [])).toMatchObject([{ name }])
})

test.for([
  [specs, 'rspec'],
  [{ ...specs, Gemfile: '' }, 'bundle exec rspec'],
  [{ ...tests, Rakefile: '' }, 'rake test'],
  [{ ...tests, Gemfile: '', 'bin/rails': '' }, 'bin/rails test'],
])('names a command that the agent can run: %#', async ([files, command]) => {
  expect(await findSuites(projectOf(files), undefined, [])).toMatchObject([{ startedBy: { command } }])
})

test('gives a check file to the runner that it is written for', async () => {
  const checks = { 'checks/a_spec.rb': 'describe(A) {}', 'checks/a_test.rb': '', 'checks/b.rb': 'Minitest::Test' }
  const suites = await findSuites(projectOf({ ...specs, ...tests, ...checks }), undefined, Object.keys(checks))
  const owners = Object.keys(checks).map((file) => suites.find((suite) => suite.canRun(file)).name)
  expect(owners).toEqual(['RSpec', 'Minitest', 'Minitest'])
})

test.for([
  [
    rspec,
    ['.rspec', 'Rakefile', 'boot.rb', 'packs/a/spec/a_spec.rb', 'packs/a/spec/support/b.rb', 'spec/factories/a.rb'],
  ],
  [minitest, ['Rakefile', 'bin/rails', 'config/environments/test.rb', 'test/fixtures/a.yml', 'test/test_helper.rb']],
])('freezes the tests and leaves the product', async ([runner, frozen]) => {
  const product = ['Gemfile', 'app/models/ab_test.rb', 'lib/shop.rb', 'lib/tasks/a.rake', 'db/schema.rb']
  const tree = Object.fromEntries([...frozen, ...product].map((file) => [file, '-r ./boot --require lib/shop']))
  expect(await frozenFiles(runner, tree)).toEqual(frozen)
})
