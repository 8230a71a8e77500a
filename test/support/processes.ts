import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'

/** The command lines of living processes that hold `text`. */
export function processesWith(text) {
  return execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(text))
}

/** Waits for a condition. The limit only catches a hang. */
export const until = (condition) => expect.poll(condition, { timeout: 120_000, interval: 25 }).toBeTruthy()
