import { type Failure, type Files, suiteOwner } from '../../store/index.js'
import { someOf } from '../../support/index.js'
import { groupIds, listIds, viewTree } from '../../test-environment/index.js'
import type { RequiredOutcome, RequiredRun } from '../required/run-required.js'

/**
 * The agent cannot see a sealed check, so it may rename a fixture or a helper that the check uses. Given the runs with the
 * frozen tests and with the agent's, this gives the one that a person is to decide on.
 */
export async function spareOutdatedChecks(
  frozen: RequiredOutcome,
  reviewed: RequiredOutcome,
): Promise<RequiredOutcome> {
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
  if (!isOnBranch && outdated.every(isOfSuite)) {
    const retired = [...frozen.verdict.retired, ...outdated.map(({ test }) => test)]
    return { ...frozen, keepsFrozenTests: true, verdict: { ...frozen.verdict, failures: [], retired } }
  }

  const fixtures = failures.map(({ message }) => /fixture '(\w+)' not found/.exec(message)?.[1] ?? '')
  const removed = await findRemovedFunctions(reviewed)
  if (!fixtures.every((name) => removed.includes(name))) return reviewed
  const ids = failures.map(({ test }) => test)
  const needsPerson =
    `These checks cannot run, since the step renamed or removed the fixture ${someOf([...new Set(fixtures)], 3)}: ` +
    `${someOf(ids, 3)}. Change them to suit and resume, or approve the step without them.` +
    (isOnBranch ? ' They are committed, so they will fail on the branch until they are changed.' : '')
  const tests = groupIds(listIds(reviewed.verdict.tests).filter(({ id }) => !ids.includes(id)))
  const retired = [...reviewed.verdict.retired, ...ids]
  return { ...reviewed, verdict: { ...reviewed.verdict, failures: [], tests, retired, needsPerson } }
}

function isTestOrFile({ earlier, trees }: RequiredRun, name: string): boolean {
  return earlier.tests.has(name) || trees.graded.has(name)
}

/** The Python functions that the step has taken out of the test surface. */
async function findRemovedFunctions({ grading, edits }: RequiredRun): Promise<string[]> {
  const readFunctions = async (files: Files): Promise<string[]> => {
    const texts = await Promise.all(edits.own.map(viewTree(grading.runtime.store, files).read))
    return texts.join('\n').match(/(?<=\bdef )\w+/g) ?? []
  }
  const [before, after] = await Promise.all([readFunctions(edits.base), readFunctions(edits.snapshot)])
  return before.filter((name) => !after.includes(name))
}
