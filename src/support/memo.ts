/** Remembers each result of `compute`. Keys are compared as a Map compares them. */
export function memoize<Value, Key = string>(compute: (key: Key) => Value): (key: Key) => Value {
  const results = new Map<Key, Value>()
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key))
    return results.get(key) as Value
  }
}
