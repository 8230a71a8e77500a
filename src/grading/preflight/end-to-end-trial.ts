import type { Suite } from '../../runners/index.js'
import type { StartResults } from '../../store/index.js'
import { formatDuration } from '../../support/index.js'
import {
  type PreparedTree,
  RunnerMissing,
  runTestsOn,
  type SuiteResults,
  suiteLabel,
  testsWith,
} from '../../test-environment/index.js'
import { failureGist } from '../../test-results/index.js'

/**
 * Tries the suites that may need more than this machine has, and adds to `results` what those that work report.
 * It gives the others, which would only cost time in every step.
 */
export async function tryEndToEndSuites(
  prepared: PreparedTree,
  suites: Suite[],
  results: SuiteResults,
): Promise<NonNullable<StartResults['leftOut']>> {
  const leftOut = []
  for (const suite of suites.filter(({ mayBeLeftOut }) => mayBeLeftOut)) {
    const { slowestMs } = prepared
    const tried = await trySuite(prepared, suite)
    if (typeof tried === 'string') {
      leftOut.push({ suite: suiteLabel(suite), reason: failureGist(tried, 400) })
      prepared.slowestMs = slowestMs
      continue
    }
    for (const [id, test] of tried.tests) results.tests.set(id, test)
    results.problems.push(...tried.problems)
  }
  return leftOut
}

/** The results, or why none is a pass. */
async function trySuite(prepared: PreparedTree, suite: Suite): Promise<SuiteResults | string> {
  try {
    const tried = await runTestsOn(prepared, { whole: [suite], isTrial: true })
    if (tried.timedOut) return `They did not finish within ${formatDuration(prepared.limitMs)}. Raise "check-timeout".`
    if (testsWith(tried, 'passed', 'flaky').length > 0) return tried
    const failed = testsWith(tried, 'failed')
    const cause = tried.problems[0] ?? failed.find(({ file }) => suite.isTestFile(file)) ?? failed[0]
    return cause?.message ?? 'None of them ran.'
  } catch (error) {
    if (error instanceof RunnerMissing) return error.message
    throw error
  }
}
