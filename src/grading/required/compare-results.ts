import { type Failure, notRun, type StartResults, suiteOwner } from '../../store/index.js'
import type { ReportedTest, SuiteProblem, SuiteResults, TestRef } from '../../test-environment/index.js'
import type { RequiredTest } from './required-tests.js'

/** What a run of tests is held to. */
export interface Requirements {
  /** Each must be reported as passed. */
  tests: RequiredTest[]
  /** Files that ought to have named tests, and have not. */
  files: { file: string; owner: string }[]
  /** Files that must run to their end even if they hold none of `tests`, with whose they are. */
  mustLoad: ReadonlyMap<string, string>
  /** Trouble that is nobody's fault. With `all`, trouble counts only as the cause of a test's failure. */
  oldProblems: StartResults['problems'] | 'all'
}

export const missing = 'is missing from the report'

export interface Unmet extends Failure {
  /** Set when it is one test's failure, which could be run again. */
  subject?: TestRef
}

/** Holds a report against what is required. Only a test that the report names as passed has passed. */
export function compareResults(required: Requirements, results: SuiteResults, step: string): Unmet[] {
  const concerns = ({ file }: SuiteProblem, test: TestRef) =>
    file === undefined || test.file === '' || file === test.file
  const unmet = required.tests.filter(({ id }) => results.tests.get(id)?.outcome !== 'passed')
  const ownerOf = (problem: SuiteProblem): string | undefined => {
    const { file, message, suite } = problem
    if (required.oldProblems === 'all') {
      const owners = unmet.filter((test) => concerns(problem, test)).map(({ owner }) => owner)
      return owners.includes(step) ? step : owners[0]
    }
    const loader = required.mustLoad.get(file ?? '')
    if (loader === step) return step
    if (required.oldProblems.some((old) => old.file === file && old.message === message)) return undefined
    if (file === undefined) return suite.required ? suiteOwner : step
    return required.tests.find((test) => test.file === file)?.owner ?? loader
  }
  return [
    ...results.problems.flatMap((problem) => {
      const owner = ownerOf(problem)
      return owner === undefined
        ? []
        : { test: problem.file ?? problem.suite.name, step: owner, message: problem.message }
    }),
    ...required.files
      .filter(({ file }) => !results.problems.some((problem) => problem.file === file))
      .map(({ file, owner }) => ({
        test: file,
        step: owner,
        message: 'none of the tests that the plan names ran in this file',
      })),
    ...unmet.map(({ id, file, owner }) => {
      const isBroken = results.problems.some((problem) => concerns(problem, { id, file }))
      return { test: id, step: owner, message: describe(results.tests.get(id), isBroken), subject: { id, file } }
    }),
  ]
}

function describe(result: ReportedTest | undefined, isBroken: boolean): string {
  if (!result) return isBroken ? notRun : missing
  const lead = {
    passed: '',
    failed: result.message ? '' : 'failed',
    flaky: 'passed only on a retry',
    skipped: 'was skipped, which is not a pass',
  }[result.outcome]
  return [lead, result.message].filter(Boolean).join('\n')
}
