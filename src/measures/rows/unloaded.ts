import { posix } from 'node:path'
import { type Failure, notRun } from '../../store/index.js'

export const fileOf = (name: string) => name.split(/::| > /, 1)[0] ?? ''

/** What is compiled with a test file, and so cannot run without it. */
function unitOf(file: string): string {
  if (file.endsWith('.go')) return posix.dirname(file)
  return /\.(java|kt)$/.test(file) ? 'the JVM tests' : file
}

/**
 * A step's new tests often do not load or compile until its work is done, and the older tests beside them cannot run
 * either. That is one miss, and says nothing of those tests. This leaves them out, so that they stand as they did.
 * `awaited` are the files that have not loaded since their step brought them.
 */
export function withoutBlockedTests(
  failures: Failure[],
  awaited: string[],
  isKnownToFail: (failure: Failure) => boolean,
): Failure[] {
  if (awaited.length === 0) return failures
  const units = new Set(awaited.map(unitOf))
  const isFile = ({ test }: Failure) => test === fileOf(test)
  const isUnheard = (failure: Failure) =>
    units.has(unitOf(fileOf(failure.test))) &&
    !awaited.includes(failure.test) &&
    (isFile(failure) || failure.message === notRun)
  return failures.filter((failure) => !isUnheard(failure) || (!isFile(failure) && isKnownToFail(failure)))
}
