import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { type TestOutcome, type TestResult, testId, testResult } from '../result.js'
import { filePath, namedFile, title } from './names.js'
import { childrenNamed, descend, type XmlElement } from './xml.js'

// What runners write when they have no name to give.
const fillerSuites = new Set(['pytest', 'rspec', 'Mocha Tests', 'Root Suite', '(empty)', 'undefined'])
const nodeTestClass = 'test'

/** Reads a `testcase` element inside these suites, outermost first. */
export function readCase(testcase: XmlElement, suites: XmlElement[]): TestResult {
  const file = fileOf(testcase, suites)
  const [outcome, evidence] = outcomeOf(testcase)
  return testResult(idOf(testcase, suites, file), outcome, { file, message: reasonOf(evidence) })
}

/** Cases of one suite with the same key may be tries of one test. */
export function retryKey({ attributes: { classname, name, file, line } }: XmlElement): string | undefined {
  return name ? JSON.stringify([classname, name, file, line]) : undefined
}

/** What `failure`, `error` or `skipped` elements say. */
export function reasonOf(elements: XmlElement[]): string {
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
  if (reruns.length > 0 || hasState(/^(fail|error|timed?_?out|crash|abort|broken)/i)) return ['failed', reruns]
  if (skips.length > 0 || hasState(/^(not_?run|disabled|skip|suppressed|ignored|pending|untested)/i)) {
    return ['skipped', skips]
  }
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
