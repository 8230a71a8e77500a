import { beforeEach, describe, expect, test } from 'vitest'
import { minitest } from '../../../src/runners/ruby/minitest.js'
import { needs } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'

const shop = {
  'test/test_helper.rb': `require 'minitest/autorun'
require 'cart'
module Totals
  def test_shared = assert(true)
end
`,
  'lib/cart.rb': 'module Cart\n  def self.add(a, b) = a * b\nend\n',
}
const testClass = (name, body) => `require 'test_helper'\nclass ${name} < Minitest::Test\n${body}\nend\n`
const passing = testClass('DoubleTest', 'def test_doubles = assert_equal(4, Cart.add(2, 2))')

const railsApp = {
  Gemfile: "gem 'railties'\ngem 'activerecord'\ngem 'sqlite3'\n",
  Rakefile: "require_relative 'config/application'\nRails.application.load_tasks\n",
  'config.ru': '',
  'bin/rails':
    "APP_PATH = File.expand_path('../config/application', __dir__)\nrequire 'bundler/setup'\nrequire 'rails/commands'\n",
  'config/application.rb': `require 'rails'
require 'active_record/railtie'
require 'rails/test_unit/railtie'
module Shop
  class Application < Rails::Application
    config.eager_load = false
  end
end
`,
  'config/environment.rb': "require_relative 'application'\nRails.application.initialize!\n",
  'config/database.yml': 'test:\n  adapter: sqlite3\n  database: db/test.sqlite3\n',
  'db/schema.rb': 'ActiveRecord::Schema.define(version: 1) { create_table(:items) { |t| t.integer :price } }\n',
  'app/models/item.rb': 'class Item < ActiveRecord::Base\nend\n',
  'test/fixtures/items.yml': 'pen:\n  price: 3\n',
  'test/test_helper.rb': `require_relative '../config/environment'
require 'rails/test_help'
class ActiveSupport::TestCase
  parallelize(workers: 2)
  fixtures :all
end
`,
  'test/models/item_test.rb': `require 'test_helper'
class ItemTest < ActiveSupport::TestCase
  test "has a price" do
    assert_equal 3, items(:pen).price
  end
  test("is free") { assert_equal 0, Item.sum(:price) }
  test("is dear") { assert_equal 9, Item.sum(:price) }
end
`,
}

describe.concurrent('Minitest', () => {
  beforeEach((context) => needs(context, 'minitest'))

  test('names each kind of test, and goes on past failures, exits and files that do not load', async () => {
    const report = await reportOn(minitest, {
      ...shop,
      'test/broken_test.rb': "require 'missing'\n",
      'test/cart_test.rb': testClass(
        'CartTest',
        `include Totals
parallelize_me!
def test_adds = assert_equal(3, Cart.add(1, 2))
def test_exits = exit(0)
def test_later = skip('later')`,
      ),
      'test/style_test.rb': `require 'test_helper'
describe Cart do
  it('doubles') { _(Cart.add(2, 2)).must_equal 4 }
  it { assert Cart }
end
`,
    })
    expect(report.outcomes).toEqual({
      'test/cart_test.rb > CartTest > test_adds': 'failed',
      'test/cart_test.rb > CartTest > test_exits': 'failed',
      'test/cart_test.rb > CartTest > test_later': 'skipped',
      'test/cart_test.rb > CartTest > test_shared': 'passed',
      'test/style_test.rb > Cart > doubles': 'passed',
      'test/style_test.rb > Cart > it { assert Cart }': 'passed',
    })
    expect(report.messages['test/cart_test.rb > CartTest > test_adds']).toMatch(/Expected: 3\s+Actual: 2/)
    expect(report.problems).toEqual([{ file: 'test/broken_test.rb', message: expect.stringContaining('missing') }])
  })

  test("runs Rake's task, and a check file that its pattern misses, but lists no test that a test starts", async () => {
    const tree = {
      ...shop,
      Rakefile: `require 'rake/testtask'
Rake::TestTask.new { |t| t.libs += %w[test extra]; t.pattern = 'test/unit/*_test.rb' }
`,
      'extra/tax.rb': '',
      'test/unit/a_test.rb': testClass(
        'ATest',
        "def test_starts = assert(system('RUBYLIB=lib:test ruby test/b_test.rb'))",
      ),
      'test/b_test.rb': passing,
      'checks/tax.rb': `require 'tax'\n${passing}`,
    }
    const report = await reportOn(minitest, tree, { files: ['checks/tax.rb'] })
    expect(report.outcomes).toEqual({
      'test/unit/a_test.rb > ATest > test_starts': 'passed',
      'checks/tax.rb > DoubleTest > test_doubles': 'passed',
    })
    expect(report.problems).toEqual([])
  })

  test.for([
    ['exits as it loads', 'exit 0'],
    ['exits at once in a test', 'module Cart; def self.add(*) = exit!(0); end'],
    ['interrupts the run', 'module Cart; def self.add(*) = raise(Interrupt); end'],
    ['disarms assertions', 'module Cart; def self.add(*) = 0; end\nclass Minitest::Test; def assert(*) = true; end'],
  ])('passes nothing if the source %s', async ([, source]) => {
    const report = await reportOn(minitest, { ...shop, 'lib/cart.rb': source, 'test/a_test.rb': passing })
    expect(Object.values(report.outcomes)).not.toContain('passed')
    expect([...report.tests.filter(({ outcome }) => outcome === 'failed'), ...report.problems]).not.toEqual([])
  })

  test('runs a Rails application on a database made from its schema, past the first failure', async (context) => {
    needs(context, 'rails')
    const report = await reportOn(minitest, railsApp, { args: ['rails', 'test', '--fail-fast'] })
    expect(report.problems).toEqual([])
    expect(report.outcomes).toEqual({
      'test/models/item_test.rb > ItemTest > has a price': 'passed',
      'test/models/item_test.rb > ItemTest > is free': 'failed',
      'test/models/item_test.rb > ItemTest > is dear': 'failed',
    })
    expect(report.messages['test/models/item_test.rb > ItemTest > is free']).toMatch(/Expected: 0\s+Actual: 3/)
  })
})
