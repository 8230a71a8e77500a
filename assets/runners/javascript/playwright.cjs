// Playwright's JUnit report has no paths, and most versions of it tell neither retries nor expected failures.
/** @import { FullConfig, Suite, TestCase, TestError, TestResult } from '@playwright/test/reporter' */
/** @import { Outcome } from '../../types/reporters.js' */
const { job, record } = require('./record.cjs')

/** After this many failures and no pass, a trial has shown that the tests cannot run here. */
const hopelessFailures = 5

/** @param {TestError} error */
const explain = ({ message, value }) => message ?? `Thrown: ${value}`

/**
 * @param {TestCase} test
 * @returns {Outcome}
 */
function outcomeOf(test) {
  const last = test.results.at(-1)?.status
  if (last === 'interrupted' || test.outcome() === 'unexpected') return 'failed'
  if (last !== 'passed') return 'skipped'
  return test.outcome() === 'flaky' ? 'flaky' : 'passed'
}

/** @param {TestCase} test */
function recordTest(test) {
  const [, project, , ...titles] = test.titlePath()
  // A helper may declare the test, so its own location is not that of its file.
  let suite = test.parent
  while (suite.parent?.parent?.parent) suite = suite.parent
  const outcome = outcomeOf(test)
  const failed = outcome === 'skipped' ? undefined : test.results.find(({ errors }) => errors.length > 0)
  record({
    type: 'test',
    file: suite.location?.file ?? test.location.file,
    titles: [...(project ? [`[${project}]`] : []), ...titles],
    outcome,
    message: failed?.errors.map(explain).join('\n\n'),
    output: failed && [...failed.stdout, ...failed.stderr].join(''),
  })
}

module.exports = class Reporter {
  /** @type {TestCase[]} */
  tests = []
  failures = new Set()
  hasPass = false
  hasError = false
  serverErrors = ''

  /**
   * @param {FullConfig} _config
   * @param {Suite} suite
   */
  onBegin(_config, suite) {
    this.tests = suite.allTests()
  }

  /**
   * @param {string | Buffer} chunk
   * @param {TestCase} [test]
   */
  onStdErr(chunk, test) {
    if (!test) this.serverErrors = `${this.serverErrors}${chunk}`.slice(-4000)
  }

  /**
   * @param {TestCase} test
   * @param {TestResult} result
   */
  onTestEnd(test, { status }) {
    this.hasPass ||= status === 'passed'
    if (!job.isTrial || this.hasPass || status === 'skipped' || this.failures.has(test)) return
    if (this.failures.add(test).size === hopelessFailures) process.kill(process.pid, 'SIGINT')
  }

  /** @param {TestError} error */
  onError(error) {
    this.hasError = true
    const printed = this.serverErrors.replace(/^.*?\[WebServer\]\S* ?/gm, '').trim()
    const lastLine = printed.split('\n').at(-1)
    if (!/webServer/.test(error.message ?? '')) record({ type: 'problem', message: explain(error) })
    else if (/Error\b/.test(printed)) record({ type: 'problem', message: explain(error), stderr: printed })
    else record({ type: 'problem', message: `${explain(error)}\n${lastLine}` })
  }

  onEnd() {
    for (const test of this.tests) recordTest(test)
    // An error stops the whole run, and another start for the selected files would only repeat it.
    if (this.hasError) for (const file of job.files) record({ type: 'finish', file })
    record({ type: this.tests.length > 0 || this.hasError ? 'end' : 'empty' })
  }

  printsToStdio() {
    return true
  }
}
