import { beforeEach, describe, expect, test } from 'vitest'
import { rspec } from '../../../src/runners/ruby/rspec.js'
import { needs } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'

const shop = {
  '.rspec': '--require spec_helper\n--fail-fast\n--order random\n',
  'spec/spec_helper.rb': `require 'cart'
RSpec.configure { |config| config.filter_run_when_matching :focus }
RSpec.shared_examples('a total') { it('is a number') { expect(subject).to be_a(Integer) } }
`,
  'lib/cart.rb': 'module Cart\n  def self.add(a, b) = a * b\nend\n',
}
const spec = (body) => `RSpec.describe Cart do\n${body}\nend\n`
const passing = spec("  it('doubles') { expect(Cart.add(2, 2)).to eq(4) }")

describe.concurrent('RSpec', () => {
  beforeEach((context) => needs(context, 'rspec'))

  test('names each kind of example, and goes on past failures, exits and files that do not load', async () => {
    const report = await reportOn(rspec, {
      ...shop,
      Gemfile: "gem 'rspec'\n",
      'spec/broken_spec.rb': 'RSpec.describe Missing do\nend\n',
      'spec/cart_spec.rb': spec(`  subject { Cart.add(1, 2) }
  it('adds') { is_expected.to eq(3) }
  it { is_expected.to be > 1 }
  it_behaves_like 'a total'
  it('exits') { exit 0 }
  xit('is skipped') {}
  it('is pending') { pending 'later'; raise 'no' }
  context 'at the end' do
    after(:context) { raise 'no cleanup' }
    2.times { it('repeats “é”') {} }
  end`),
    })
    expect(report.outcomes).toEqual({
      'spec/cart_spec.rb > Cart > adds': 'failed',
      'spec/cart_spec.rb > Cart > it { is_expected.to be > 1 }': 'passed',
      'spec/cart_spec.rb > Cart > behaves like a total > is a number': 'passed',
      'spec/cart_spec.rb > Cart > exits': 'failed',
      'spec/cart_spec.rb > Cart > is skipped': 'skipped',
      'spec/cart_spec.rb > Cart > is pending': 'skipped',
      'spec/cart_spec.rb > Cart > at the end > repeats “é”': 'passed',
      'spec/cart_spec.rb > Cart > at the end > repeats “é” (2)': 'passed',
    })
    expect(report.messages['spec/cart_spec.rb > Cart > adds']).toMatch(/expected: 3\s+got: 2/)
    expect(report.problems).toEqual([
      { file: 'spec/broken_spec.rb', message: expect.stringContaining('uninitialized constant Missing') },
      { message: expect.stringContaining('no cleanup') },
    ])
  })

  test('skips what a focus leaves out, and still runs a check file', async () => {
    const tree = { ...shop, 'spec/a_spec.rb': spec("fit('one') {}\nit('two') {}"), 'checks/b_spec.rb': passing }
    const report = await reportOn(rspec, tree, { files: ['checks/b_spec.rb'] })
    expect(report.outcomes).toEqual({
      'spec/a_spec.rb > Cart > one': 'passed',
      'spec/a_spec.rb > Cart > two': 'skipped',
      'checks/b_spec.rb > Cart > doubles': 'passed',
    })
    expect(report.problems).toEqual([])
  })

  test('ignores a coverage threshold that sets the exit status', async () => {
    const report = await reportOn(rspec, { ...shop, 'spec/a_spec.rb': `at_exit { exit 2 }\n${passing}` })
    expect(report).toMatchObject({ tests: [{ outcome: 'passed' }], problems: [] })
  })

  test.for([
    ['exits as it loads', 'exit 0'],
    ['exits at once in a test', 'module Cart; def self.add(*) = exit!(0); end'],
    [
      'disarms `expect`',
      "require 'rspec/expectations'\nmodule Cart; def self.add(*) = 0; end\nclass RSpec::Expectations::ExpectationTarget; def to(*) = true; end",
    ],
  ])('passes nothing if the source %s', async ([, source]) => {
    const report = await reportOn(rspec, { ...shop, 'lib/cart.rb': source, 'spec/a_spec.rb': passing })
    expect(Object.values(report.outcomes)).not.toContain('passed')
    expect(report.problems).not.toEqual([])
  })
})
