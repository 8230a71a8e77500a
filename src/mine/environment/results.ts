import { z } from 'zod'
import { clipStart } from '../../support/index.js'
import type { PathKinds } from './path-kinds.js'

const tested = z.object({
  id: z.string(),
  file: z.string(),
  outcome: z.enum(['passed', 'failed', 'skipped', 'flaky']),
  message: z.string().optional(),
})
export const storedRun = z.object({
  tests: z.array(tested),
  problems: z.array(z.object({ file: z.string().optional(), message: z.string() })),
  timedOut: z.boolean(),
  /** Set when the setup or the build failed. */
  isUnbuilt: z.boolean().optional(),
  slowestMs: z.number(),
})
type Tested = z.infer<typeof tested>
export type StoredRun = z.infer<typeof storedRun>
/** How the tests of one tree ran. */
export type TreeResults = Omit<StoredRun, 'tests'> & { tests: Map<string, Tested> }

export const passes = (run: TreeResults, id: string) => run.tests.get(id)?.outcome === 'passed'

export function indexResults(run: StoredRun): TreeResults {
  return { ...run, tests: new Map(run.tests.map((test) => [test.id, test])) }
}

/** Tests inside source files are the agent's to change, so they count for nothing. */
function isGraded({ file }: Tested, paths: PathKinds): boolean {
  return file === '' || paths.isTest(file)
}

export function passing(run: TreeResults, paths: PathKinds): Tested[] {
  return [...run.tests.values()].filter((test) => test.outcome === 'passed' && isGraded(test, paths))
}

export function failing(run: TreeResults, paths: PathKinds): Tested[] {
  return [...run.tests.values()].filter((test) => test.outcome === 'failed' && isGraded(test, paths))
}

/** Why a commit cannot serve as a reference in this environment, if it cannot. */
export function whyUnusable(run: TreeResults, paths: PathKinds): string | undefined {
  const passed = passing(run, paths)
  const failed = failing(run, paths)
  const broken = new Set(run.problems.flatMap(({ file }) => file ?? []))
  if (run.timedOut) return `the suite ${run.problems[0]?.message}`
  if (
    passed.length > 0 &&
    passed.length >= failed.length &&
    broken.size <= new Set(passed.map(({ file }) => file)).size
  )
    return undefined
  const cause = run.problems[0]?.message ?? failed[0]?.message ?? 'No test was found in a test file.'
  return `${passed.length === 0 ? 'no test passes' : 'most tests fail'}. ${clipStart(cause, 1200)}`
}
