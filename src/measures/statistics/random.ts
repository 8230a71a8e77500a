/** Numbers from 0 up to 1, the same for the same seed: a counter through a 32-bit mixing function. */
export function seededRandom(seed: number): () => number {
  let counter = mix(seed)
  return () => {
    counter = (counter + 0x9e3779b9) | 0
    return (mix(counter) >>> 0) / 2 ** 32
  }
}

function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x21f0aaad)
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97)
  return twice ^ (twice >>> 15)
}
