const units: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
]

// Timers overflow past this and fire at once.
const longest = 2 ** 31 - 1

/** Reads `90s`, `30 min` or `1h30m` as milliseconds. A bare number is ambiguous, so it is not a duration. */
export function parseDuration(text: string): number | undefined {
  const compact = text.toLowerCase().replace(/(?<!\d)\s+|\s+(?!\d)/g, '')
  if (!/^(\d+(\.\d+)?[a-z]+)+$/.test(compact)) return undefined
  let total = 0
  for (const [, amount, name = ''] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (units.find(([pattern]) => pattern.test(name))?.[1] ?? Number.NaN)
  }
  return total >= 1 && total <= longest ? Math.round(total) : undefined
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9950) return `${Number((milliseconds / 1000).toFixed(1))}s`
  const seconds = Math.round(milliseconds / 1000)
  if (seconds < 60) return `${seconds}s`
  if (seconds < 3600) return pair(Math.floor(seconds / 60), 'm', seconds % 60, 's')
  return pair(Math.floor(seconds / 3600), 'h', Math.floor(seconds / 60) % 60, 'm')
}

function pair(large: number, largeUnit: string, small: number, smallUnit: string): string {
  return small ? `${large}${largeUnit} ${small}${smallUnit}` : `${large}${largeUnit}`
}
