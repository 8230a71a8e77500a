import { type Exit, outputOf } from '../../sandbox/index.js'
import { clip, clipStart, plainText } from '../../support/index.js'
import {
  numberRepeats,
  type Report,
  type ReportProblem,
  relevantOutput,
  type TestOutcome,
  type TestResult,
  testId,
  withoutTimings,
} from '../../test-results/index.js'
import { joinPath } from '../files/paths.js'
import type { ExecContext, SuiteRun, TestSelection } from '../runner.js'

const messageLimit = 4000

export const worstFirst: TestOutcome[] = ['failed', 'skipped', 'flaky', 'passed']

export const unfinished = 'The run ended before this test finished.'

export function hasFailure({ tests, problems }: Report): boolean {
  return problems.length > 0 || tests.some(({ outcome }) => outcome === 'failed')
}

export function failedTest(file: string, name: string, message: string): TestResult {
  return { id: testId(file, name), file, outcome: 'failed', message }
}

/** A report with no tests, and with these problems, if any. */
export function emptyReport(...messages: string[]): Report {
  return { tests: [], problems: messages.map((message) => ({ message })) }
}

export function emptyRun(...messages: string[]): SuiteRun {
  return { kind: 'ran', report: emptyReport(...messages) }
}

/** Every runner ends with this: each selected file gets a test or a problem, ids become unique and messages repeatable. */
export function finishReport(context: ExecContext, selection: TestSelection, { tests, problems }: Report): SuiteRun {
  const normalise = (message: string) => {
    const text = normaliseOutput(message, { ...context, repoRoot: context.root })
    return clip(text.replace(/(?<= at )0x[0-9a-f]{6,}/g, '0x…'), messageLimit)
  }
  const reported = new Set([...tests, ...problems].map(({ file }) => file))
  const cause = problems.find(({ file }) => file === undefined)?.message
  const message = cause ? `No test in this file ran. ${cause}` : 'No test was found in this file.'
  const unreported = selection.files.filter((file) => !reported.has(file)).map((file) => ({ file, message }))
  const distinct = new Map<string, ReportProblem>()
  for (const { file, message } of [...problems, ...unreported]) {
    const problem = { ...(file && { file }), message: normalise(message) }
    distinct.set(JSON.stringify(problem), problem)
  }
  const normalised = tests.map(({ message, ...test }) => (message ? { ...test, message: normalise(message) } : test))
  return { kind: 'ran', report: { tests: numberRepeats(normalised), problems: [...distinct.values()] } }
}

/** A test of the suite in `dir`, with its file and its id made relative to the repository. */
export function testInFolder(
  dir: string,
  test: TestResult,
  pathOf = (file: string) => joinPath(dir, file),
): TestResult {
  const { id, file } = test
  if (file === undefined) return { ...test, id: testId(dir, id) }
  const path = pathOf(file)
  return { ...test, file: path, id: id.startsWith(file) ? path + id.slice(file.length) : testId(dir, id) }
}

export function reportInFolder(dir: string, report: Report): Report {
  if (dir === '') return report
  const tests = report.tests.map((test) => testInFolder(dir, test))
  const problems = report.problems.map((each) => (each.file ? { ...each, file: joinPath(dir, each.file) } : each))
  return { tests, problems }
}

const outputLimit = 2000

/** Removes what differs between two runs with the same result: temporary folders and process ids. */
export function normaliseOutput(text: string, { root, repoRoot = root, scratch, cache }: ExecContext): string {
  return plainText(text)
    .replaceAll(scratch, '<scratch>')
    .replaceAll(cache, '<cache>')
    .replaceAll(`file://${encodeURI(repoRoot)}/`, '')
    .replaceAll(`${repoRoot}/`, '')
    .replaceAll(repoRoot, '.')
    .replace(/\(node:\d+\) /g, '')
    .replace(/^npm (error|ERR!) A complete log.*/gm, '')
    .trim()
}

/** What matters of a failed command's output. */
export function describeOutput(exit: Exit, context: ExecContext): string {
  return relevantOutput(normaliseOutput(outputOf(exit), context))
}

/** The problem of a command that failed, in words that are the same each time that it fails so. */
export function commandProblem(headline: string, exit: Exit, context: ExecContext): ReportProblem {
  const output = withoutTimings(normaliseOutput(outputOf(exit), context))
  const message = `${headline}\n${clipStart(output, outputLimit)}`.trim()
  const relevant = relevantOutput(output)
  return relevant === output ? { message } : { message, details: `${headline}\n${relevant}` }
}
