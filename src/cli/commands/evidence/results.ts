import { codeOf, InputError, inputLimits, messageOf, oneLine, plainText, readOrRefuse } from '../../../support/index.js'
import { type Report, readReport, type TestOutcome } from '../../../test-results/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

const outcomes: TestOutcome[] = ['passed', 'failed', 'skipped', 'flaky']

/** Prints what tieoff reads in a test report, and returns the exit code. */
export async function results(file: string, options: OutputOptions): Promise<number> {
  const report = readReport(readBytes(file))
  printResult(options, summarizeReport(report), () => asText(report))
  return countOf(report, 'failed') === 0 && report.problems.length === 0 ? exitCodes.passed : exitCodes.failed
}

function readBytes(file: string): Uint8Array {
  try {
    return readOrRefuse(file, inputLimits.reportBytes, "Leave the tests' output out of it, or split it.")
  } catch (error) {
    if (error instanceof InputError) throw error
    const code = codeOf(error)
    if (code === 'EISDIR') throw new InputError(`${file} is a folder. Name one test report in it.`)
    if (code === 'ENOENT' || code === 'ENOTDIR') {
      throw new InputError(`${file} does not exist. Name a test report: JUnit XML, TAP, go test -json, CTRF or TRX.`)
    }
    throw new InputError(`Cannot read ${file}: ${messageOf(error)}. Name a test report that you can read.`)
  }
}

function countOf(report: Report, outcome: TestOutcome): number | null {
  return report.unreadable ? null : report.tests.filter((test) => test.outcome === outcome).length
}

function summarizeReport(report: Report): object {
  const counts = Object.fromEntries(outcomes.map((outcome) => [outcome, countOf(report, outcome)]))
  const problems = report.problems.map(({ message }) => message)
  return { ...counts, problems, tests: report.tests }
}

function asText(report: Report): string {
  const tests = (['flaky', 'failed'] as const).flatMap((outcome) =>
    report.tests
      .filter((test) => test.outcome === outcome)
      .map(({ id, message = '' }) => entry(outcome, `${oneLine(id)}\n${message}`)),
  )
  const problems = report.problems.map(({ message }) => entry('problem', message))
  const counts = outcomes.map((outcome) => `${countOf(report, outcome)} ${outcome}`).join(', ')
  return [...tests, ...problems, ...(report.unreadable ? [] : [counts])].join('\n\n')
}

function entry(label: string, text: string): string {
  const trimmed = plainText(text).trim()
  return `${label}: ${trimmed.replace(/\n(?=.)/g, '\n    ')}`
}
