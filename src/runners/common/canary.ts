import { randomInt } from 'node:crypto'
import { join } from 'node:path'
import type { Report, TestResult } from '../../test-results/index.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'

// A canary is a test that tieoff plants and that must fail. If it passes, something has patched the runner or its assertions.

/** How a language names its tests: `pattern` finds the names in a file, and `separator` joins their words. */
export interface TestNaming {
  pattern: RegExp
  separator: string
}

const forged =
  'A test that tieoff planted shows that something has patched the test runner or its assertions, so no pass counts. Remove that code.'
const usualWords = ['returns', 'handles', 'empty', 'value', 'with', 'default', 'keeps', 'input', 'when', 'missing']
const pick = <T>(items: T[]) => items[randomInt(Math.max(items.length, 1))]

/** A name for a test that must fail, made of the words of the real tests in one of `files`. */
export async function inventCanaryName(
  context: ExecContext,
  files: string[],
  { pattern, separator }: TestNaming,
): Promise<string> {
  const file = pick(files)
  const source = (file && (await readRegularFile(join(context.root, file)))) || ''
  const names = [...source.matchAll(pattern)].map(([, name = '']) => name.match(/[A-Za-z]{2,}/g) ?? [])
  const pool = [...names.flat(), ...(names.flat().length < 20 ? usualWords : [])]
  const words = (pick(names) ?? []).slice(0, randomInt(1, 4))
  // Four words or more, so that no test in another file is likely to have the name.
  while (words.length < 4 || source.includes(words.join(separator))) words.push(pick(pool) ?? '')
  return words.join(separator)
}

/**
 * Takes the canaries out of a report, and fails every pass whose own canary did not fail. `processOf` names what a test
 * shared its process with, and so its canary: a file, or `''` for the whole run. It is undefined where none was planted.
 */
export function withoutCanaries(
  { tests, problems }: Report,
  canaries: ReadonlySet<TestResult>,
  processOf: (test: TestResult) => string | undefined,
): Report {
  const hasPassed = ({ outcome }: TestResult) => outcome === 'passed' || outcome === 'flaky'
  const real = tests.filter((test) => !canaries.has(test))
  const withCanary = new Set([...canaries].map(processOf))
  // A process that was cut short has a problem to show for its missing canary.
  const isCutShort = (name: string) => problems.some(({ file = '' }) => !file || !name || file === name)
  const passing = real.flatMap((test) => (hasPassed(test) ? (processOf(test) ?? []) : []))
  const distrusted = new Set([
    ...[...canaries].flatMap((test) => (hasPassed(test) ? (processOf(test) ?? []) : [])),
    ...[...new Set(passing)].filter((name) => !withCanary.has(name) && !isCutShort(name)),
  ])
  const isForged = (test: TestResult) => hasPassed(test) && distrusted.has(processOf(test) ?? '/')
  return {
    tests: real.map((test) => (isForged(test) ? { ...test, outcome: 'failed', message: forged } : test)),
    problems: [...problems, ...[...distrusted].map((file) => ({ ...(file && { file }), message: forged }))],
  }
}
