// Turns what one test file's process sent into results.
/** @import { NodeTestEvent, Outcome, ProcessExit } from '../../types/reporters.js' */
const { job, record } = require('./record.cjs')

/** @typedef {{ titles: string[], outcome: Outcome, message?: string, failure?: string }} Result */

/**
 * @param {string} file
 * @param {string} log
 * @param {ProcessExit} exit
 */
exports.recordFile = (file, log, exit) => {
  const events = log.split('\n').flatMap(parse)
  const { tests, problems } = resultsOf(file, events)
  /** @param {Result} result */
  const hasFailed = ({ outcome, titles }) => outcome === 'failed' && titles.at(-1) !== job.canary
  const ending = explainBadExit(events, exit, tests.some(hasFailed) || problems.length > 0)
  // Nothing tells which test printed what, so the file's output goes with its first failure.
  const first = tests.find(hasFailed)
  const output = `${exit.stdout.trimEnd()}\n${exit.stderr}`
  for (const test of tests) record({ type: 'test', file, ...test, ...(test === first && { output }) })
  for (const message of problems) record({ type: 'problem', file, message })
  if (ending) record({ type: 'problem', file, ...ending })
}

/**
 * @param {string} line
 * @returns {NodeTestEvent[]}
 */
function parse(line) {
  try {
    return [JSON.parse(line) ?? {}]
  } catch {
    return []
  }
}

/**
 * @param {string} file
 * @param {NodeTestEvent[]} events
 */
function resultsOf(file, events) {
  /** @type {Result[]} */
  const tests = []
  /** @type {string[]} */
  const problems = []
  /** @type {{ name: string, first: number }[]} */
  const open = []
  for (const event of events) {
    if (event.type === 'open') open.splice(event.nesting, open.length, { name: event.name, first: tests.length })
    // Its place in the file would make the message differ from one version of the tests to the next.
    if (event.type === 'late') problems.push(event.message.replace(/ at \S+:\d+:\d+/, ''))
    if (event.type !== 'close') continue
    const { name, nesting, failure, message, reason } = event
    // A failing hook at the top of the file is reported under the file's name.
    const isRoot = nesting === 0 && failure === 'hookFailed' && (name === file || name === '<root>')
    const inside = tests.slice(isRoot ? 0 : (open[nesting]?.first ?? tests.length))
    const titles = [...open.slice(0, nesting).map((parent) => parent.name), name]
    if (reason !== undefined && (event.isTodo || !failure)) {
      for (const test of inside) test.outcome = 'skipped'
      if (!event.isSuite || inside.length === 0) tests.push({ titles, outcome: 'skipped', message: reason })
      continue
    }
    const failedByItself = failure && failure !== 'subtestsFailed'
    const affected = inside.filter(
      (test) => (test.outcome === 'passed' && failure === 'hookFailed') || test.failure === 'cancelledByParent',
    )
    if (failedByItself) for (const test of affected) Object.assign(test, { outcome: 'failed', message })
    if (!event.isSuite && !isRoot) tests.push({ titles, outcome: failure ? 'failed' : 'passed', message, failure })
    else if (failedByItself && (failure !== 'hookFailed' || affected.length === 0) && failure !== 'cancelledByParent') {
      problems.push(isRoot ? String(message) : `${titles.join(' > ')}: ${message}`)
    }
  }
  return { tests, problems }
}

/**
 * @param {NodeTestEvent[]} events
 * @param {ProcessExit} exit
 * @param {boolean} isExplained
 */
function explainBadExit(events, { code, signal, stderr }, isExplained) {
  /**
   * @template {NodeTestEvent['type']} Type
   * @param {Type} type
   */
  const last = (type) =>
    /** @type {(NodeTestEvent & { type: Type }) | undefined} */ (events.findLast((event) => event.type === type))
  const [canary, uncaught] = [last('canary'), last('uncaught')]
  const forcedOut = job.options.includes('--test-force-exit') && last('reported')
  const wroteAll = last('reported') || !last('open')
  const finished = forcedOut || (last('idle') && last('loaded') && wroteAll)
  const exited = code || last('exit')?.code
  const status = exited === 1 && last('idle') && canary ? canary.code : exited
  if (signal) return { message: `The test process was killed by ${signal} before this file finished.`, stderr }
  if (!finished && uncaught && (last('idle') || status)) return { message: withPlace(uncaught.message, stderr) }
  if (!finished && last('idle'))
    return { message: 'This file never finished loading: it waits for something that never happens.' }
  if (!finished) {
    const message = `The test process exited with ${code} before this file finished. Did the code call process.exit()?`
    return { message, stderr: code ? stderr : '' }
  }
  if (status && !isExplained)
    return { message: `The test process exited with ${status}, though no test failed.`, stderr }
  return undefined
}

/**
 * For an ES module, only what Node prints as it exits says which file has the syntax error.
 * @param {string} message
 * @param {string} stderr
 */
function withPlace(message, stderr) {
  const place = [...stderr.matchAll(/^(?:file:\/\/)?(\/.*):\d+$/gm)].at(-1)?.[1]
  return place && /^SyntaxError: (?!The requested module)/.test(message) && !message.includes('\nin ')
    ? `${message}\nin ${place}`
    : message
}
