import { withoutStackTrace } from '../messages/without-stack-trace.js'
import {
  joinReports,
  type Report,
  type ReportProblem,
  type TestOutcome,
  type TestResult,
  testId,
  testResult,
  unreadable,
} from '../result.js'
import { title } from './names.js'
import { childrenNamed, descend, type XmlElement } from './xml.js'

const outcomes = new Map<string | undefined, TestOutcome>([
  ['Passed', 'passed'],
  ['NotExecuted', 'skipped'],
  ['Inconclusive', 'skipped'],
])

export function readTrx(runs: XmlElement[]): Report {
  if (runs.length === 0 || runs.some(({ name }) => name !== 'TestRun')) return unreadable('its root is not <TestRun>')
  const reports = runs.map((run) => {
    const classes = classesOf(run)
    const tests = descend(run, 'Results')?.children.flatMap((result) => readResult(result, classes)) ?? []
    return { tests, problems: problemsOf(descend(run, 'ResultSummary'), tests) }
  })
  return joinReports(reports)
}

function classesOf(run: XmlElement): Map<string | undefined, string> {
  const definitions = descend(run, 'TestDefinitions')?.children ?? []
  return new Map(
    definitions.map((definition) => {
      const className = title(descend(definition, 'TestMethod')?.attributes.className)
      // Older MSTest adds the assembly and its version.
      return [definition.attributes.id, className.replace(/, [^,]+, Version=.*/, '')]
    }),
  )
}

function readResult(result: XmlElement, classes: Map<string | undefined, string>): TestResult[] {
  const outcome = outcomes.get(result.attributes.outcome) ?? 'failed'
  // The rows of a data-driven test stand for it, unless that would lose its failure.
  const rows = descend(result, 'InnerResults')?.children.flatMap((row) => readResult(row, classes)) ?? []
  if (rows.length > 0 && (outcome !== 'failed' || rows.some((row) => row.outcome === 'failed'))) return rows
  const name = title(result.attributes.testName) || 'unnamed test'
  const className = classes.get(result.attributes.testId)
  const id = name.startsWith(`${className}.`) ? name : testId(className, name)
  const message = withoutStackTrace(descend(result, 'Output', 'ErrorInfo', 'Message')?.text ?? '')
  return [...rows, testResult(id, outcome, { message })]
}

/** When the test host crashes, the finished tests all pass and only the summary tells. */
function problemsOf(summary: XmlElement | undefined, tests: TestResult[]): ReportProblem[] {
  const outcome = summary?.attributes.outcome ?? ''
  if (!/^(Failed|Error|Aborted|PassedButRunAborted|Timeout|Disconnected|InProgress)$/.test(outcome)) return []
  if (outcome === 'Failed' && tests.some((test) => test.outcome === 'failed')) return []
  const errors = childrenNamed(descend(summary, 'RunInfos'), 'RunInfo')
    .filter(({ attributes }) => attributes.outcome !== 'Warning')
    .map((info) => descend(info, 'Text')?.text ?? '')
  const cause = outcome === 'Failed' ? 'run failed with no failing test' : `run ended as ${outcome}`
  return [{ message: `${cause}\n${withoutStackTrace(errors.join('\n'))}`.trim() }]
}
