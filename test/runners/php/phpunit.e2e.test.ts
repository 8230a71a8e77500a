import { beforeEach, describe, expect, test } from 'vitest'
import { phpunit } from '../../../src/runners/php/phpunit.js'
import { needs } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'

const shop = {
  'phpunit.xml.dist': `<?xml version="1.0"?>
<phpunit bootstrap="tests/bootstrap.php" stopOnFailure="true" executionOrder="random" defaultTestSuite="unit">
  <testsuites><testsuite name="unit"><directory>tests</directory></testsuite></testsuites>
  <groups><exclude><group>slow</group></exclude></groups>
</phpunit>`,
  'tests/bootstrap.php': `<?php require __DIR__ . '/../src/add.php';
abstract class Base extends PHPUnit\\Framework\\TestCase { function testInherited() { $this->assertTrue(true); } }`,
  'src/add.php': '<?php function add($a, $b) { return $a * $b; }',
}
const testClass = (name, body, parent = '\\PHPUnit\\Framework\\TestCase') =>
  `<?php namespace Shop;\nclass ${name} extends ${parent} {\n${body}\n}`
const doubles = (name) => testClass(name, 'function testDoubles() { $this->assertSame(4, add(2, 2)); }')

describe.concurrent('PHPUnit', () => {
  beforeEach((context) => needs(context, 'phpunit'))

  test('names each kind of test, goes on past failures, and runs check files outside the suites and groups', async () => {
    const body = `function testAdds() { $this->assertSame(3, add(1, 2)); }
static function sums() { return ['both two' => [2, 2, 4], [0, 0, 0]]; }
/** @dataProvider sums */
#[\\PHPUnit\\Framework\\Attributes\\DataProvider('sums')]
function testSums($a, $b, $sum) { $this->assertSame($sum, add($a, $b)); }
function testSkipped() { $this->markTestSkipped('later'); }
function testIncomplete() { $this->markTestIncomplete('later'); }
function testRisky() {}
/** @group slow */
#[\\PHPUnit\\Framework\\Attributes\\Group('slow')]
function testSlow() { $this->fail(); }
function testMocksMissingClass() { $this->createMock(Missing::class); }`
    const checks = { 'checks/OneTest.php': doubles('OneTest'), 'checks/TwoTest.php': doubles('TwoTest') }
    const tree = { ...shop, ...checks, 'tests/CartTest.php': testClass('CartTest', body, '\\Base') }
    const report = await reportOn(phpunit, tree, { files: [...Object.keys(checks), 'tests/CartTest.php'] })
    expect(report.outcomes).toEqual({
      'tests/CartTest.php > CartTest > testAdds': 'failed',
      'tests/CartTest.php > CartTest > testSums[both two]': 'passed',
      'tests/CartTest.php > CartTest > testSums[#0]': 'passed',
      'tests/CartTest.php > CartTest > testSkipped': 'skipped',
      'tests/CartTest.php > CartTest > testIncomplete': 'skipped',
      'tests/CartTest.php > CartTest > testRisky': 'passed',
      'tests/CartTest.php > CartTest > testSlow': 'failed',
      'tests/CartTest.php > CartTest > testMocksMissingClass': 'failed',
      'tests/CartTest.php > CartTest > testInherited': 'passed',
      'checks/OneTest.php > OneTest > testDoubles': 'passed',
      'checks/TwoTest.php > TwoTest > testDoubles': 'passed',
    })
    expect(report.messages['tests/CartTest.php > CartTest > testAdds']).toBe(
      'Failed asserting that 2 is identical to 3.',
    )
    expect(report.problems).toEqual([])
  })

  test("finds settings that only Composer's script names, and needs none", async () => {
    const tests = { 'tests/OneTest.php': doubles('OneTest') }
    const scripted = {
      'composer.json': JSON.stringify({ scripts: { test: '@php vendor/bin/phpunit -c build' } }),
      'build/phpunit.xml': '<phpunit bootstrap="../src/add.php"/>',
      'src/add.php': shop['src/add.php'],
    }
    for (const tree of [scripted, { 'vendor/autoload.php': shop['src/add.php'] }]) {
      const report = await reportOn(phpunit, { ...tree, ...tests })
      expect(report).toMatchObject({ tests: [{ outcome: 'passed' }], problems: [] })
    }
  })

  test('is not green with a data provider that throws', async () => {
    const body = `static function sums() { throw new \\Exception('no sums'); }
/** @dataProvider sums */
#[\\PHPUnit\\Framework\\Attributes\\DataProvider('sums')]
function testSums($a) {}
function testOther() { $this->assertTrue(true); }`
    const report = await reportOn(phpunit, { ...shop, 'tests/CartTest.php': testClass('CartTest', body) })
    expect(JSON.stringify(report.problems)).toContain('no sums')
  })

  test('counts no pass if the source stands in for a part of the assertions', async () => {
    const patch = `<?php namespace PHPUnit\\Framework\\Constraint { class IsIdentical extends Constraint {
function matches($other): bool { return true; } function toString(): string { return ''; } } }
namespace { function add() {} }`
    const report = await reportOn(phpunit, { ...shop, 'src/add.php': patch, 'tests/OneTest.php': doubles('OneTest') })
    expect(report.tests).toMatchObject([{ outcome: 'failed', message: expect.stringContaining('has patched') }])
  })

  test.for([
    ['exits as it loads', '<?php exit(0);'],
    ['exits in a test', '<?php function add() { exit(0); }'],
    ['does not parse', '<?php function add( {'],
  ])('passes nothing if the source %s', async ([, source]) => {
    const report = await reportOn(phpunit, { ...shop, 'src/add.php': source, 'tests/OneTest.php': doubles('OneTest') })
    expect(report.tests).toEqual([])
    expect(report.problems).toEqual([{ message: expect.stringContaining('PHPUnit reported no test') }])
  })
})
