import { type StartResults, suiteOwner } from '../../store/index.js'
import {
  brokenFilesOf,
  idSet,
  listIds,
  movedTestMatcher,
  type ReportedTest,
  type SuiteResults,
  type TestRef,
  testsWith,
} from '../../test-environment/index.js'
import type { Requirements } from '../required/compare-results.js'

/** All that decides what the project's tests must do as they will be delivered. */
export interface DeliveredInputs {
  startResults: StartResults
  /** The tests that passed on the last accepted tree, less those that the plan retires. */
  suite: ReadonlyMap<string, TestRef>
  /** Whether a test or a file was among those that could not even be run at the start. */
  neverRan(test: TestRef): boolean
  /** Whether a failure is in a sealed file, and none of this step's business. */
  isOutOfSight(test: TestRef): boolean
}

/**
 * No test may fail on the branch, apart from those that failed at the start and have not passed since. A suite test that is
 * missing or skipped does not break the branch, so those are given apart, as `lost`.
 */
export function requiredAsDelivered(
  inputs: DeliveredInputs,
  results: SuiteResults,
): Requirements & { lost: TestRef[] } {
  const { startResults, suite } = inputs
  const failedAtStart = idSet(startResults.failed)
  const isMoved = movedTestMatcher(
    listIds(startResults.failed).filter(({ id }) => !results.tests.has(id) && !suite.has(id)),
  )
  const isExcused = (test: ReportedTest) =>
    !suite.has(test.id) && (failedAtStart.has(test.id) || isMoved(test) || inputs.neverRan(test))
  const failing = testsWith(results, 'failed').filter((test) => !isExcused(test) && !inputs.isOutOfSight(test))
  const brokenFiles = brokenFilesOf(results)
  const broken = brokenFiles.filter(
    (file) => !inputs.neverRan({ id: file, file }) && !inputs.isOutOfSight({ id: file, file }),
  )
  const isBroken = ({ file }: TestRef) => brokenFiles.includes(file)
  const absent = [...suite.values()].filter(({ id }) => (results.tests.get(id)?.outcome ?? 'skipped') === 'skipped')
  const wasDown = suite.size === 0 && startResults.problems.some(({ file }) => file === undefined)
  return {
    tests: [...failing, ...absent.filter(isBroken)].map(({ id, file }) => ({ id, file, owner: suiteOwner })),
    mustLoad: new Map(broken.map((file) => [file, suiteOwner])),
    // A runner that has never worked may well say so in other words each time.
    oldProblems: [...startResults.problems, ...results.problems.filter(({ file }) => wasDown && file === undefined)],
    lost: absent.filter((test) => !isBroken(test)),
  }
}
