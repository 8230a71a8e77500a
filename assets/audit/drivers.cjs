// Runs the audit's rounds inside each runner. A driver is a test file beside the real one, and loads it once a round.
/** @import { TestContext } from 'node:test' */
/** @import { RunnerTask } from 'vitest' */
/** @import { AuditJob, AuditRound } from '../types/audit.js' */
/** @import { JestGlobals } from '../types/reporters.js' */
const { pathToFileURL } = require('node:url')
const { start } = require('./runtime.cjs')

/** @param {AuditRound} round */
const titleOf = (round) => `tieoff-round-${round.id}`
/** @type {(task: RunnerTask | undefined) => string[]} */
const namesOf = (task) => (task ? [...namesOf(task.suite), task.name] : [])

/**
 * `loads` has a function for each round, which imports its file.
 * @param {AuditJob} job
 * @param {typeof import('vitest')} vitest
 * @param {(() => Promise<unknown>)[]} loads
 */
exports.vitest = (job, { describe, beforeAll, afterAll, beforeEach, afterEach, expect, vi }, loads) => {
  const driver = start(job)
  if (job.limitMs) vi.setConfig({ testTimeout: job.limitMs, hookTimeout: job.limitMs })
  for (const [index, round] of job.rounds.entries()) {
    describe(titleOf(round), async () => {
      beforeAll(() => driver.begin(round))
      afterAll(() => driver.end())
      beforeEach(({ task }) => driver.beforeTest(namesOf(task).join(' '), task.id))
      afterEach(({ task }) => {
        driver.afterTest(task.id)
        // Vitest objects to snapshots that nothing has used, and to an inline one that is met again with another value.
        // @ts-expect-error: these members are private
        const { _uncheckedKeys, _inlineSnapshotStacks } = expect.getState().snapshotState ?? {}
        _uncheckedKeys?.clear()
        _inlineSnapshotStacks?.splice(0)
      })
      driver.begin(round)
      if (job.isShared) vi.resetModules()
      await loads[index]?.().catch(driver.failedToLoad)
    })
  }
}

/**
 * Without `load`, the driver imports the file itself, which an ES module must.
 * @param {AuditJob} job
 * @param {JestGlobals['jest']} jest
 * @param {() => void} [load]
 */
exports.jest = (job, jest, load) => {
  const driver = start(job)
  const globals = /** @type {JestGlobals} */ (/** @type {unknown} */ (globalThis))
  const { describe, beforeAll, afterAll, beforeEach, afterEach, expect } = globals
  /** @param {AuditRound} round */
  const open = (round) => {
    beforeAll(() => driver.begin(round))
    afterAll(() => driver.end())
    beforeEach(() => driver.beforeTest(expect.getState().currentTestName ?? '', 'test'))
    afterEach(() => driver.afterTest('test'))
    driver.begin(round)
  }
  if (job.limitMs) jest.setTimeout(job.limitMs)
  if (!load) return open(job.rounds[0])
  for (const round of job.rounds) {
    describe(titleOf(round), () => {
      open(round)
      // Jest fails the whole file for hooks with no test beside them.
      globals.test.skip(titleOf(round), () => {})
      jest.resetModules()
      try {
        load()
      } catch (error) {
        driver.failedToLoad(error)
      }
    })
  }
}

// Gives a round its own copy of each of the project's ES modules.
const freshModules = `export async function resolve(specifier, context, next) {
  const found = await next(specifier, context)
  const round = /[?&](tieoff=\\d+)/.exec(context.parentURL ?? '')?.[1]
  const isOwn = found.url.startsWith('file:') && !/[/]node_modules[/]|[?]/.test(found.url)
  return round && isOwn ? { ...found, url: found.url + '?' + round } : found
}`

let isHooked = false

/**
 * @param {AuditJob} job
 * @param {AuditRound} [round]
 */
function load(job, round) {
  /** @param {string} file */
  const isOwn = (file) => file.startsWith(job.root) && !file.includes('/node_modules/')
  if (job.isShared) for (const file of Object.keys(require.cache).filter(isOwn)) delete require.cache[file]
  if (!job.isModule) return require(job.file)
  if (job.isShared && !isHooked)
    require('node:module').register(`data:text/javascript,${encodeURIComponent(freshModules)}`)
  isHooked = true
  return import(pathToFileURL(job.file).href + (job.isShared ? `?tieoff=${round?.id}` : ''))
}

const mochaLists = ['tests', 'suites', '_beforeAll', '_beforeEach', '_afterEach', '_afterAll']
/** @type {(suite: Mocha.Suite, name: string) => object[]} */
const listOf = (suite, name) => Reflect.get(suite, name)

/**
 * @param {AuditJob} job
 * @param {(title: string, body: () => void) => Mocha.Suite} describe
 */
exports.mocha = async (job, describe) => {
  const driver = start(job)
  const runtime = globalThis.__tieoff
  for (const round of job.rounds) {
    const suite = describe(titleOf(round), () => {})
    const root = /** @type {Mocha.Suite} */ (suite.parent)
    if (job.limitMs) for (const each of [root, suite]) each.timeout(job.limitMs)
    suite.beforeAll(() => {
      // Another driver may have loaded since.
      globalThis.__tieoff = runtime
      driver.begin(round)
    })
    suite.beforeEach(function () {
      driver.beforeTest(this.currentTest?.fullTitle() ?? '', 'test')
    })
    const lengths = mochaLists.map((name) => listOf(root, name).length)
    driver.begin(round)
    await (async () => load(job, round))().catch(driver.failedToLoad)
    // Mocha cannot wait inside a `describe`, so what the file added at the top is moved there afterwards.
    mochaLists.forEach((name, index) => {
      for (const added of listOf(root, name).splice(lengths[index] ?? 0))
        listOf(suite, name).push(Object.assign(added, { parent: suite }))
    })
    suite.afterEach(() => driver.afterTest('test'))
    suite.afterAll(() => driver.end())
  }
}

/**
 * node:test starts a process for each file, so a driver runs one round.
 * @param {AuditJob} job
 * @param {typeof import('node:test')} runner
 */
exports.node = async (job, { beforeEach, afterEach }) => {
  const driver = start(job)
  /** @type {Map<string, () => void>} */
  const limits = new Map()
  beforeEach((context) => {
    const { fullName } = /** @type {TestContext} */ (context)
    driver.beforeTest(fullName, fullName)
    if (job.limitMs) limits.set(fullName, driver.limit(fullName))
  })
  afterEach((context) => {
    const { fullName } = /** @type {TestContext} */ (context)
    limits.get(fullName)?.()
    driver.afterTest(fullName)
  })
  process.on('exit', () => driver.end())
  driver.begin(job.rounds[0])
  await (async () => load(job))().catch(driver.failedToLoad)
}
