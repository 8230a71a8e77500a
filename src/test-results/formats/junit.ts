import { groupBy } from '../../support/index.js'
import { relevantOutput, withCapturedOutput } from '../messages/relevant-output.js'
import { withoutStackTrace } from '../messages/without-stack-trace.js'
import {
  type Report,
  type ReportProblem,
  type TestOutcome,
  type TestResult,
  testId,
  testResult,
  unreadable,
} from '../result.js'
import { filePath, namedFile, title } from './names.js'
import { childrenNamed, descend, type XmlElement } from './xml.js'

// CTest fails these tests on its console, yet writes them as skipped.
const couldNotStart = /^(Unable to find executable|Required Files Missing|Fixture dependency failed)/

export function readJunit(roots: XmlElement[]): Report {
  const foreign = roots.find(({ name }) => name !== 'testsuites' && name !== 'testsuite')
  if (foreign || roots.length === 0) {
    return unreadable(foreign ? `<${foreign.name}> does not start a JUnit or TRX report` : 'it holds no XML')
  }
  const report: Report = { tests: [], problems: [] }
  for (const root of roots) collectCases(root, [], report)
  if (report.problems.length === 0 && !report.tests.some(({ outcome }) => outcome === 'failed')) {
    report.problems = hiddenFailures(roots, report.tests)
  }
  return report
}

function collectCases(element: XmlElement, outer: XmlElement[], report: Report): void {
  if (element.children.length === 0) return
  const isSuite = element.name === 'testsuite'
  const suites = isSuite || element.name === 'testcase' ? [...outer, element] : outer
  const cases = element.children.filter(({ name }) => name === 'testcase')
  const results = new Map(cases.map((testcase) => [testcase, readCase(testcase, suites)]))
  // node:test puts the tests of different files side by side outside any suite, so repeats there are not retries.
  if (isSuite) mergeRetries(results)
  for (const child of element.children) {
    const result = results.get(child)
    if (result) report.tests.push(result)
    if (child.name !== 'failure' && child.name !== 'error') collectCases(child, suites, report)
    else if (element.name !== 'testcase') {
      const suite = element.attributes.name || 'a suite'
      report.problems.push({ message: `${suite} failed outside its test cases\n${reasonOf([child])}`.trim() })
    }
  }
}

function mergeRetries(results: Map<XmlElement, TestResult>): void {
  const named = [...results].filter(([testcase]) => retryKey(testcase))
  const groups = groupBy(named, ([testcase]) => retryKey(testcase))
  for (const earlier of groups.values()) {
    const [testcase, last] = earlier.pop() ?? []
    if (!testcase || last?.outcome !== 'passed' || earlier.length === 0) continue
    if (!earlier.every(([, { outcome }]) => outcome === 'failed')) continue
    for (const [retried] of earlier) results.delete(retried)
    results.set(testcase, { ...last, ...earlier[0]?.[1], outcome: 'flaky' })
  }
}

/** Signs that a run failed although none of its cases did. */
function hiddenFailures(roots: XmlElement[], tests: TestResult[]): ReportProblem[] {
  const problems = tests
    .filter(({ outcome, message = '' }) => outcome === 'skipped' && couldNotStart.test(message))
    .map(({ id, message }) => ({ message: `${id} could not start: ${message}` }))
  // Headers also count retries and failing todos, so any failure in a case explains them.
  const isExplained = (root: XmlElement) => hasElement(root, ({ name }) => /failure$|error$/i.test(name))
  if (tests.length > 0 && roots.some((root) => hasElement(root, claimsFailures) && !isExplained(root))) {
    problems.push({ message: 'the header counts failures or errors, but no test case holds one' })
  }
  return problems
}

function claimsFailures({ name, attributes }: XmlElement): boolean {
  return name.startsWith('testsuite') && (Number(attributes.failures) > 0 || Number(attributes.errors) > 0)
}

function hasElement(element: XmlElement, matches: (element: XmlElement) => boolean): boolean {
  return matches(element) || element.children.some((child) => hasElement(child, matches))
}

// What runners write when they have no name to give.
const fillerSuites = new Set(['pytest', 'rspec', 'Mocha Tests', 'Root Suite', '(empty)', 'undefined'])
const nodeTestClass = 'test'
const failedState = /^(fail|error|timed?_?out|crash|abort|broken)/i
const skippedState = /^(not_?run|disabled|skip|suppressed|ignored|pending|untested)/i

/** Reads a `testcase` element inside these suites, outermost first. */
export function readCase(testcase: XmlElement, suites: XmlElement[]): TestResult {
  const file = fileOf(testcase, suites)
  const [outcome, evidence] = outcomeOf(testcase)
  const printed = outcome === 'failed' ? childrenNamed(testcase, 'system-out', 'system-err') : []
  const output = withoutStackTrace(printed.map(({ text }) => text).join('\n'), relevantOutput)
  const message = withCapturedOutput(reasonOf(evidence), output)
  return testResult(idOf(testcase, suites, file), outcome, { file, message })
}

/** Cases of one suite with the same key may be tries of one test. */
function retryKey({ attributes: { classname, name, file, line } }: XmlElement): string | undefined {
  return name ? JSON.stringify([classname, name, file, line]) : undefined
}

/** What `failure`, `error` or `skipped` elements say. */
function reasonOf(elements: XmlElement[]): string {
  if (elements.length === 0) return ''
  const reasons = elements.map((element) => {
    const summary = element.attributes.message ?? ''
    const body = descend(element, 'stackTrace')?.text ?? element.text
    const detail = withoutStackTrace(body)
    // XML folds an attribute into one line, where quoted source can't be told apart, so the body is preferred.
    const opening = squeeze(summary).slice(0, 40)
    const isRepeated = squeeze(body).includes(opening) || squeeze(detail).includes(opening)
    return isRepeated && detail ? detail : [...new Set([withoutStackTrace(summary), detail])].join('\n').trim()
  })
  return withoutStackTrace([...new Set(reasons)].join('\n\n'))
}

function outcomeOf(testcase: XmlElement): [TestOutcome, XmlElement[]] {
  const skips = childrenNamed(testcase, 'skipped')
  if (skips.some(({ attributes }) => attributes.type === 'todo')) return ['skipped', []]
  const failures = childrenNamed(testcase, 'failure', 'error')
  if (failures.length > 0) return ['failed', failures]
  const reruns = childrenNamed(testcase, 'rerunFailure', 'rerunError')
  const states = [testcase.attributes.status, testcase.attributes.result]
  const hasState = (pattern: RegExp) => states.some((state = '') => pattern.test(state))
  if (reruns.length > 0 || hasState(failedState)) return ['failed', reruns]
  if (skips.length > 0 || hasState(skippedState)) return ['skipped', skips]
  const flakes = childrenNamed(testcase, 'flakyFailure', 'flakyError')
  return [flakes.length > 0 ? 'flaky' : 'passed', flakes]
}

function fileOf(testcase: XmlElement, suites: XmlElement[]): string | undefined {
  const stated = [testcase, ...suites.toReversed()].map(({ attributes }) => attributes.file || attributes.filepath)
  return (
    filePath(stated.find(Boolean)) ?? namedFile(testcase.attributes.classname) ?? namedFile(suites[0]?.attributes.name)
  )
}

function idOf({ attributes }: XmlElement, suites: XmlElement[], file: string | undefined): string {
  const className = title(attributes.classname)
  // node:test escapes a double quote twice.
  const titleOf = (text = '') => title(className === nodeTestClass ? text.replaceAll('&quot;', '"') : text)
  const name = titleOf(attributes.name)
  const isFile = (part: string) => filePath(part) === file
  const path = suites
    // unittest-xml-reporting ends a suite's name with the time of the run.
    .map((suite) => titleOf(suite.attributes.name).replace(/-\d{14}$/, ''))
    .filter((suite) => !fillerSuites.has(suite) && !isFile(suite))
  const addsNothing =
    className === nodeTestClass ||
    isFile(className) ||
    ` ${name}`.endsWith(` ${className}`) ||
    path.some((suite) => suite.replaceAll('\\', '.') === className)
  return testId(file, ...path, addsNothing ? '' : className, isFile(name) ? '' : name) || className || 'unnamed test'
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, '')
}
