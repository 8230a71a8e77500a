import { expect, test } from 'vitest'
import { compareSpeed } from '../../../src/baseline/check/speed.js'

test.for([
  ['one lucky run does not pass', [10, 100, 100, 100], 1, 'rccrrccr'],
  ['one slow run does not fail', [40, 500, 40, 40], 2.5, 'rccrrccr'],
  ['a close race goes to five pairs', [40, 60, 40, 60, 80], 100 / 60, 'rccrrccrrc'],
])('%s', async ([, times, ratio, order]) => {
  let turns = ''
  const timing = (who, next) => async () => {
    turns += who
    return next()
  }
  const result = await compareSpeed(
    timing('r', () => 100),
    timing('c', () => times.shift()),
    2,
  )
  expect(result.ratio).toBe(ratio)
  expect(turns).toEqual(order)
})
