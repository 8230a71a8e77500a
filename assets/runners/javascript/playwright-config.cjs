// Adjusts the project's configuration. Playwright loads it in its main process and again in each worker.
/** @import { PlaywrightTestConfig as Config, Project } from '@playwright/test' */
const { existsSync } = require('node:fs')
const { createRequire } = require('node:module')
const { parse } = require('node:path')
const { findForeignServer } = require('./playwright-servers.cjs')
const { job, record } = require('./record.cjs')

const { configFile = '', playwright: packageName = '' } = job
const playwright = createRequire(configFile)(packageName)
const isWorker = process.env.TEST_WORKER_INDEX !== undefined

if (isWorker) {
  const tryCanary = require('./closing-canary.cjs').plant(playwright)
  record({ type: 'planted' })
  process.on('exit', () => {
    const message = tryCanary(playwright)
    record({ type: 'test', file: configFile, titles: [job.canary], outcome: message ? 'failed' : 'passed', message })
  })
}

/**
 * A server that is already there may be the user's own, which does not serve the graded tree.
 * @template {Pick<Config, 'webServer'>} Owner
 * @param {Owner} owner
 * @returns {Owner}
 */
function withOwnServers(owner) {
  if (!owner.webServer) return owner
  const webServer = [owner.webServer].flat().map((server) => ({ ...server, reuseExistingServer: false }))
  // Only a single server's port becomes the base URL.
  return { ...owner, webServer: Array.isArray(owner.webServer) ? webServer : webServer[0] }
}

/**
 * Chromium has several builds, and only a launch tells whether the right one is there.
 * @param {Config} config
 * @param {Project} project
 */
function findMissingBrowser(config, project) {
  const use = { ...config.use, ...project.use }
  const name = use.browserName ?? use.defaultBrowserType ?? 'chromium'
  const isElsewhere = use.channel || use.connectOptions || use.launchOptions?.executablePath
  return name === 'chromium' || isElsewhere || existsSync(playwright[name].executablePath()) ? undefined : name
}

/**
 * Each test of a missing browser would cost a new worker for every retry. One failure stands for them all.
 * @param {Config} config
 * @param {Project} project
 * @returns {Project}
 */
function withoutMissingBrowser(config, project) {
  const browser = findMissingBrowser(config, project)
  if (!browser || config.projects?.every((each) => findMissingBrowser(config, each))) return project
  const message = `Playwright's ${browser} is not installed, so no test runs in it. Run \`npx playwright install ${browser}\`.`
  if (job.all && !isWorker)
    record({ type: 'test', file: configFile, titles: [`[${project.name}]`], outcome: 'failed', message })
  return { ...project, testIgnore: /./ }
}

/**
 * Points the settings at files that they leave out.
 * @template {Config | Project} Owner
 * @param {Owner} owner
 * @returns {Owner}
 */
function withSelectedFiles(owner) {
  if (!job.forced) return owner
  const testMatch = job.files.map((file) => new RegExp(`^${file.replace(/[^\w/]/g, '\\$&')}$`))
  let testDir = parse(job.files[0] ?? '').dir
  while (!job.files.every((file) => file.startsWith(`${testDir}/`))) testDir = parse(testDir).dir
  return { ...owner, testDir, testMatch, testIgnore: [], grep: /.*/, grepInvert: undefined }
}

/**
 * @param {Config} config
 * @returns {Config}
 */
module.exports = (config) => {
  const foreignServer = isWorker ? undefined : findForeignServer(config)
  if (foreignServer) {
    record({ type: 'problem', message: foreignServer })
    for (const file of job.files) record({ type: 'finish', file })
    record({ type: 'end' })
    process.exit(1)
  }
  const preparing = config.projects?.flatMap(({ dependencies = [], teardown = [] }) => [dependencies, teardown].flat())
  const projects = config.projects?.map((project) => {
    const selected = preparing?.includes(project.name ?? '') ? project : withSelectedFiles(project)
    return withOwnServers(withoutMissingBrowser(config, selected))
  })
  return {
    ...withOwnServers(projects ? { ...config, projects } : withSelectedFiles(config)),
    forbidOnly: true,
    maxFailures: 0,
    shard: null,
    updateSnapshots: 'none',
  }
}
