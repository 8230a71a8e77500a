import { type StartResults, suiteOwner } from '../../store/index.js'
import {
  idSet,
  listIds,
  movedTestMatcher,
  type ReportedTest,
  type SuiteResults,
  type TestRef,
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
 * The branch must be green, apart from what was red at the start and has not passed since. A suite test that is missing
 * or skipped does not turn it red, so those are given apart, as `lost`.
 */
export function requiredAsDelivered(
  demands: DeliveredInputs,
  results: SuiteResults,
): Requirements & { lost: TestRef[] } {
  const { startResults: survey, suite } = demands
  const red = idSet(survey.failed)
  const isMoved = movedTestMatcher(listIds(survey.failed).filter(({ id }) => !results.tests.has(id) && !suite.has(id)))
  const isExcused = (test: ReportedTest) =>
    !suite.has(test.id) && (red.has(test.id) || isMoved(test) || demands.neverRan(test))
  const failing = [...results.tests.values()].filter(
    (test) => test.outcome === 'failed' && !isExcused(test) && !demands.isOutOfSight(test),
  )
  const broken = results.problems
    .flatMap(({ file }) => file ?? [])
    .filter((file) => !demands.neverRan({ id: file, file }))
    .filter((file) => !demands.isOutOfSight({ id: file, file }))
  const isBroken = ({ file }: TestRef) =>
    results.problems.some((problem) => (problem.file ?? file) === file && problem.file !== undefined)
  const absent = [...suite.values()].filter(({ id }) => (results.tests.get(id)?.outcome ?? 'skipped') === 'skipped')
  const wasDown = suite.size === 0 && survey.problems.some(({ file }) => file === undefined)
  return {
    tests: [...failing, ...absent.filter(isBroken)].map(({ id, file }) => ({ id, file, owner: suiteOwner })),
    files: [],
    mustLoad: new Map(broken.map((file) => [file, suiteOwner])),
    // A runner that has never worked may well say so in other words each time.
    oldProblems: [...survey.problems, ...results.problems.filter(({ file }) => wasDown && file === undefined)],
    lost: absent.filter((test) => !isBroken(test)),
  }
}
