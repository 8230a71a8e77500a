import { expect, test } from 'vitest'
import { counts, isGreen, outcomes, problems, read } from '../reports.js'

const suite = (body, attributes = '') => read(`<testsuite ${attributes}>${body}</testsuite>`)
const pass = '<testcase name="t"/>'
const fail = '<testcase name="t"><failure message="no"/></testcase>'
const skip = '<testcase name="t"><skipped/></testcase>'

test.each([
  ['', '<system-out>failure</system-out><!-- <failure/> -->', 'passed'],
  ['', '<failure/>', 'failed'],
  ['', '<error/>', 'failed'],
  ['', '<skipped/><failure/><error/>', 'failed'],
  ['', '<skipped type="todo"/><failure/>', 'skipped'],
  ['', '<skipped type="pytest.xfail"/>', 'skipped'],
  ['', '<flakyFailure/>', 'flaky'],
  ['', '<flakyError/>', 'flaky'],
  ['', '<flakyFailure/><failure/>', 'failed'],
  ['', '<flakyFailure/><skipped/>', 'skipped'],
  ['', '<failure/><rerunFailure/><rerunError/>', 'failed'],
  ['', '<rerunFailure/>', 'failed'],
  ['status="notrun"', '', 'skipped'],
  ["status='disabled'", '', 'skipped'],
  ['status="run" result="skipped"', '', 'skipped'],
  ['status="failed"', '', 'failed'],
  ['status="passed"', '<failure/>', 'failed'],
])('a case with [%s] and [%s] is %s', (attributes, body, outcome) => {
  expect(outcomes(suite(`<testcase name="t" ${attributes}>${body}</testcase>`))).toEqual({ t: outcome })
})

test.each([
  [fail + fail + pass, ['flaky']],
  [pass + fail, ['passed', 'failed']],
  [pass + fail + pass, ['passed', 'failed', 'passed']],
  [fail + pass + pass, ['failed', 'passed', 'passed']],
  [fail + skip, ['failed', 'skipped']],
  [fail + skip + pass, ['failed', 'skipped', 'passed']],
  [`${fail}<testcase name="t" classname="Other"/>`, ['failed', 'passed']],
  [`${fail}<testcase name="t" file="other.py"/>`, ['failed', 'passed']],
  [`${fail}<testcase name="t" line="9"/>`, ['failed', 'passed']],
  [`<testsuite>${fail}</testsuite><testsuite>${pass}</testsuite>`, ['failed', 'passed']],
])('repeats merge only when failures end in one pass: %#', (body, expected) => {
  expect(Object.values(outcomes(suite(body)))).toEqual(expected)
})

test('repeats outside any suite are different tests', () => {
  expect(outcomes(read(`<testsuites>${fail}${pass}</testsuites>`))).toEqual({ t: 'failed', 't (2)': 'passed' })
})

test('counts come from cases at any depth, not from headers', () => {
  const report = suite(`${pass}<testsuite name="a"><testsuite name="b">${fail}</testsuite></testsuite>`, 'tests="90"')
  expect(outcomes(report)).toEqual({ t: 'passed', 'a > b > t': 'failed' })
  expect(report.problems).toEqual([])
})

test('a failure that no case holds is a problem', () => {
  expect(problems(suite(`${pass}<error message="hook broke"/>`, 'name="cart"'))).toEqual([
    'cart failed outside its test cases\nhook broke',
  ])
  expect(problems(suite(pass, 'errors="1"'))).toEqual([expect.stringContaining('header counts failures')])
  const missing = '<testcase name="u"><skipped message="Unable to find executable"/></testcase>'
  expect(problems(suite(pass + missing))).toEqual(['u could not start: Unable to find executable'])
})

test('a header that counts a retry or a failing todo is no problem', () => {
  expect(isGreen(suite(fail + pass, 'failures="1"'))).toBe(true)
  expect(isGreen(suite(`${pass}<testcase name="u"><skipped type="todo"/><failure/></testcase>`, 'failures="1"'))).toBe(
    true,
  )
})

test.each([
  ['name="a.test.js"', 'classname="a.test.js" name="cart &gt; adds"', 'a.test.js > cart > adds', 'a.test.js'],
  ['name="test\\a.js"', 'classname="cart adds" name="cart adds"', 'test/a.js > cart adds', 'test/a.js'],
  ['name="pytest"', 'classname="t.C" file="./t.py" name="test[a b-#1]"', 't.py > t.C > test[a b-#1]', 't.py'],
  ['name="cart" file="c.js"', 'classname="adds" name="cart adds"', 'c.js > cart > cart adds', 'c.js'],
  ['name="shop.CartTest"', 'classname="shop.CartTest" name="größe (5 ms)"', 'shop.CartTest > größe (5 ms)', undefined],
  ['name="t.C-20300101120000"', 'classname="t.C" name="adds"', 't.C > adds', undefined],
  ['name="Node.js"', 'classname="test" name="says &amp;quot;hi&amp;quot;"', 'Node.js > says "hi"', undefined],
])('suite %s and case %s give the id %s', (suiteAttributes, attributes, id, file) => {
  expect(suite(`<testcase ${attributes}/>`, suiteAttributes).tests).toEqual([{ id, file, outcome: 'passed' }])
})

test('control characters and terminal escapes are tolerated, raw or as references', () => {
  const body = '<failure message="&#27;[31mred&#x1B;[0m">\x1b[31mred\x1b[0m\x00\x08&#0; &#55357;&#56832;\x1b</failure>'
  expect(suite(`<testcase name="\x1b[1mt\x1b[0m">${body}</testcase>`).tests).toEqual([
    { id: 't', outcome: 'failed', message: 'red 😀' },
  ])
})

test('the message comes from the body, and from the attribute where that adds to it', () => {
  const messageOf = (failure) => suite(`<testcase name="t">${failure}</testcase>`).tests[0].message
  expect(messageOf('<failure message="1 is not 2">  at f (a.js:1:2)</failure>')).toBe('1 is not 2')
  const listing = 'def test_a():\n&gt;       assert secret() == 2\nE       assert 1 == 2'
  expect(messageOf(`<failure message="${listing}"><![CDATA[${listing.replace('&gt;', '>')}]]></failure>`)).toBe(
    'assert 1 == 2',
  )
})

test('joined documents are all read, and one that is cut short spoils the file', () => {
  const first = `<?xml version="1.0"?>\n<testsuite name="a">${pass}</testsuite>\n<!-- end -->\n`
  const second = `<?xml version="1.0"?>\n<testsuite name="b">${fail}</testsuite>`
  expect(counts(read(first + second))).toMatchObject({ passed: 1, failed: 1 })
  expect(read(first + second.slice(0, -3)).unreadable).toBe(true)
  expect(read(`${first}${fail}</testsuite>`).unreadable).toBe(true)
})

test('entities are never expanded', () => {
  const report = read(
    '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY x "y">]><testsuite><testcase name="&x;"/></testsuite>',
  )
  expect(problems(report)).toEqual([expect.stringContaining('undefined entity')])
})
