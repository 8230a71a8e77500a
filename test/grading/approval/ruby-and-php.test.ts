import { expect, test } from 'vitest'
import { compareUnits, titleOf } from '../../../src/grading/approval/compare-units.js'
import { kindOfUnitEdit } from '../../../src/grading/approval/edit-kinds.js'
import { hasOnlyGainedTests } from '../../../src/support/syntax/normalised-tests.js'

const files = {
  'a_spec.rb': `require 'cart'
RSpec.describe Cart do
  let(:cart) { Cart.new(%w[it's #1]) }
  before do
    cart.open
  end
  # more
  it 'adds' do
    expect(cart.add(2, 3)).to eq(5)
    expect(cart.label).to match /a#b/
  end
  it { is_expected.to be_open }
  context "when printed" do
    it 'has lines' do
      expect(cart.to_s).to eq(<<~TEXT)
# total
  end
      TEXT
    end
  end
end
`,
  'a_test.rb': `require 'test_helper'
class CartTest < ActiveSupport::TestCase
  # more
  def test_adds
    assert_equal 5, add(2, 3)
  end

  test "is open" do
    assert open?
  end
end
`,
  'ATest.php': `<?php
use PHPUnit\\Framework\\TestCase;
final class CartTest extends TestCase
{
    # more
    public function testAdds(): void
    {
        $this->assertSame(5, add(2, 3));
    }

    #[Test]
    public function prints(): void
    {
        $this->assertSame(<<<'TEXT'
            // it's }
            TEXT, show());
    }
}
`,
}
const edited = (path, from, to) => files[path].replace(from, () => to)
const editsOf = (path, from, to) =>
  compareUnits([{ path, old: files[path], now: edited(path, from, to) }]).map(
    (edit) => `${kindOfUnitEdit(edit)}: ${titleOf(edit.old ?? edit.now)}`,
  )

test.for([
  ['a_spec.rb', '# more', "it 'is new' do\n    expect(1).to eq(1)\n  end"],
  ['a_spec.rb', '# more', 'it { is_expected.to be_new }'],
  [
    'a_spec.rb',
    '# more',
    "context 'new' do\n    let(:cart) { 1 }\n    before do\n      a\n    end\n    it('a') { b }\n  end",
  ],
  ['a_spec.rb', "require 'cart'", "require 'cart'\nrequire 'tax'"],
  ['a_test.rb', '# more', 'def test_new\n    assert true\n  end\n  test "newer" do\n    assert true\n  end'],
  ['ATest.php', '# more', 'public function testNew() { $this->assertTrue(true); }'],
  ['ATest.php', '# more', '/** @test */\n    public function is_new() { $this->assertTrue(true); }'],
])('an added test is no edit in %s: %#', ([path, from, to]) => {
  expect(editsOf(path, from, to)).toEqual([])
  expect(hasOnlyGainedTests(path, files[path], edited(path, from, `${from}\n  ${to.replace(from, '').trim()}`))).toBe(
    true,
  )
})

test.for([
  ['a_spec.rb', "'adds'", '"sums"'],
  ['a_spec.rb', '# more', 'let(:other) { 1 }'],
  ['a_test.rb', '"is open"', "'opens'"],
  ['ATest.php', 'testAdds', 'testSums'],
])('a new name is no edit in %s: %#', ([path, from, to]) => {
  expect(editsOf(path, from, to)).toEqual([])
})

test.for([
  ['a_spec.rb', 'eq(5)', 'eq(6)', 'expectation: Cart > adds'],
  ['a_spec.rb', 'a#b', 'a#c', 'expectation: Cart > adds'],
  ['a_spec.rb', '# total', '# sum', 'expectation: Cart > when printed > has lines'],
  ['a_spec.rb', 'to be_open', 'to be_shut', 'expectation: Cart > it { is_expected.to be_open }'],
  ['a_spec.rb', "it 'adds'", "xit 'adds'", 'skipped: Cart > adds'],
  ['a_spec.rb', '#1', '#2', 'other: Cart > cart'],
  ['a_spec.rb', 'cart.open', 'cart.shut', 'other: Cart > before'],
  ['a_spec.rb', '# more', 'after { stub }', 'other: Cart > after'],
  ['a_spec.rb', '# more', 'let!(:other) { stub }', 'other: Cart > other'],
  ['a_test.rb', '5,', '6,', 'expectation: CartTest > test_adds'],
  ['a_test.rb', 'assert_equal', 'skip\n    assert_equal', 'skipped: CartTest > test_adds'],
  ['a_test.rb', 'assert open?', 'refute open?', 'expectation: CartTest > is open'],
  ['a_test.rb', '# more', 'def setup\n    stub\n  end', 'other: CartTest > setup'],
  ['ATest.php', '(5,', '(6,', 'expectation: CartTest > testAdds'],
  ['ATest.php', "it's", 'it is', 'expectation: CartTest > prints'],
  ['ATest.php', '$this->assertSame(5', '$this->markTestSkipped(); $this->assertSame(5', 'skipped: CartTest > testAdds'],
  ['ATest.php', '# more', 'protected function setUp(): void { stub(); }', 'other: CartTest > setUp'],
])('in %s, `%s` to `%s` is an edit', ([path, from, to, edit]) => {
  expect(editsOf(path, from, to)).toEqual([edit])
  expect(hasOnlyGainedTests(path, files[path], edited(path, from, to))).toBe(false)
})
