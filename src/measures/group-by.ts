import { group } from 'd3-array'

/** The items that share each key, in the order in which the keys first appear. */
export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string) {
  return [...group(items, keyOf).values()] as [Item, ...Item[]][]
}

/** One key for several values, none of which can hold a NUL. */
export const keyOf = (...parts: (string | number | null)[]) => parts.join('\0')
