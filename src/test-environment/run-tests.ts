import type { Suite, TestSelection } from '../runners/index.js'
import type { Files, StartResults, TestIds } from '../store/index.js'
import { CannotRunError, escapeRegExp, formatDuration } from '../support/index.js'
import type { Report, ReportProblem, TestOutcome, TestResult } from '../test-results/index.js'
import type { PreparedTree } from './prepared-tree.js'
import { groupIds } from './test-ids.js'

/** A runner is absent. That is the agent's doing only if the tree that it started from had it. */
export class RunnerMissing extends CannotRunError {}

export interface TestsToRun {
  /** Suites to run whole. */
  whole?: Suite[]
  /** Test files to run besides. */
  files?: string[]
  /** The whole suites' test files, to try one by one after a time-out. */
  known?: string[]
  /** Set where it does not matter which file ran out of time. */
  isOneTry?: boolean
  isTrial?: TestSelection['isTrial']
}

// When every file hangs at import, three say enough.
const mostCulprits = 3

export function suiteFor({ suites }: { suites: Suite[] }, file: string): Suite | undefined {
  return suites.find((suite) => suite.canRun(file))
}

export function suiteLabel({ name, dir }: Suite): string {
  return dir ? `${name} in ${dir}` : name
}

/** The project's own suites, without those that are there only to run sealed test files or that cannot run here. */
export function requiredSuites({ suites, startResults }: { suites: Suite[]; startResults?: StartResults }): Suite[] {
  const isLeftOut = (suite: Suite) => startResults?.leftOut?.some((each) => each.suite === suiteLabel(suite))
  return suites.filter((suite) => suite.required && !isLeftOut(suite))
}

/** The files of a tree that hold tests of those suites. */
export function listSuiteFiles(environment: { suites: Suite[] }, files: Files): string[] {
  const suites = requiredSuites(environment)
  return [...files.keys()].filter((file) => suites.some((suite) => suite.isTestFile(file)))
}

/** The whole suite, unless all of `files` are test files: running a part could leave a test out and call it missing. */
export function selectTests(prepared: PreparedTree, files: string[]): TestsToRun {
  const { environment, options } = prepared
  const isTest = (file: string) => environment.surface.has(file) || options.sealed?.includes(file)
  const isSelectable = (file: string) => prepared.files.has(file) && isTest(file) && suiteFor(environment, file)
  const required = requiredSuites({ ...environment, startResults: options.startResults })
  return { whole: files.every(isSelectable) ? [] : required, files: files.filter(isSelectable) }
}

/** Runs tests on a tree. After a time-out it runs their files one by one, to name those that hang. */
export async function runTestsOn(prepared: PreparedTree, wanted: TestsToRun): Promise<SuiteResults> {
  const { environment } = prepared
  const { whole = [], files = [], known = [], isOneTry, isTrial } = wanted
  const results: SuiteResults = { tests: new Map(), problems: [], timedOut: false }
  for (const suite of environment.suites) {
    const within = (paths: string[]) =>
      [...new Set(paths)].filter((path) => prepared.files.has(path) && suiteFor(environment, path) === suite)
    const selection = { all: whole.includes(suite), files: within(files), ...(isTrial && { isTrial }) }
    if (!selection.all && selection.files.length === 0) continue
    const run = async (selected: TestSelection) => {
      const outcome = await prepared.use(async (execContext) => {
        environment.runtime.onActivity(`${suite.name}${selected.all ? '' : `: ${selected.files.join(' ')}`}`)
        const ran = await suite.run(execContext, selected)
        if (ran.kind === 'ran') addReport(results, suite, ran.report, execContext.root)
        return ran
      })
      if (outcome.kind === 'missing') throw new RunnerMissing(outcome.message)
      return outcome.kind === 'ran'
    }
    if (await run(selection)) continue

    results.timedOut = true
    const candidates = isOneTry ? [] : within([...files, ...(selection.all ? known : [])])
    const culprits: string[] = []
    for (const file of candidates) {
      if (culprits.length === mostCulprits) break
      if (candidates.length === 1 || !(await run({ all: false, files: [file] }))) culprits.push(file)
    }
    const message = `did not finish within ${formatDuration(prepared.limitMs)}`
    const problems = culprits.length > 0 ? culprits.map((file) => ({ file, message })) : [{ message }]
    addReport(results, suite, { tests: [], problems })
  }
  return results
}

function addReport(results: SuiteResults, suite: Suite, { tests, problems }: Report, root?: string): void {
  for (const reported of tests) {
    // A title may hold the checkout's path, which is another one once the dependencies change.
    const test = root ? { ...reported, id: reported.id.replaceAll(root, '.') } : reported
    // Where two suites report one test, a pass must not hide the other's failure.
    const earlier = results.tests.get(test.id)
    if (!earlier || earlier.outcome === 'passed') results.tests.set(test.id, { ...test, file: test.file ?? '', suite })
  }
  results.problems.push(...problems.map((problem) => ({ ...problem, suite })))
}

export interface ReportedTest extends TestResult {
  file: string
  suite: Suite
}

/** A file that did not run to its end, or with no `file`, a runner that did not. */
export interface SuiteProblem extends ReportProblem {
  suite: Suite
}

/** What all suites reported on one tree. */
export interface SuiteResults {
  tests: Map<string, ReportedTest>
  problems: SuiteProblem[]
  timedOut: boolean
}

export function testsWith({ tests }: SuiteResults, ...outcomes: TestOutcome[]): ReportedTest[] {
  return [...tests.values()].filter(({ outcome }) => outcomes.includes(outcome))
}

/** Results as the journal has them. A test that passed only on a retry counts as passed. */
export function groupByOutcome(results: SuiteResults): Record<'passed' | 'failed' | 'skipped', TestIds> {
  return {
    passed: groupIds(testsWith(results, 'passed', 'flaky')),
    failed: groupIds(testsWith(results, 'failed')),
    skipped: groupIds(testsWith(results, 'skipped')),
  }
}

/** Whether a file, or the whole run, stopped before its end. */
export function hasProblem({ problems }: SuiteResults, file: string): boolean {
  return problems.some((problem) => (problem.file ?? file) === file)
}

export function brokenFilesOf({ problems }: { problems: ReportProblem[] }): string[] {
  return problems.flatMap(({ file }) => file ?? [])
}

/** Whether a problem is one of `old`. Those come from the journal, where `[secret]` stands for a word that was masked. */
export function isOldProblem({ file, message }: ReportProblem, old: ReportProblem[]): boolean {
  const matches = (masked: string) =>
    masked.includes('[secret]') &&
    new RegExp(`^${masked.split('[secret]').map(escapeRegExp).join('\\S+')}$`).test(message)
  return old.some((problem) => problem.file === file && (problem.message === message || matches(problem.message)))
}
