/** The items that share a key, by that key, in the order in which each first appears. */
export function indexBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  return [...indexBy(items, keyOf).values()]
}

/** One key for several values, none of which can hold a NUL. */
export const keyOf = (...parts: (string | number | null)[]) => parts.join('\0')
