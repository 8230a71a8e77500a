import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { isChanged } from '../../src/inputs/compare/is-changed.js'
import { learnOutcome } from '../../src/inputs/learn-outcome.js'
import { TimeLimits } from '../../src/inputs/run/time-limits.js'

const start = Date.UTC(2031, 2, 9, 10)
const hour = 3_600_000

/** Five runs, from `at`, of a program that is a text, a list of texts in turn, or a function of the time. */
function learnt(program, at = start, command = './shop') {
  const runs = [0, 1, 2, 3, 4].map((index) => {
    const began = at + index * 700
    const texts = [typeof program === 'function' ? program(began + 5) : program].flat()
    const outcome = texts[index % texts.length]
    const ending = outcome === 'hangs' ? { trouble: { kind: 'hangs', message: '' } } : { exitCode: 0 }
    return { command, outcome, stderr: '', began, ended: began + 10, ...ending }
  })
  return learnOutcome({ runs, since: at - 1000 })
}

const expires = (afterMs) => (now) => `expires ${new Date(now + afterMs).toISOString()}`
const order = (total) => () => JSON.stringify({ id: randomUUID(), total })

test.each([
  ['an id', order(5), order(5), false],
  ['a total beside an id', order(5), order(6), true],
  ['the layout of JSON', '{"a":1,"b":2}', '{ "b": 2, "a": 1 }', false],
  ['an expiry that follows the clock', expires(hour), expires(hour), false],
  ['a longer expiry', expires(hour), expires(24 * hour), true],
  ['a fixed id that turns random', 'id 7', () => `id ${randomUUID()}`, true],
  ['an order that turns random', 'a b', ['a b', 'b a'], true],
  ['an order that was random', ['a b c', 'b a c'], 'c b a', false],
  ['a random order on both sides', ['a b', 'b a'], ['b a', 'a b'], false],
  ['a random order that is gone', ['a b', 'b a'], 'nothing', true],
  ['a new hang', '5', 'hangs', true],
  ['an old hang', 'hangs', 'hangs', false],
])('%s', (_, before, after, expected) => {
  expect(isChanged(learnt(before), learnt(after, start + 2 * hour))).toBe(expected)
})

test("today's date is masked, unless the input names it", () => {
  expect(learnt('due 2031-03-09').result.outcome).toBe('due <date>')
  expect(learnt('due 2031-03-09', start, './shop due 2031-03-09').result.outcome).toBe('due 2031-03-09')
})

test('the length of a body that varies is masked, and that of a steady one is not', () => {
  const response = (body) => `HTTP/1.1 200 OK\nContent-Length: 36\n\n${body}`
  expect(learnt(() => response(randomUUID())).result.outcome).toBe(
    'HTTP/1.1 200 OK\nContent-Length: <number>\n\n<uuid>',
  )
  expect(learnt(response('steady')).result.outcome).toBe(response('steady'))
})

test('a hundred hanging inputs take minutes, and a first compile has more time', () => {
  const limits = new TimeLimits(undefined)
  expect(limits.limitFor('go run . list')).toBe(300_000)
  let totalMs = 0
  for (let index = 0; index < 100; index++) {
    totalMs += limits.limitFor('./shop')
    limits.noteHang('./shop')
  }
  expect(totalMs).toBeLessThan(6 * 60_000)
  expect(new TimeLimits(1000).limitFor('go run .')).toBe(1000)
})
