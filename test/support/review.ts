import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../../src/qa/browser/chromium.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Requests as the page would make them. */
function clientOf(url) {
  const headers = { origin: new URL(url).origin, 'content-type': 'application/json' }
  const send = (method, path, data) => fetch(url + path, { method, headers, body: JSON.stringify(data) })
  const act = async (action) => {
    const response = await send('POST', 'actions', action)
    return { status: response.status, ...(await response.json()) }
  }
  return { url, send, act, read: async (path = '') => (await fetch(url + path)).text() }
}

/** Serves a run's folder from this process. Call `close` afterwards. */
export async function serveRun(folder, root = folder) {
  // It takes seconds to load, and most tests start the command instead.
  const { serveReview } = await import('../../src/review/server.js')
  const server = await serveReview({ folder, root })
  return { ...server, ...clientOf(server.url) }
}

/** Starts `tieoff review` in a repository of `makeRepo`. `close` ends it with a signal, and gives its exit code. */
export async function startReview(repo, args = ['--no-open'], env = {}) {
  const child = spawn(process.execPath, [main, 'review', ...args], { cwd: repo.root, env: { ...repo.env, ...env } })
  const exited = once(child, 'exit').then(([code]) => code)
  let output = ''
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => {
        output += text
        const found = /http:\/\/127\.0\.0\.1:\d+\/\w+\//.exec(output)
        if (found) resolve(found[0])
      })
    child.on('close', () => reject(new Error(output)))
  })
  const close = (signal = 'SIGINT') => {
    child.kill(signal)
    return exited
  }
  return { ...clientOf(url), pid: child.pid, output: () => output, close }
}

let browser = null

/** A new tab in the one Chromium of this test file. `trouble` gathers what the console says. Call `closeBrowser` after all. */
export async function openTab(url, options = {}) {
  browser ??= chromium.launch({ executablePath: findChromium() })
  const page = await (await browser).newPage(options)
  const trouble = []
  page.on('console', (message) => trouble.push(message.text())).on('pageerror', (error) => trouble.push(error.message))
  await page.goto(url)
  return { page, trouble }
}

export async function closeBrowser() {
  await (await browser)?.close()
  browser = null
}
