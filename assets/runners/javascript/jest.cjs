/** @import { AggregatedResult, Test, TestResult } from '@jest/reporters' */
/** @import { Outcome } from '../../types/reporters.js' */
const { readFileSync } = require('node:fs')
const { job, record } = require('./record.cjs')

module.exports = class Reporter {
  /** @param {Test} test */
  onTestStart({ path, context }) {
    // On the command line, a setup file would replace the project's own.
    const setup = context.config.setupFilesAfterEnv
    const marker = require.resolve('./jest-failing.cjs')
    if (setup && !setup.includes(marker) && readFileSync(path, 'utf8').includes('.failing')) setup.push(marker)
    // Other runners, such as ESLint's, load no setup file.
    if (setup && /(^|\/)jest-runner(\/|$)/.test(context.config.runner)) {
      const canary = require.resolve('./jest-canary.cjs')
      if (!setup.includes(canary)) setup.push(canary)
      record({ type: 'planted', file: path })
    }
    record({ type: 'start', file: path })
  }

  /**
   * @param {Test} test
   * @param {TestResult} result
   * @param {AggregatedResult} totals
   */
  onTestResult({ path: file }, { testResults, testExecError, failureMessage, console: logs = [] }, totals) {
    // So that the exit code is about the real tests.
    if (testResults.some(({ title, status }) => title === job.canary && status === 'failed')) totals.numFailedTests--
    const error = testExecError && explain(testExecError, failureMessage)
    // Nothing tells which test printed what, so the file's output goes with its first failure.
    const first = testResults.find(({ title, status }) => status === 'failed' && title !== job.canary)
    const output = logs.map(({ message }) => message).join('\n')
    for (const test of testResults) {
      // With results beside it, the error is that of an `afterAll` hook or one that no test caught.
      const outcome = error && test.status === 'passed' ? 'failed' : outcomeOf(test)
      const message = outcome === 'failed' ? test.failureMessages.join('\n\n') || error : undefined
      const titles = [...test.ancestorTitles, test.title]
      record({
        type: 'test',
        file,
        titles,
        outcome,
        message,
        ...(test === first && { output: output.slice(-100_000) }),
      })
    }
    if (error) record({ type: 'problem', file, message: error })
    record({ type: 'finish', file })
  }

  onRunComplete() {
    record({ type: 'end' })
  }
}

/**
 * @param {TestResult['testResults'][number]} result
 * @returns {Outcome}
 */
function outcomeOf({ status, failing, invocations = 1 }) {
  if (status === 'failed') return 'failed'
  if (status !== 'passed' || failing) return 'skipped'
  return invocations > 1 ? 'flaky' : 'passed'
}

/**
 * @param {NonNullable<TestResult['testExecError']>} error
 * @param {TestResult['failureMessage']} formatted
 */
function explain({ message, stack }, formatted) {
  const text = message || stack || formatted || 'The file failed to run.'
  // Jest puts a page of general advice before the error itself.
  if (text.includes('Jest encountered an unexpected token')) return text.replace(/[\s\S]*Details:\S*\s*/, '')
  return text
}
