import { z } from 'zod'
import { clipStart } from '../../support/index.js'
import type { PathKinds } from './path-kinds.js'

const storedTest = z.object({
  id: z.string(),
  file: z.string(),
  outcome: z.enum(['passed', 'failed', 'skipped', 'flaky']),
  message: z.string().optional(),
})
export const storedResults = z.object({
  tests: z.array(storedTest),
  problems: z.array(z.object({ file: z.string().optional(), message: z.string() })),
  timedOut: z.boolean(),
  /** Set when the setup or the build failed. */
  isUnbuilt: z.boolean().optional(),
  slowestMs: z.number(),
})
type StoredTest = z.infer<typeof storedTest>
export type StoredResults = z.infer<typeof storedResults>
/** How the tests of one tree ran. */
export type TreeResults = Omit<StoredResults, 'tests'> & { tests: Map<string, StoredTest> }

export function indexResults(results: StoredResults): TreeResults {
  return { ...results, tests: new Map(results.tests.map((test) => [test.id, test])) }
}

export const passes = (results: TreeResults, id: string) => results.tests.get(id)?.outcome === 'passed'

export const withOutcome = ({ tests }: TreeResults, outcome: StoredTest['outcome']) =>
  [...tests.values()].filter((test) => test.outcome === outcome)

/** Tests inside source files are the agent's to change, so they count for nothing. */
const counted = (tests: StoredTest[], paths: PathKinds) => tests.filter(({ file }) => file === '' || paths.isTest(file))
export const passing = (results: TreeResults, paths: PathKinds) => counted(withOutcome(results, 'passed'), paths)
export const failing = (results: TreeResults, paths: PathKinds) => counted(withOutcome(results, 'failed'), paths)

/** Whether the tests, the setup or the build hit the time limit, which a busy machine can cause. */
export function ranOutOfTime({ timedOut, isUnbuilt, problems }: Omit<StoredResults, 'tests'>): boolean {
  return timedOut || (isUnbuilt === true && /^The (setup|build) did not finish/.test(problems[0]?.message ?? ''))
}

/** Why a commit cannot serve as a reference in this environment, if it cannot. */
export function whyUnusable(results: TreeResults, paths: PathKinds): string | undefined {
  if (results.timedOut) return `the suite ${results.problems[0]?.message}`
  const passed = passing(results, paths)
  const failed = failing(results, paths)
  const brokenFiles = new Set(results.problems.flatMap(({ file }) => file ?? []))
  const workingFiles = new Set(passed.map(({ file }) => file))
  if (passed.length > 0 && passed.length >= failed.length && brokenFiles.size <= workingFiles.size) return undefined
  const cause = results.problems[0]?.message ?? failed[0]?.message ?? 'No test was found in a test file.'
  return `${passed.length === 0 ? 'no test passes' : 'most tests fail'}. ${clipStart(cause, 1200)}`
}
