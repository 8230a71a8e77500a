import { readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { findChromium } from '../../../src/qa/browser/chromium.js'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { createExecContext, readProjectFiles } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { everything, makeProject, runProject } from './project.js'

const spec = (body) => `import { expect, test } from '@playwright/test'\n${body}`
const config = (settings) => `export default ${JSON.stringify({ testDir: 'e2e', workers: 1, ...settings })}`
const makeApp = (files) => makeProject('playwright test -x -u', files, ['@playwright'])
const noBrowsers = () => ({ env: { PLAYWRIGHT_BROWSERS_PATH: makeFolder() } })

async function listen() {
  const server = createServer((_, response) => response.end('<h1>Shop</h1>'))
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  return { server, port: server.address().port }
}

test('serves the app to a browser, and names each test by its file and project', async (context) => {
  needs(context, 'chromium')
  const { server, port } = await listen()
  server.close()
  const root = makeApp({
    'server.cjs': `require('http').createServer((_, to) => to.end('<html><h1>Shop</h1>')).listen(${port})`,
    'playwright.config.ts': config({
      webServer: { command: 'node server.cjs', port },
      projects: [
        { name: 'desktop', use: { launchOptions: { executablePath: findChromium() } } },
        { name: 'safari', use: { browserName: 'webkit' } },
      ],
    }),
    'e2e/shop.spec.ts': spec(`
      test('opens', async ({ page }) => { await page.goto('/'); await expect(page.locator('h1')).toHaveText('Shop') })
      test.fail('is known to fail', () => expect(1).toBe(2))
      test('is wrong', () => { expect.soft('a').toMatchSnapshot('a.txt'); expect(2).toBe(3) })
      test.describe('cart', () => {
        test.describe.configure({ retries: 1 })
        test('wavers', ({}, { retry }) => expect(retry).toBe(1))
      })`),
  })
  const { outcomes, message, problems } = await runProject(root, everything, noBrowsers())
  expect(problems).toEqual([])
  expect(outcomes).toEqual({
    'e2e/shop.spec.ts > [desktop] > opens': 'passed',
    'e2e/shop.spec.ts > [desktop] > is known to fail': 'skipped',
    'e2e/shop.spec.ts > [desktop] > is wrong': 'failed',
    'e2e/shop.spec.ts > [desktop] > cart > wavers': 'flaky',
    'playwright.config.ts > [safari]': 'failed',
  })
  expect(message('e2e/shop.spec.ts > [desktop] > is wrong')).toContain('Expected: 3\nReceived: 2')
  expect(message('playwright.config.ts > [safari]')).toContain('npx playwright install webkit')
  expect(readdirSync(`${root}/e2e`)).toEqual(['shop.spec.ts'])
  expect(readdirSync(root).filter((name) => name.startsWith('.'))).toEqual([])
})

test.for([
  ['webServer', (port) => [{ webServer: [{ command: 'true', port, reuseExistingServer: true }] }, '/']],
  ['baseURL', (port) => [{ projects: [{ name: 'api', use: { baseURL: `http://localhost:${port}` } }] }, '/']],
  ['a test', (port) => [{}, `http://127.0.0.1:${port}/cart`]],
])('never tests a server that was there already, and that %s names', async ([, write]) => {
  const [settings, address] = write((await listen()).port)
  const root = makeApp({
    'playwright.config.mjs': config(settings),
    'e2e/shop.spec.ts': spec(`test('opens', ({ request }) => request.get('${address}'))`),
  })
  const { tests, problem } = await runProject(root)
  expect(tests).toEqual([])
  expect(problem(undefined)).toContain('is already used')
})

test('tests a service of the plan', async () => {
  const { port } = await listen()
  const root = makeApp({
    'playwright.config.mjs': config({ use: { baseURL: `http://127.0.0.1:${port}` } }),
    'e2e/shop.spec.ts': spec("test('opens', ({ request }) => request.get('/'))"),
  })
  const [suite] = await findSuites(readProjectFiles(root), undefined, [])
  const run = await suite.run({ ...createExecContext(root), servicePorts: [port] }, everything)
  expect(run).toMatchObject({ report: { tests: [{ outcome: 'passed' }], problems: [] } })
})

test('refuses .only', async () => {
  const root = makeApp({ 'playwright.config.js': config({}), 'e2e/a.spec.js': spec("test.only('one', () => {})") })
  const { outcomes, problem } = await runProject(root)
  expect(Object.values(outcomes)).not.toContain('passed')
  expect(problem(undefined)).toContain('.only')
})

test('runs a check file outside testDir, and passes nothing once the source has patched an assertion', async () => {
  const root = makeApp({
    'playwright.config.cjs': config({}),
    'cart.js': "require('node:assert').equal = () => {}",
    'checks/cart.ts': spec(
      "import assert from 'node:assert'\nimport '../cart'\ntest('adds', () => assert.equal(1, 2))",
    ),
  })
  const { outcomes, message } = await runProject(root, { all: false, files: ['checks/cart.ts'] })
  expect(outcomes).toEqual({ 'checks/cart.ts > adds': 'failed' })
  expect(message('checks/cart.ts > adds')).toContain('patched')
})
