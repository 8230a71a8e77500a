import { groupBy } from '../support/index.js'

/** The items that share each key, in the order in which the keys first appear. */
export function listGroups<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  return [...groupBy(items, keyOf).values()]
}

/** One key for several values, none of which can hold a NUL. */
export const keyOf = (...parts: (string | number | null)[]) => parts.join('\0')
