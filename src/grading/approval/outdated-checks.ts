import { type Failure, suiteOwner } from '../../store/index.js'
import type { RequiredOutcome, RequiredRun } from '../required/run-required.js'

/**
 * The agent cannot see a sealed check, so it may rename a fixture or a helper that the check uses. Given the runs with the
 * frozen tests and with the agent's, this gives the one that a person is to decide on.
 */
export function spareOutdatedChecks(frozen: RequiredOutcome, reviewed: RequiredOutcome): RequiredOutcome {
  const { failures } = reviewed.verdict
  if (!frozen.ran || !reviewed.ran || failures.length === 0) return reviewed
  const isSealed = (test: string) => [...reviewed.trees.sealed.keys()].some((path) => test.startsWith(path))
  if (!failures.every(({ test }) => isSealed(test))) return reviewed

  // The checks pass with the old helpers, so those stay frozen. Only the suite's outdated tests are let go.
  const outdated = frozen.verdict.failures
  const isOfSuite = ({ step, test }: Failure) => step === suiteOwner && !isSealed(test) && isTestOrFile(frozen, test)
  // A check that is committed must also pass on the branch, which has the new helpers.
  const committed = Object.keys(reviewed.grading.start.committed)
  const isOnBranch = failures.some(({ test }) => committed.some((path) => test.startsWith(path)))
  if (isOnBranch || !outdated.every(isOfSuite)) return reviewed
  const retired = [...frozen.verdict.retired, ...outdated.map(({ test }) => test)]
  return { ...frozen, keepsFrozenTests: true, verdict: { ...frozen.verdict, failures: [], retired } }
}

function isTestOrFile({ earlier, trees }: RequiredRun, name: string): boolean {
  return earlier.tests.has(name) || trees.graded.has(name)
}
