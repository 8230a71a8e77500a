// Given to Mocha with --require. It chooses the files, loads them one by one and reports what happens.
/** @import { Hook, Runner, Suite, Test } from 'mocha' */
/** @import { Outcome } from '../../types/reporters.js' */
const { readFileSync } = require('node:fs')
const { resolve } = require('node:path')
const canary = require('./canary.cjs')
const { explain } = require('./explain.cjs')
const { job, record } = require('./record.cjs')

/** @type {typeof import('mocha')} */
const Mocha =
  Object.values(require.cache)
    .map((module) => module?.exports)
    .find((value) => typeof value === 'function' && value.prototype?.loadFiles) ?? require.main?.require('mocha')
const { loadFilesAsync, run } = Mocha.prototype
/** @type {Map<Test, string>} */
const fileOf = new Map()
let hasLoaded = false
record({ type: 'planted' })
require('./assert-values.cjs').watchAssertions()

// Mocha exits with 1, before it loads anything, when it finds no file.
const { error: printError } = console
console.error = (...parts) => {
  if (!hasLoaded && /Error: No test files found/.test(parts.join(' '))) record({ type: 'empty' })
  printError(...parts)
}

/** @type {(suite: Suite) => Test[]} */
const testsIn = (suite) => [...suite.tests, ...suite.suites.flatMap(testsIn)]
/** @type {(suite: Suite) => Suite[]} */
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)]

/**
 * Files with no tests stay, since they may hold hooks and globals that every test needs.
 * @param {string[]} found
 */
function chooseFiles(found) {
  /** @param {string} file */
  const holdsTests = (file) =>
    /\b(describe|context|suite|it|specify|test)(\.\w+)?\s*\(\s*[^)\s]/.test(
      readFileSync(file, 'utf8').replace(/\.test\(/g, ''),
    )
  const own = found.map((file) => resolve(file)).filter((file) => file !== __filename)
  return [...new Set([...own.filter((file) => job.all || !holdsTests(file)), ...job.files])]
}

Mocha.prototype.loadFilesAsync = async function (...args) {
  hasLoaded = true
  console.error = printError
  const files = chooseFiles(this.files)
  // Mocha sets its globals just before it loads a file.
  this.suite.on('pre-require', () => canary.watchTestFunctions(globalThis))
  for (const file of files) {
    record({ type: 'start', file })
    this.files = [file]
    try {
      await loadFilesAsync.apply(this, args)
    } catch (error) {
      record({ type: 'problem', file, message: explain(error) })
      // A `describe` that threw is still open, and would take in the next file's tests.
      this.ui(this.options.ui)
    }
    const tests = testsIn(this.suite).filter((test) => !fileOf.has(test))
    for (const test of tests) fileOf.set(test, file)
    confineOnly(this.suite, tests)
    record({ type: 'finish', file })
  }
  this.files = files
}

/**
 * Makes `.only` skip the other tests of its own file, instead of dropping those of every file.
 * @param {Suite} root
 * @param {Test[]} tests
 */
function confineOnly(root, tests) {
  const suites = suitesIn(root)
  const chosen = suites.flatMap((suite) => [
    // @ts-expect-error: private
    ...suite._onlyTests.splice(0),
    // @ts-expect-error: private
    ...suite._onlySuites.splice(0).flatMap(testsIn),
  ])
  for (const test of tests) if (chosen.length > 0 && !chosen.includes(test)) test.pending = true
}

Mocha.prototype.run = function (...args) {
  if (!hasLoaded)
    record({
      type: 'problem',
      message: 'This version of Mocha is too old. Use 8 or later, or a `suite` with a `report`.',
    })
  addCanary(this.suite)
  for (const suite of suitesIn(this.suite)) suite.bail(false)
  this.options.forbidOnly = false
  // @ts-expect-error: the types ask for a subclass of Mocha's own reporter
  this.reporter(Reporter)
  return run.apply(this, args)
}

/**
 * In a suite of its own at the end, so that only the root's hooks run for it.
 * @param {Suite} root
 */
function addCanary(root) {
  const last = testsIn(root).at(-1)
  if (!last) return
  const test = new Mocha.Test(canary.title, () => canary.body(canary.loadedLibraries()))
  const suite = Mocha.Suite.create(root, last.parent?.title || canary.title)
  suite.file = last.file
  suite.addTest(test)
  fileOf.set(test, /** @type {string} */ (fileOf.get(last)))
}

// Taken now, since tests may replace them.
const writers = [process.stdout, process.stderr].map((stream) => stream.write.bind(stream))

/**
 * Mocha captures nothing, so this tells apart what each test prints. See src/runners/common/marked-output.ts.
 * @param {'+' | number} key
 */
function markOutput(key) {
  for (const write of writers) write(`\x1etieoff:${key}\x1f`)
}

/** @typedef {{ outcome: Outcome, message?: string }} Result */

/** @param {Runner} runner */
function Reporter(runner) {
  /** @type {Map<Test, Result>} */
  const results = new Map()
  /** @type {Map<Test, number>} */
  const failed = new Map()
  /** @param {Test} test */
  const original = (test) => test.retriedTest?.() ?? test
  /** @type {(task: Test | Suite) => string[]} */
  const titlesOf = (task) => (task.parent ? [...titlesOf(task.parent), task.title] : [])
  /** @type {(test: Test, outcome: Outcome, message?: string) => void} */
  const set = (test, outcome, message) => {
    if (results.get(original(test))?.outcome !== 'failed') results.set(original(test), { outcome, message })
  }
  /** @type {string | undefined} */
  let current
  /** @param {string | undefined} file */
  const enter = (file) => {
    if (file === current) return
    if (current) record({ type: 'finish', file: current })
    if (file) record({ type: 'start', file })
    current = file
  }
  // A later failure can still overturn a pass, so results wait for the end of the run.
  const flush = () => {
    for (const [test, file] of fileOf) {
      const isLeftOut = test.isPending() || runner._grep.test(test.fullTitle()) === Boolean(runner._invert)
      /** @type {Result} */
      const absent = isLeftOut
        ? { outcome: 'skipped' }
        : { outcome: 'failed', message: 'The run ended before this test finished.' }
      record({
        type: 'test',
        file,
        titles: titlesOf(test),
        outputKey: failed.get(test),
        ...(results.get(test) ?? absent),
      })
    }
  }
  let ended = false
  process.once('exit', () => ended || flush())
  process.on(
    'uncaughtExceptionMonitor',
    (error) => ended && record({ type: 'problem', message: `Unhandled error: ${explain(error)}` }),
  )

  runner.on('suite', (suite) => enter(fileOf.get(/** @type {Test} */ (testsIn(suite)[0]))))
  runner.on('test', (test) => {
    enter(fileOf.get(original(test)))
    markOutput('+')
  })
  // @ts-expect-error: `currentRetry` is protected
  runner.on('pass', (test) => set(test, test.currentRetry() > 0 ? 'flaky' : 'passed'))
  runner.on('pending', (test) => set(test, 'skipped'))
  runner.on('fail', (/** @type {Test | Hook} */ task, error) => {
    const isCanary = task.title === canary.title
    // So that the exit code is about the real tests.
    if (isCanary) runner.failures--
    if (isCanary && error.uncaught) record({ type: 'problem', message: `Unhandled error: ${explain(error)}` })
    if (task.type === 'test' && fileOf.has(original(task))) {
      const key = failed.get(original(task)) ?? failed.size
      failed.set(original(task), key)
      markOutput(key)
      return set(task, 'failed', explain(error))
    }
    const message = `${(task.originalTitle ?? task.title).replace(/ (for|in) ".*/, '')}: ${explain(error)}`
    const under = task.type === 'hook' && task.parent ? testsIn(task.parent).filter((test) => !test.isPending()) : []
    const isAfterAll = task.title.startsWith('"after all"')
    const affected = under.filter(
      (test) => isAfterAll || !results.has(original(test)) || test === task.ctx?.currentTest,
    )
    for (const test of affected) set(test, 'failed', message)
    if (affected.length === 0) record({ type: 'problem', file: task.file ?? current, message })
  })
  runner.on('end', () => {
    ended = true
    enter(undefined)
    flush()
    record({ type: 'end' })
  })
}
