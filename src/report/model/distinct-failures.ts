import type { Failure } from '../../store/index.js'

/** A test may fail in several runs of one grading, and steps may share a command. A reader needs to see it once. */
export function distinctFailures(failures: Failure[]): Failure[] {
  const seen = new Set<string>()
  return failures.filter(({ test, step, message }) => {
    const keys = [`${test}\0of ${step}`, `${test}\0with ${message}`]
    const isNew = !keys.some((key) => seen.has(key))
    for (const key of keys) seen.add(key)
    return isNew
  })
}
