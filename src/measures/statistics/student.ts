/** How many standard errors a 95% interval reaches to each side, with this many degrees of freedom. */
export function criticalT(freedom: number): number {
  let [low, high] = [0, Math.PI / 2]
  for (let halving = 0; halving < 50; halving++) {
    const angle = (low + high) / 2
    if (centralShare(angle, freedom) < 0.95) low = angle
    else high = angle
  }
  return Math.sqrt(freedom) * Math.tan(low)
}

/** The share of Student's distribution within `√freedom · tan(angle)` of zero, which is a finite series. */
function centralShare(angle: number, freedom: number): number {
  const isOdd = freedom % 2 === 1
  const cosine = Math.cos(angle)
  let term = isOdd ? cosine : 1
  let sum = 0
  for (let power = isOdd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term
    term *= (cosine ** 2 * (power + 1)) / (power + 2)
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum
}
