import { groupBy } from '../../support/index.js'
import { numberRepeats, type Report, type ReportProblem, type TestResult, unreadable } from '../result.js'
import { readCase, reasonOf, retryKey } from './junit-case.js'
import { readXml, type XmlElement } from './xml.js'

// CTest fails these tests on its console, yet writes them as skipped.
const couldNotStart = /^(Unable to find executable|Required Files Missing|Fixture dependency failed)/

export function readJunit(text: string): Report {
  return readXml(text, readRoots)
}

function readRoots(roots: XmlElement[]): Report {
  const foreign = roots.find(({ name }) => name !== 'testsuites' && name !== 'testsuite')
  if (foreign || roots.length === 0) {
    return unreadable(foreign ? `<${foreign.name}> does not start a JUnit or TRX report` : 'it holds no XML')
  }
  const report: Report = { tests: [], problems: [] }
  for (const root of roots) collect(root, [], report)
  if (report.problems.length === 0 && !report.tests.some(({ outcome }) => outcome === 'failed')) {
    report.problems = hiddenFailures(roots, report.tests)
  }
  return { tests: numberRepeats(report.tests), problems: report.problems }
}

function collect(element: XmlElement, outer: XmlElement[], report: Report): void {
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
    if (child.name !== 'failure' && child.name !== 'error') collect(child, suites, report)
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
  const isExplained = (root: XmlElement) => holds(root, ({ name }) => /failure$|error$/i.test(name))
  if (tests.length > 0 && roots.some((root) => holds(root, claimsFailures) && !isExplained(root))) {
    problems.push({ message: 'the header counts failures or errors, but no test case holds one' })
  }
  return problems
}

function claimsFailures({ name, attributes }: XmlElement): boolean {
  return name.startsWith('testsuite') && (Number(attributes.failures) > 0 || Number(attributes.errors) > 0)
}

function holds(element: XmlElement, matches: (element: XmlElement) => boolean): boolean {
  return matches(element) || element.children.some((child) => holds(child, matches))
}
