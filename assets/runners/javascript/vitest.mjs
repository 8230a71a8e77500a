/** @import { RunnerTask, RunnerTestFile } from 'vitest' */
/** @import { TestModule } from 'vitest/node' */
/** @import { VitestConfig, VitestError, VitestFiles, VitestInstance, VitestProject } from '../../types/reporters.js' */
import { createRequire } from 'node:module'
import { resolve, sep } from 'node:path'

const require = createRequire(import.meta.url)
/** @type {typeof import('./record.cjs')} */
const { job, record } = require('./record.cjs')

/**
 * The end of what each test has printed, by its task's id.
 * @type {Map<string, string>}
 */
const printed = new Map()

export default class Reporter {
  /** @type {Set<string>} */
  planned = new Set()
  finished = false

  /** @param {VitestInstance} vitest */
  onInit(vitest) {
    // Vitest 1 and 2 search for files right after this call, without waiting for it.
    const projects = vitest.projects
    for (const { config } of [vitest, ...projects]) restrict(config)
    const withCanary = projects.filter(addCanary)
    const searches = new Map(projects.map((project) => [project, project.globTestFiles.bind(project)]))
    /** @type {ReturnType<typeof assignFiles> | undefined} */
    let owners
    for (const [project, search] of searches) {
      project.globTestFiles = async (...filters) => {
        owners ??= assignFiles(searches)
        const own = /** @type {VitestFiles} */ ((await owners).get(project))
        const found = asLists(await search(...filters))
        const lists = {
          testFiles: [...new Set([...(job.all ? found.testFiles : []), ...own.testFiles])],
          typecheckTestFiles: [...new Set([...(job.all ? found.typecheckTestFiles : []), ...own.typecheckTestFiles])],
        }
        for (const file of lists.testFiles) this.planned.add(file)
        for (const file of withCanary.includes(project) ? lists.testFiles : []) record({ type: 'planted', file })
        return found.isArray ? lists.testFiles : lists
      }
    }
    process.prependOnceListener('exit', () => {
      if (owners && this.planned.size === 0) record({ type: 'empty' })
      // A worker that dies can take Vitest with it.
      else if (!this.finished) this.recordFiles(vitest.state.getFiles())
    })
  }

  /** @param {{ taskId?: string, content: string }} log */
  onUserConsoleLog({ taskId = '', content }) {
    printed.set(taskId, `${printed.get(taskId) ?? ''}${content}`.slice(-100_000))
  }

  /**
   * @param {(TestModule & { task: RunnerTestFile })[]} modules
   * @param {VitestError[]} errors
   */
  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map((module) => module.task),
      errors,
    )
  }

  /**
   * @param {RunnerTestFile[]} files
   * @param {VitestError[]} errors
   */
  onFinished(files = [], errors = []) {
    // Vitest 3 calls both methods.
    if (this.finished) return
    this.finished = true
    this.recordFiles(files)
    for (const error of errors)
      record({ type: 'problem', file: error?.VITEST_TEST_PATH, message: `Unhandled error: ${explain(error)}` })
    // So that the exit code is about the real tests.
    if (errors.length === 0 && files.some(({ tasks }) => tasks?.some(isFailedCanary))) process.exitCode = 0
    record({ type: 'end' })
  }

  /** @param {RunnerTestFile[]} files */
  recordFiles(files) {
    const finished = files.filter(({ result, mode }) => isFinal(result?.state) || isFinal(mode))
    const paths = new Set(finished.map(({ filepath }) => filepath))
    for (const file of files) recordTask(file, file.filepath, [], [])
    for (const file of this.planned) if (!paths.has(file)) record({ type: 'start', file })
  }
}

/** @param {VitestConfig} config */
function restrict(config) {
  config.bail = 0
  config.allowOnly = true
  config.snapshotOptions.updateSnapshot = 'none'
  if (!job.trusted) return
  const trusted = job.trusted.map((file) => resolve(file))
  /** @param {string} file */
  const isTrusted = (file) => file.includes(`${sep}node_modules${sep}`) || trusted.includes(resolve(config.root, file))
  for (const key of /** @type {const} */ (['setupFiles', 'globalSetup', 'snapshotSerializers']))
    config[key] &&= config[key].filter(isTrusted)
  if (config.runner && !isTrusted(config.runner)) config.runner = undefined
}

/** @param {RunnerTask} task */
const isFailedCanary = ({ name, result }) => name === job.canary && result?.state === 'fail'

/**
 * Adds the canary where tests run in Node as usual. Returns whether it did.
 * @param {VitestProject} project
 */
function addCanary({ config, vite, server = vite }) {
  if (!['forks', 'threads'].includes(config.pool) || config.browser?.enabled || config.poolMatchGlobs?.length)
    return false
  const file = require.resolve('./vitest-canary.mjs')
  config.setupFiles.push(file)
  server?.config?.server?.fs?.allow?.push(file)
  return true
}

/**
 * Older versions of Vitest give one list.
 * @param {string[] | VitestFiles} found
 * @returns {VitestFiles}
 */
function asLists(found) {
  return Array.isArray(found) ? { testFiles: found, typecheckTestFiles: [], isArray: true } : found
}

/**
 * Gives each selected file to the projects that cover it, or else to the nearest one.
 * @param {Map<VitestProject, VitestProject['globTestFiles']>} searches
 */
async function assignFiles(searches) {
  /** @type {Map<VitestProject, VitestFiles>} */
  const owners = new Map()
  const left = new Set(job.files)
  for (const [project, search] of searches) {
    const found = asLists(await search())
    /** @param {string[]} files */
    const selected = (files) => files.filter((file) => job.files.includes(file))
    const own = { testFiles: selected(found.testFiles), typecheckTestFiles: selected(found.typecheckTestFiles) }
    for (const file of Object.values(own).flat()) left.delete(file)
    owners.set(project, own)
  }
  for (const file of left) {
    /** @param {VitestProject} project */
    const closeness = ({ config }) => (file.startsWith(config.root + sep) ? config.root.length : 0)
    const [nearest] = [...searches.keys()].sort((a, b) => closeness(b) - closeness(a))
    if (nearest) owners.get(nearest)?.testFiles.push(file)
  }
  return owners
}

/** @param {string | undefined} state */
const isFinal = (state) => ['pass', 'fail', 'skip', 'todo'].includes(state ?? '')

/**
 * @param {RunnerTask} task
 * @param {string} file
 * @param {string[]} titles
 * @param {VitestError[]} inherited
 */
function recordTask(task, file, titles, inherited) {
  const errors = task.result?.errors ?? []
  if ('tasks' in task) {
    const own = task.result?.state === 'fail' ? errors : []
    for (const child of task.tasks) recordTask(child, file, [...titles, child.name], [...inherited, ...own])
    if (own.length > 0 && !task.tasks.some(hasTest))
      record({ type: 'problem', file, message: [...titles, explainAll(own)].join(': ') })
    if (task.tasks.length === 0 && titles.length > 0 && isFinal(task.mode))
      record({ type: 'test', file, titles, outcome: 'skipped' })
    return
  }
  const { state, retryCount = 0 } = task.result ?? {}
  const test = /** @type {const} */ ({ type: 'test', file, titles })
  if (state === 'fail')
    record({ ...test, outcome: 'failed', message: explainAll(errors), output: printed.get(task.id) })
  else if (inherited.length > 0) record({ ...test, outcome: 'failed', message: explainAll(inherited) })
  else if (state === 'pass' && !task.fails) record({ ...test, outcome: retryCount > 0 ? 'flaky' : 'passed' })
  else if (isFinal(state) || isFinal(task.mode)) record({ ...test, outcome: 'skipped' })
  else record({ ...test, outcome: 'failed', message: 'The run ended before this test finished.' })
}

/** @type {(task: RunnerTask) => boolean} */
const hasTest = (task) => !('tasks' in task) || task.tasks.some(hasTest)
/** @param {VitestError[]} errors */
const explainAll = (errors) => [...new Set(errors.map(explain))].join('\n\n')

/** @param {VitestError} error */
function explain(error) {
  if (typeof error?.message !== 'string') return String(error)
  const name = /^RollupError/.test(String(error.stack)) ? 'SyntaxError' : (error.name ?? 'Error')
  const { expected, actual, diff, cause } = error
  const message = error.message.replace(/(The expression evaluated to a falsy value):[\s\S]*/, '$1.')
  const values = error.comparedValues || diff || (expected !== actual && `expected: ${expected}\nactual: ${actual}`)
  const place = error.id ?? error.loc?.file
  return [`${name}: ${message}`, values, place && `in ${place}`, cause?.message && `caused by ${cause.message}`]
    .filter(Boolean)
    .join('\n')
}
