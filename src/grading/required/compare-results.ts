import { notRun, type StartResults, suiteOwner } from '../../store/index.js'
import {
  isOldProblem,
  type ReportedTest,
  type SuiteProblem,
  type SuiteResults,
  type TestRef,
} from '../../test-environment/index.js'
import type { RerunnableFailure } from '../failures/flaky.js'
import type { RequiredTest } from './required-tests.js'

/** What a run of tests is held to. */
export interface Requirements {
  /** Each must be reported as passed. */
  tests: RequiredTest[]
  /** Files that ought to have named tests, and have not. */
  files?: { file: string; owner: string }[]
  /** Files that must run to their end even if they hold none of `tests`, with whose they are. */
  mustLoad?: ReadonlyMap<string, string>
  /** Problems that are nobody's fault. With `all`, a problem counts only as the cause of a test's failure. */
  oldProblems: StartResults['problems'] | 'all'
}

export const missingFromReport = 'is missing from the report'
export const wasSkipped = 'was skipped, which is not a pass'

/** Holds a report against what is required. Only a test that the report names as passed has passed. */
export function compareResults(required: Requirements, results: SuiteResults, step: string): RerunnableFailure[] {
  const { tests, files = [], mustLoad, oldProblems } = required
  const concerns = ({ file }: SuiteProblem, test: TestRef) =>
    file === undefined || test.file === '' || file === test.file
  const unmet = tests.filter(({ id }) => results.tests.get(id)?.outcome !== 'passed')
  const ownerOf = (problem: SuiteProblem): string | undefined => {
    const { file, suite } = problem
    if (oldProblems === 'all') {
      const owners = unmet.filter((test) => concerns(problem, test)).map(({ owner }) => owner)
      return owners.includes(step) ? step : owners[0]
    }
    const loader = mustLoad?.get(file ?? '')
    if (loader === step) return step
    if (isOldProblem(problem, oldProblems)) return undefined
    if (file === undefined) return suite.required ? suiteOwner : step
    return tests.find((test) => test.file === file)?.owner ?? loader
  }
  const problems = results.problems.flatMap((problem) => {
    const owner = ownerOf(problem)
    const test = problem.file ?? problem.suite.name
    return owner === undefined ? [] : { test, step: owner, message: problem.details ?? problem.message }
  })
  const message = 'none of the tests that the plan names ran in this file'
  const silentFiles = files
    .filter(({ file }) => !results.problems.some((problem) => problem.file === file))
    .map(({ file, owner }) => ({ test: file, step: owner, message }))
  const failedTests = unmet.map(({ id, file, owner }) => {
    const result = results.tests.get(id)
    const isBroken = results.problems.some((problem) => concerns(problem, { id, file }))
    const rerun = results.timedOut ? undefined : { test: { id, file }, isMissing: !result }
    return { test: id, step: owner, message: describeResult(result, isBroken), rerun }
  })
  return [...problems, ...silentFiles, ...failedTests]
}

function describeResult(result: ReportedTest | undefined, isBroken: boolean): string {
  if (!result) return isBroken ? notRun : missingFromReport
  const lead = {
    passed: '',
    failed: result.message ? '' : 'failed',
    flaky: 'passed only on a retry',
    skipped: wasSkipped,
  }[result.outcome]
  return [lead, result.message].filter(Boolean).join('\n')
}
