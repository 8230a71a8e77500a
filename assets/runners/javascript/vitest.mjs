import { createRequire } from 'node:module'
import { resolve, sep } from 'node:path'

const require = createRequire(import.meta.url)
const { job, record } = require('./record.cjs')

export default class Reporter {
  planned = new Set()

  onInit(vitest) {
    // Vitest 1 and 2 search for files right after this call, without waiting for it.
    const projects = vitest.projects
    for (const { config } of [vitest, ...projects]) restrict(config)
    const planted = projects.filter(plantCanary)
    const searches = new Map(projects.map((project) => [project, project.globTestFiles.bind(project)]))
    let owners
    for (const [project, search] of searches) {
      project.globTestFiles = async (...filters) => {
        owners ??= ownersOf(searches)
        const own = (await owners).get(project)
        const found = asLists(await search(...filters))
        const lists = {
          testFiles: [...new Set([...(job.all ? found.testFiles : []), ...own.testFiles])],
          typecheckTestFiles: [...new Set([...(job.all ? found.typecheckTestFiles : []), ...own.typecheckTestFiles])],
        }
        for (const file of lists.testFiles) this.planned.add(file)
        for (const file of planted.includes(project) ? lists.testFiles : []) record({ type: 'planted', file })
        return found.isArray ? lists.testFiles : lists
      }
    }
    process.prependOnceListener('exit', () => {
      if (owners && this.planned.size === 0) record({ type: 'empty' })
      // A worker that dies can take Vitest with it.
      else if (!this.finished) this.recordFiles(vitest.state.getFiles())
    })
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map((module) => module.task),
      errors,
    )
  }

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

  recordFiles(files) {
    const finished = files.filter(({ result, mode }) => isFinal(result?.state) || isFinal(mode))
    const paths = new Set(finished.map(({ filepath }) => filepath))
    for (const file of files) recordTask(file, file.filepath, [], [])
    for (const file of this.planned) if (!paths.has(file)) record({ type: 'start', file })
  }
}

function restrict(config) {
  config.bail = 0
  config.allowOnly = true
  config.snapshotOptions.updateSnapshot = 'none'
  if (!job.trusted) return
  const trusted = job.trusted.map((file) => resolve(file))
  const isTrusted = (file) => file.includes(`${sep}node_modules${sep}`) || trusted.includes(resolve(config.root, file))
  for (const key of ['setupFiles', 'globalSetup', 'snapshotSerializers']) config[key] &&= config[key].filter(isTrusted)
  if (config.runner && !isTrusted(config.runner)) config.runner = undefined
}

const isFailedCanary = ({ name, result }) => name === job.canary && result?.state === 'fail'

/** Only where tests run in Node as usual. Says whether it did. */
function plantCanary({ config, vite, server = vite }) {
  if (!['forks', 'threads'].includes(config.pool) || config.browser?.enabled || config.poolMatchGlobs?.length)
    return false
  const file = require.resolve('./vitest-canary.mjs')
  config.setupFiles.push(file)
  server?.config?.server?.fs?.allow?.push(file)
  return true
}

function asLists(found) {
  return Array.isArray(found) ? { testFiles: found, typecheckTestFiles: [], isArray: true } : found
}

/** Gives each selected file to the projects that cover it, or else to the nearest one. */
async function ownersOf(searches) {
  const owners = new Map()
  const left = new Set(job.files)
  for (const [project, search] of searches) {
    const found = asLists(await search())
    const selected = (files) => files.filter((file) => job.files.includes(file))
    const own = { testFiles: selected(found.testFiles), typecheckTestFiles: selected(found.typecheckTestFiles) }
    for (const file of Object.values(own).flat()) left.delete(file)
    owners.set(project, own)
  }
  for (const file of left) {
    const closeness = ({ config }) => (file.startsWith(config.root + sep) ? config.root.length : 0)
    const [nearest] = [...searches.keys()].sort((a, b) => closeness(b) - closeness(a))
    owners.get(nearest).testFiles.push(file)
  }
  return owners
}

const isFinal = (state) => ['pass', 'fail', 'skip', 'todo'].includes(state)

function recordTask(task, file, titles, inherited) {
  const errors = task.result?.errors ?? []
  if (task.tasks) {
    const own = task.result?.state === 'fail' ? errors : []
    for (const child of task.tasks) recordTask(child, file, [...titles, child.name], [...inherited, ...own])
    if (own.length > 0 && !task.tasks.some(hasTest))
      record({ type: 'problem', file, message: [...titles, explainAll(own)].join(': ') })
    if (task.tasks.length === 0 && titles.length > 0 && isFinal(task.mode))
      record({ type: 'test', file, titles, outcome: 'skipped' })
    return
  }
  const { state, retryCount } = task.result ?? {}
  const test = { type: 'test', file, titles }
  if (state === 'fail') record({ ...test, outcome: 'failed', message: explainAll(errors) })
  else if (inherited.length > 0) record({ ...test, outcome: 'failed', message: explainAll(inherited) })
  else if (state === 'pass' && !task.fails) record({ ...test, outcome: retryCount > 0 ? 'flaky' : 'passed' })
  else if (isFinal(state) || isFinal(task.mode)) record({ ...test, outcome: 'skipped' })
  else record({ ...test, outcome: 'failed', message: 'The run ended before this test finished.' })
}

const hasTest = (task) => !task.tasks || task.tasks.some(hasTest)
const explainAll = (errors) => [...new Set(errors.map(explain))].join('\n\n')

function explain(error) {
  if (typeof error?.message !== 'string') return String(error)
  const name = /^RollupError/.test(error.stack) ? 'SyntaxError' : (error.name ?? 'Error')
  const { expected, actual, diff, cause } = error
  const message = error.message.replace(/(The expression evaluated to a falsy value):[\s\S]*/, '$1.')
  const values = diff || (expected !== actual && `expected: ${expected}\nactual: ${actual}`)
  const place = error.id ?? error.loc?.file
  return [`${name}: ${message}`, values, place && `in ${place}`, cause?.message && `caused by ${cause.message}`]
    .filter(Boolean)
    .join('\n')
}
