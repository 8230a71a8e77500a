import { expect, test } from 'vitest'
import { LiveLine } from '../../../src/cli/terminal/live-line.js'

function makeLine() {
  let now = 0
  const line = new LiveLine('Before the first step', () => now)
  const after = (seconds, type, step) => {
    now += seconds * 1000
    line.follow({ type: 'recorded', event: { type, step, round: 1 }, step: { position: Number(step), total: 2 } })
  }
  return { line, after }
}

test('the clock starts again with each step', () => {
  const { line, after } = makeLine()
  after(1, 'round-started', '1')
  after(40, 'round-ended', '1')
  after(5, 'graded', '1')
  expect(line.text).toMatch(/^Step 1 \(1 of 2\), round 1 · 46/)
  after(3, 'probed', '2')
  expect(line.text).toMatch(/^Step 2 \(2 of 2\) · 3/)
})

test('checks that run beside the agent leave its latest words on the line', () => {
  const { line, after } = makeLine()
  after(0, 'round-started', '1')
  line.show('agent says Reading sum.js')
  line.show('node:test: test/sum.test.js')
  expect(line.text).toMatch(/agent says Reading sum.js$/)
  after(0, 'round-ended', '1')
  line.show('node:test')
  expect(line.text).toMatch(/node:test$/)
})
