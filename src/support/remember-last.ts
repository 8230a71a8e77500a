/** Wraps `compute` so that it is called again only when `keyOf` gives something else than the last time. */
export function rememberLast<Args extends unknown[], Value>(
  compute: (...args: Args) => Value,
  keyOf: (...args: Args) => string,
): (...args: Args) => Value {
  let last: { key: string; value: Value } | undefined
  return (...args) => {
    const key = keyOf(...args)
    if (last?.key !== key) last = { key, value: compute(...args) }
    return last.value
  }
}
