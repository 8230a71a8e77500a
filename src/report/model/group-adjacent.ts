/** Groups neighbours that have the same key. `keyOf` is called once for each item, in order. */
export function groupAdjacent<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const runs: [T, ...T[]][] = []
  let last: unknown
  for (const item of items) {
    const [run, key] = [runs.at(-1), keyOf(item)]
    if (run && key === last) run.push(item)
    else runs.push([item])
    last = key
  }
  return runs
}
