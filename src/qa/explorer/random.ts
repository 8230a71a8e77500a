import { hashOf } from '../../support/index.js'

/** Gives whole numbers below a bound: the same ones for the same seed and stream. */
export function createRandom(seed: number, stream: number): (bound: number) => number {
  let drawn = 0
  return (bound) => Number.parseInt(hashOf([seed, stream, drawn++]).slice(0, 8), 16) % bound
}
