/** `flaky` means that the test failed and then passed on the runner's own retry. */
export type TestOutcome = 'passed' | 'failed' | 'skipped' | 'flaky'

export interface TestResult {
  /** Unique in its report: the file and the title path, with a suffix only on repeats. */
  id: string
  /** The file that holds the test, where the report says. */
  file?: string
  outcome: TestOutcome
  /** Expected against actual, or the reason for a skip. No stack trace and no source. */
  message?: string
}

/** A reason not to call a report green although no test in it failed. */
export interface ReportProblem {
  /** The test file that it concerns, if it concerns only one. */
  file?: string
  /** Tells whether this is a problem that the start tree had, so its wording must not change. */
  message: string
  /** What to show in its place, where `message` has only the end of a long output. */
  details?: string
}

export interface Report {
  tests: TestResult[]
  problems: ReportProblem[]
  /** Nothing could be counted: there are no tests, and one problem says why. */
  unreadable?: true
}

export function unreadable(reason: string): Report {
  return { tests: [], problems: [{ message: `unreadable report: ${reason}` }], unreadable: true }
}

export function joinReports(reports: Report[]): Report {
  return { tests: reports.flatMap(({ tests }) => tests), problems: reports.flatMap(({ problems }) => problems) }
}

/** Builds a result that leaves out what the report doesn't tell. */
export function testResult(id: string, outcome: TestOutcome, { file, message }: Partial<TestResult>): TestResult {
  return { id, ...(file && { file }), outcome, ...(message && { message }) }
}

/** Joins a file and a title path into a test id. */
export function testId(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(' > ')
}

/** Gives repeats of an id the suffix ` (2)`, ` (3)` and so on, so that no result hides another. */
export function numberRepeats(tests: TestResult[]): TestResult[] {
  const taken = new Set(tests.map(({ id }) => id))
  if (taken.size === tests.length) return tests
  const last = new Map<string, number>()
  return tests.map((test) => {
    let number = (last.get(test.id) ?? 0) + 1
    while (number > 1 && taken.has(`${test.id} (${number})`)) number++
    last.set(test.id, number)
    return number === 1 ? test : { ...test, id: `${test.id} (${number})` }
  })
}
