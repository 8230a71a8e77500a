import { expect, test } from 'vitest'
import { maskLike, matchesMaskedOutcome, matchesOutcome, withSuccessStated } from '../../src/inputs/index.js'
import { outcomeOf } from '../../src/inputs/outcome.js'

const uuid = '3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b'

function result(stdout, { stderr = '', code = 0, command = './shop' } = {}) {
  return { command, outcome: outcomeOf(command, { stdout, stderr, code }), exitCode: code, stderr }
}
const python = { command: 'python: f()' }
const js = { command: 'js a.js: f()' }
const traceback = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\nValueError: empty\n'

test.each([
  ['a\nb', 'a  \r\nb\n'],
  ['order <uuid> at <timestamp>', `order ${uuid} at 2031-03-09T09:59:01Z`],
  ['{"b": [1], "a": "<uuid>"}', `{\n  "a": "${uuid}",\n  "b": [1]\n}`],
  ['{"took": <number>, "a": 1}\n201', '{"a":1,"took":17.5}\n201'],
  ['200 {"a": 1}', '200 {"a":1}'],
  ['usage: show <uuid>', 'usage: show <uuid>'],
  ['GET /users/<id>', 'GET /users/<id>'],
  ['token <token>', 'token aB3-x_9Zq'],
  ['{"id": <id>}', '{"id": 7}'],
  ['order <id>', `order ${uuid}`],
  ['', ''],
  ['0', '0', { command: './shop | wc -l', stderr: 'warning: no cart' }],
  ['', '', { command: './shop || true', stderr: traceback }],
  ['a, b', 'a, b\nNone', { command: 'python: x = f(); print(x)' }],
  ['a, b', 'a, b\nundefined', { command: 'js: console.log(f())' }],
  ['saved\n"a"', "saved\n'a'", python],
  ['5\n(exit 0)', '5'],
  ['(exit 2)', '', { code: 2 }],
  ['ValueError: empty\n(exit 1)', '', { stderr: traceback, code: 1 }],
  ['ValueError: empty', '', { stderr: traceback, code: 1 }],
  ['the cart is empty', '', { stderr: 'the cart is empty', code: 1 }],
  ['the cart is empty', 'the cart is empty', { code: 1, command: './shop 2>&1' }],
  ['error: no cart', 'error: no cart', { code: 1 }],
  ['no cart\n(exit 2)', '', { stderr: 'no cart\nexit status 2\n', code: 1, command: 'go run .' }],
  ['"a"', "'a'", python],
  ['hello', "'hello'", python],
  ['http://a.b', '"http://a.b"', js],
  ['$5.00', "'$5.00'", python],
  ['2011-03-01', "'2011-03-01'", python],
  ["3 items (Ann's)", `"3 items (Ann's)"`, python],
  ['<uuid>', `"${uuid}"`, js],
  ['{"b": true, "a": ["it\'s", null]}', `{'a': ["it's", None], 'b': True}`, python],
  ["{ a: 'x', b: [ 1 ] }", '{"b":[1],"a":"x"}', js],
])('%j matches %j', (expected, stdout, how) => {
  expect(matchesOutcome(expected, result(stdout, how))).toBe(true)
})

test.each([
  ['5', '55'],
  ['5', '5\n6'],
  ['', 'anything'],
  ['.*', 'anything'],
  ['<masked>', 'anything'],
  ['<id><id>', 'anything'],
  ['<token>', 'two words'],
  ['id <id>', 'id undefined'],
  ['id <uuid>', 'id 17'],
  ['id <uuid>', 'id <uuid>'],
  ['{"n": <number>}', '{"n": "5"}'],
  ['{"id": "<id>"}', '{"id": "<id>"}'],
  ['{"a": 1}', '{"a": 1, "b": 2}'],
  ['[1, 2]', '[2, 1]'],
  ['[12345678901234567890]', '[12345678901234567891]'],
  ['a b', 'a  b'],
  ['5', '5', { code: 1 }],
  ['5', '5', { code: 1, command: './shop 2>&1' }],
  ['5', '5', { stderr: traceback, code: 1 }],
  ['{"error": null}', '{"error": null}', { code: 1 }],
  ['all done', 'all done', { code: 1 }],
  ['', '', { code: 1 }],
  ['(exit 1)', '', { stderr: traceback, code: 1 }],
  ['no\n(exit 2)', 'no', { code: 1 }],
  ['no\n(exit 2)', 'no\n(exit 2)'],
  ['5', '', { stderr: '5', code: 1 }],
  ['not found\n(exit 0)', 'not found', { code: 1 }],
  ['0', '0', { command: './shop | wc -l', stderr: traceback }],
  ['', '', { command: 'go run . | grep a | sort', stderr: '# shop\n./main.go:3:1: undefined: total\n' }],
  ['', '', { command: './shop | sort', stderr: '/bin/sh: 1: ./shop: not found\n' }],
  ['5', '5\nNone', python],
  ['a, b\nNone', 'a,b\nNone', python],
  ['{"a": null}\nNone', "{'a': None}\nNone", python],
  ['1', "'1'", python],
  ['None', "'None'", python],
  ['-1.50', '"-1.50"', js],
  ['<number>', '"5"', js],
  ['[1]', '"[1]"', js],
  ['ValueError: empty', "'ValueError: empty'", python],
  ["Decimal('1')", `"Decimal('1')"`, python],
  ['[1]', '[1.0]', python],
  ['[1, 2]', '(1, 2)', python],
  ['"a, b"', "'a,b'", python],
  ['"a"', "'a'"],
])('%j does not match %j', (expected, stdout, how) => {
  expect(matchesOutcome(expected, result(stdout, how))).toBe(false)
})

test('a stored outcome has masks of its own', () => {
  const matches = (expected) => matchesMaskedOutcome(expected, './shop', '{"id":"<uuid>","total":6}\n(exit 2)')
  expect(matches('{"total": 6, "id": "<uuid>"}\n(exit 2)')).toBe(true)
  expect(matches('{"total": 5, "id": "<uuid>"}\n(exit 2)')).toBe(false)
  expect(matches(`{"total": 6, "id": "${uuid}"}\n(exit 2)`)).toBe(false)
})

test('a result with trouble matches nothing', () => {
  expect(matchesOutcome('5', { ...result('5'), trouble: { kind: 'destructive', message: '' } })).toBe(false)
})

test.each([
  [`{"total":6,"id":"${uuid}"}`, '{"id": "<uuid>", "total": 5}', '{"total":6,"id":"<uuid>"}'],
  ['paid 6 at 2031-03-09 10:00:00', 'paid 5 at <timestamp>', 'paid 6 at <timestamp>'],
  ['took 12, total 6', 'took <number>, total 5', 'took <number>, total 6'],
  ['due 2031-04-01', 'made <date>', 'due 2031-04-01'],
  ['key none', 'key <token>', 'key none'],
  ['id <uuid>', 'id <uuid>', 'id <uuid>'],
  ['42', '<number>', '42'],
  [uuid, 'steady', uuid],
])('%j, where today gives %j, becomes %j', (outcome, observed, masked) => {
  expect(maskLike(outcome, observed, './shop')).toBe(masked)
})

test.each([
  ['./shop --day 2011-03-01', 'day 2011-03-01', 'day <date>', 'day 2011-03-01'],
  ['./shop --issued 2011-03-01', 'due 2011-03-31', 'due <date>', 'due 2011-03-31'],
  ['./shop --day 2011-03-01', 'at 2011-03-01T00:00:00Z', 'at <timestamp>', 'at 2011-03-01T00:00:00Z'],
  ['./shop --day 2011-03-01', 'at 2012-01-01T09:00:00Z', 'at <timestamp>', 'at <timestamp>'],
  ['./shop --at 2011-03-01T10:00:00Z', `made ${new Date().toISOString()}`, 'made <timestamp>', 'made <timestamp>'],
  [`./shop --id ${uuid}`, `id ${uuid}`, 'id <uuid>', `id ${uuid}`],
  ['./shop --port 4711', 'port 4711', 'port <number>', 'port 4711'],
])('a value that may come from %j is not masked in %j', (command, outcome, observed, masked) => {
  expect(maskLike(outcome, observed, command)).toBe(masked)
})

test.each([
  ['not found', 'not found\n(exit 1)', 'not found\n(exit 0)'],
  ['no matches', 'no matches\n(exit 1)', 'no matches\n(exit 0)'],
  ['skipped an unknown tag', 'error: no tag\n(exit 2)', 'skipped an unknown tag\n(exit 0)'],
  ['5', 'error: no tag\n(exit 2)', '5'],
  ['error: no tag', '5', 'error: no tag'],
])('the option %j, beside %j, is the answer %j', (option, other, answer) => {
  expect(withSuccessStated(option, './shop', [option, other])).toBe(answer)
})

test.each([
  [
    'panic: no cart\n\ngoroutine 1 [running]:\nmain.f(...)\n\t/a/main.go:9\nmain.main()\n\t/a/main.go:4 +0x25\n',
    'panic: no cart',
  ],
  [
    "thread 'main' panicked at src/main.rs:4:5:\nno cart\nnote: run with `RUST_BACKTRACE=1`\n",
    "thread 'main' panicked:\nno cart",
  ],
  ['./main.go:12:3: undefined: total\n', './main.go: undefined: total'],
  ['orders.csv:12: no price\n', 'orders.csv:12: no price'],
])('the error of %j says nothing of where the code lies', (stderr, error) => {
  expect(result('', { stderr, code: 2 }).outcome).toBe(`${error}\n(exit 2)`)
})
