/** Remembers each answer of `ask`, for questions that come up once for every file or test. */
export function memoize<T>(ask: (key: string) => T): (key: string) => T {
  const answers = new Map<string, T>()
  return (key) => {
    if (!answers.has(key)) answers.set(key, ask(key))
    return answers.get(key) as T
  }
}
