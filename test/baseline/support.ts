import { compare } from '../../src/masks/compare.js'
import { learnExpectations } from '../../src/masks/learn.js'
import { createOutputReader } from '../../src/masks/output.js'

const recordedAt = Date.UTC(2031, 2, 9, 9, 59, 1, 120)
export const [minute, hour, day] = [60_000, 3_600_000, 86_400_000]

/** One run of a program, which is a function from the time to what it prints. */
function runAt(program, now, masks = []) {
  const stdout = createOutputReader([], masks)(Buffer.from(program(new Date(now + 20))))
  return [{ name: '', began: now, ended: now + 50, parts: { stdout } }]
}

/** Records a program three times, and gives a function that says how a later run differs. */
export function recorded(program, masks = []) {
  const recordings = [0, 613, 1237].map((delay) => runAt(program, recordedAt + delay, masks))
  const cases = learnExpectations(recordings, recordedAt - 5000)
  const differs = (other = program, later = 300 * day + 7 * hour + 1234) =>
    compare(cases, runAt(other, recordedAt + later, masks))[0].failure
  return Object.assign(differs, { cases, observed: recordings[0] })
}

/** A function that gives these values in turn, again and again. */
export function inTurn(...values) {
  let turn = 0
  return () => values[turn++ % values.length]
}
