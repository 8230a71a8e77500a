import { expect, test } from 'vitest'
import { readGoJson } from '../../../src/test-results/formats/go-json.js'

test("a Go test's assertion comes before a bounded part of its log", () => {
  const log = Array.from({ length: 400 }, (_, id) => `[0.06ms] SELECT * FROM users WHERE id = ${id}\n`)
  const printed = [...log, '    a_test.go:9: Not equal:\n', '        expected: 6\n', '        actual  : 5\n', ...log]
  const events = [{ Action: 'run' }, ...printed.map((Output) => ({ Action: 'output', Output })), { Action: 'fail' }]
  const stream = events.map((event) => JSON.stringify({ Package: 'shop', Test: 'TestTotal', ...event })).join('\n')
  const [{ message }] = readGoJson(stream).tests
  expect(message).toMatch(/^a_test.go:9: Not equal:\n +expected: 6\n +actual {2}: 5\nCaptured output:\n/)
  expect(message.length).toBeLessThan(700)
})
