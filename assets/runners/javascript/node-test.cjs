// Does what `node --test` does, a process for each file, except that results don't travel over the tests' stdout.

// Older Nodes have no reporters. The exit code is `nodeTooOld` in run-with-reporter.ts.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
if (major < 18 || (major === 18 && minor < 15) || (major === 19 && minor < 6)) process.exit(78)

const { spawn } = require('node:child_process')
const { closeSync, openSync, readdirSync, readFileSync, statSync } = require('node:fs')
const { availableParallelism } = require('node:os')
const { basename, join, resolve } = require('node:path')
const { pathToFileURL } = require('node:url')
const { recordFile } = require('./node-test-results.cjs')
const { job, record } = require('./record.cjs')

const usesGlobs = major > 20
const stripsTypes =
  Reflect.get(process.features, 'typescript') || job.options.some((option) => /(strip|transform)-types/.test(option))
const ending = stripsTypes ? /\.[cm]?[jt]s$/ : /\.[cm]?js$/

/**
 * Follows Node's rules for finding test files.
 * @param {string} path
 * @param {boolean} inTestFolder
 * @param {boolean} isNamed
 * @returns {string[]}
 */
function discover(path, inTestFolder, isNamed) {
  const stats = statSync(path, { throwIfNoEntry: false })
  const name = basename(path)
  if (stats?.isFile()) {
    const isTest = ending.test(name) && (inTestFolder || /^test(-.+)?$|.[._-]test$/.test(name.replace(ending, '')))
    return isNamed || isTest ? [path] : []
  }
  if (!stats?.isDirectory()) return []
  const takesAll = inTestFolder || (path !== process.cwd() && (isNamed || name === 'test'))
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.name !== 'node_modules' && !(usesGlobs && entry.name.startsWith('.')))
    .filter((entry) => !entry.isSymbolicLink() || ending.test(entry.name))
    .flatMap((entry) => discover(join(path, entry.name), takesAll, false))
}

/**
 * @param {string} file
 * @param {number} index
 * @returns {Promise<void>}
 */
function runFile(file, index) {
  const log = join(__dirname, `${index}.jsonl`)
  const channel = openSync(log, 'w')
  /** @type {NodeJS.ProcessEnv} */
  const env = { ...process.env, ...job.env, PATH: process.env.PATH, NODE_TEST_CONTEXT: 'tieoff' }
  env.NODE_OPTIONS &&= env.NODE_OPTIONS.replace(/--test-(reporter(-destination)?[= ]\S+|only|update-snapshots)/g, '')
  const reporter = pathToFileURL(join(__dirname, 'node-test-reporter.cjs'))
  const own = [`--require=${join(__dirname, 'node-test-preload.cjs')}`, `--test-reporter=${reporter}`]
  const child = spawn(process.execPath, [...own, ...job.options, file], {
    env,
    stdio: ['ignore', 'pipe', 'pipe', channel],
  })
  closeSync(channel)
  record({ type: 'start', file })
  if (job.plants) record({ type: 'planted', file })
  const printed = { stdout: '', stderr: '' }
  for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      printed[name] = (printed[name] + text).slice(-20_000)
    })
    // A process that the test left behind can hold the pipe open.
    child.on('exit', () => setTimeout(() => child[name]?.destroy(), 500).unref())
  }
  return new Promise((done) => {
    child.on('close', (code, signal) => {
      recordFile(file, readFileSync(log, 'utf8'), { code, signal, ...printed })
      record({ type: 'finish', file })
      done()
    })
  })
}

async function main() {
  const found = job.all ? job.paths.flatMap((path) => discover(resolve(path), false, true)) : []
  const queue = [...new Set([...found, ...job.files])].sort().entries()
  const hooks = job.globalSetup && (await import(pathToFileURL(resolve(job.globalSetup)).href))
  const { globalSetup, globalTeardown } = { ...hooks?.default, ...hooks }
  await globalSetup?.()
  const work = async () => {
    for (const [index, file] of queue) await runFile(file, index)
  }
  await Promise.all(Array.from({ length: job.concurrency || Math.max(1, availableParallelism() - 1) }, work))
  await globalTeardown?.()
  record({ type: 'end' })
}

main()
