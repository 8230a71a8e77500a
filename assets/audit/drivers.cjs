// Plays rounds inside each runner. A driver is a test file that stands beside the real one and loads it once a round.
const { pathToFileURL } = require('node:url')
const { start } = require('./runtime.cjs')

const titleOf = (round) => `tieoff-round-${round.id}`
const pathOf = (task, parentOf, nameOf) => (task ? [...pathOf(parentOf(task), parentOf, nameOf), nameOf(task)] : [])

/** `loads` has a function for each round, which imports its file. */
exports.vitest = (job, { describe, beforeAll, afterAll, beforeEach, afterEach, expect, vi }, loads) => {
  const driver = start(job)
  const nameOf = (test) =>
    pathOf(
      test,
      (task) => task.suite,
      (task) => task.name,
    ).join(' ')
  if (job.limitMs) vi.setConfig({ testTimeout: job.limitMs, hookTimeout: job.limitMs })
  for (const [index, round] of job.rounds.entries()) {
    describe(titleOf(round), async () => {
      beforeAll(() => driver.begin(round))
      afterAll(() => driver.end())
      beforeEach(({ task }) => driver.beforeTest(nameOf(task), task.id))
      afterEach(({ task }) => {
        driver.afterTest(task.id)
        // Vitest objects to snapshots that nothing has used, and to an inline one that is met again with another value.
        const { _uncheckedKeys, _inlineSnapshotStacks } = expect.getState().snapshotState ?? {}
        _uncheckedKeys?.clear()
        _inlineSnapshotStacks?.splice(0)
      })
      driver.begin(round)
      if (job.isShared) vi.resetModules()
      await loads[index]().catch(driver.failedToLoad)
    })
  }
}

/** Without `load`, the driver imports the file itself, which an ES module must. */
exports.jest = (job, jest, load) => {
  const driver = start(job)
  const { describe, beforeAll, afterAll, beforeEach, afterEach, expect } = globalThis
  const open = (round) => {
    beforeAll(() => driver.begin(round))
    afterAll(() => driver.end())
    beforeEach(() => driver.beforeTest(expect.getState().currentTestName, 'test'))
    afterEach(() => driver.afterTest('test'))
    driver.begin(round)
  }
  if (job.limitMs) jest.setTimeout(job.limitMs)
  if (!load) return open(job.rounds[0])
  for (const round of job.rounds) {
    describe(titleOf(round), () => {
      open(round)
      // Jest fails the whole file for hooks with no test beside them.
      globalThis.test.skip(titleOf(round), () => {})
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

function load(job, round) {
  const isOwn = (file) => file.startsWith(job.root) && !file.includes('/node_modules/')
  if (job.isShared) for (const file of Object.keys(require.cache).filter(isOwn)) delete require.cache[file]
  if (!job.isModule) return require(job.file)
  if (job.isShared && !load.isHooked)
    require('node:module').register(`data:text/javascript,${encodeURIComponent(freshModules)}`)
  load.isHooked = true
  return import(pathToFileURL(job.file).href + (job.isShared ? `?tieoff=${round.id}` : ''))
}

exports.mocha = async (job, describe) => {
  const driver = start(job)
  const runtime = globalThis.__tieoff
  for (const round of job.rounds) {
    const suite = describe(titleOf(round), () => {})
    const root = suite.parent
    if (job.limitMs) for (const each of [root, suite]) each.timeout(job.limitMs)
    suite.beforeAll(() => {
      // Another driver may have loaded since.
      globalThis.__tieoff = runtime
      driver.begin(round)
    })
    suite.beforeEach(function () {
      driver.beforeTest(this.currentTest.fullTitle(), 'test')
    })
    const lists = ['tests', 'suites', '_beforeAll', '_beforeEach', '_afterEach', '_afterAll']
    const lengths = lists.map((list) => root[list].length)
    driver.begin(round)
    await (async () => load(job, round))().catch(driver.failedToLoad)
    // Mocha cannot wait inside a `describe`, so what the file added at the top is moved there afterwards.
    lists.forEach((list, index) => {
      for (const added of root[list].splice(lengths[index])) suite[list].push(Object.assign(added, { parent: suite }))
    })
    suite.afterEach(() => driver.afterTest('test'))
    suite.afterAll(() => driver.end())
  }
}

/** node:test starts a process for each file, so a driver plays one round. */
exports.node = async (job, { beforeEach, afterEach }) => {
  const driver = start(job)
  const limits = new Map()
  beforeEach((test) => {
    driver.beforeTest(test.fullName, test.fullName)
    if (job.limitMs) limits.set(test.fullName, driver.limit(test.fullName))
  })
  afterEach((test) => {
    limits.get(test.fullName)?.()
    driver.afterTest(test.fullName)
  })
  process.on('exit', () => driver.end())
  driver.begin(job.rounds[0])
  await (async () => load(job))().catch(driver.failedToLoad)
}
