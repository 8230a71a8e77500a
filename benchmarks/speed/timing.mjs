import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Runs a program to its end, and gives the milliseconds that it took with what it printed. Failure is thrown. */
export function timed([program, ...args], options = {}) {
  const began = performance.now()
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    ...options,
  })
  if (status !== 0)
    throw new Error(`${program} ${args.join(' ').slice(0, 200)} failed: ${error ?? stderr.slice(-2000)}`)
  return { ms: performance.now() - began, stdout }
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1]
}

/** The median of each measurement. They take turns, so that a change in the machine's load reaches all alike. */
export function sideBySide(times, measurements) {
  const entries = Object.entries(measurements)
  const rounds = Array.from({ length: times }, () => entries.map(([, measure]) => measure()))
  return Object.fromEntries(entries.map(([name], index) => [name, median(rounds.map((round) => round[index]))]))
}

/** One line of the results. `most` is the target for `ours / theirs`. */
export function ratio(what, ours, theirs, most, unit = 'ms') {
  if (!(ours > 0 && theirs > 0)) return { what, target: most, holds: 'too noisy to tell' }
  const value = ours / theirs
  const [tieoff, against] = [ours, theirs].map((each) => `${Math.round(each)} ${unit}`)
  return { what, tieoff, against, ratio: Number(value.toFixed(2)), target: most, holds: value <= most }
}
