/** @import { TestEvent } from 'node:test/reporters' */
/** @import { NodeTestResult } from '../../types/reporters.js' */
const canary = require('./canary.cjs')
const { explain } = require('./explain.cjs')
const { plants } = require('./job.json')
const { outside, send } = require('./node-test-preload.cjs')

function body() {
  // Its failure is about to set the exit code, which would hide one that the real tests have set.
  send({ type: 'canary', code: Number(process.exitCode ?? 0) })
  canary.body(canary.loadedLibraries())
}
// Node loads a reporter once the file has declared its first test, and runs none before that is done.
if (plants) queueMicrotask(() => outside.runInAsyncScope(() => require('node:test').test(canary.title, body)))

/** @param {AsyncIterable<TestEvent>} events */
module.exports = async function* report(events) {
  for await (const { type, data } of events) {
    if (type === 'test:start') send({ type: 'open', name: data.name, nesting: data.nesting })
    else if (type === 'test:diagnostic' && /^(Error|Warning): .*asynchronous activity/.test(data.message)) {
      send({ type: 'late', message: data.message })
    } else if (type === 'test:pass' || type === 'test:fail') {
      const { name, nesting, skip, todo, expectFailure, details } = /** @type {typeof data & NodeTestResult} */ (data)
      const { error } = /** @type {NodeTestResult['details']} */ (details)
      const reason = [skip, todo, expectFailure].find((mark) => mark !== undefined && mark !== false)
      send({
        type: 'close',
        name,
        nesting,
        isSuite: details.type === 'suite',
        failure: type === 'test:fail' ? (error?.failureType ?? 'testCodeFailure') : undefined,
        message: error && explain(error.code === 'ERR_TEST_FAILURE' && 'cause' in error ? error.cause : error),
        isTodo: todo !== undefined && todo !== false,
        reason: reason === undefined ? undefined : typeof reason === 'string' ? reason : '',
      })
    }
    // The outermost plan comes after the last result.
    if (type === 'test:plan' && data.nesting === 0) send({ type: 'reported' })
  }
}
