// Times the live page and the saved report of a long run in Chromium, until each is usable and until a large diff is shown.
// Usage: node benchmarks/review-page.mjs [DIR]. A DIR keeps the run for the next time. TIMES is the number of visits.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../dist/qa/browser/chromium.js'
import { makeLongRun } from './speed/long-run.mjs'
import { cli, median, timed } from './speed/timing.mjs'

const [times, targetMs, idleSeconds] = [Number(process.env.TIMES ?? 5), 2000, 3]
const scratch = process.argv[2] ? resolve(process.argv[2]) : mkdtempSync(join(tmpdir(), 'tieoff-review-'))
const env = { ...process.env, TIEOFF_HOME: join(scratch, 'state') }

/** Seconds of processor time so far, with that of the children that have ended. Linux only. */
function cpuOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ')
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks / 100, 0)
}

async function visit(browser, url) {
  const page = await browser.newPage()
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const painted = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))))
  await page.goto(url)
  const usable = await painted()
  await page.evaluate(() => {
    const change = document.querySelector('.need .change')
    for (let part = change.closest('details'); part; part = part.parentElement.closest('details')) part.open = true
    change.scrollIntoView()
  })
  await page.waitForFunction(() => document.querySelector('.need .change').textContent.includes('euros'))
  const diff = await painted()
  const { metrics } = await session.send('Performance.getMetrics')
  await page.close()
  return { usable, diff, pageCpu: 1000 * metrics.find(({ name }) => name === 'TaskDuration').value }
}

/** Each use has a new server, so that nothing is cached. */
async function withServer(cwd, use) {
  const began = performance.now()
  const argv = [cli, 'review', '--no-open', '--json']
  const server = spawn(process.execPath, argv, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(server, 'exit')
  try {
    const [printed] = await Promise.race([once(server.stdout, 'data'), exited])
    const { url } = JSON.parse(printed)
    return await use({ url, start: performance.now() - began, cpuMs: () => 1000 * cpuOf(server.pid) })
  } finally {
    server.kill()
    await exited
  }
}

function visitLive(browser, cwd) {
  return withServer(cwd, async ({ url, start, cpuMs }) => ({
    start,
    ...(await visit(browser, url)),
    tieoffCpu: cpuMs(),
  }))
}

/** What a server costs a run that goes on beside it. A touched journal is drawn anew, as after an event. */
async function watch({ url, cpuMs }) {
  // On a busy machine, the server may close a kept connection just as it is used again.
  const headers = { connection: 'close' }
  const get = async (path) => (await fetch(url + path, { headers })).text()
  const journal = readdirSync(env.TIEOFF_HOME, { recursive: true }).find((name) => name.endsWith('journal.jsonl'))
  await get('')
  console.log(`From its start to the first page, the server uses ${Math.round(cpuMs())} ms of CPU.`)
  const refreshes = []
  while (refreshes.length < 9) {
    const before = cpuMs()
    utimesSync(join(env.TIEOFF_HOME, journal), new Date(), new Date())
    await get('body')
    refreshes.push(cpuMs() - before)
  }
  console.log(`A refresh takes it ${Math.round(median(refreshes))} ms of CPU.`)
  const listening = new AbortController()
  await fetch(`${url}events`, { headers, signal: listening.signal })
  const before = cpuMs()
  await sleep(idleSeconds * 1000)
  console.log(
    `With a page open on an idle run, it uses ${((cpuMs() - before) / idleSeconds / 10).toFixed(1)}% of a core.`,
  )
  listening.abort()
}

async function visitSaved(browser, cwd, path) {
  const before = cpuOf(process.pid)
  const { ms: start } = timed([process.execPath, cli, 'report', '--out', path], { cwd, env })
  const tieoffCpu = 1000 * (cpuOf(process.pid) - before)
  return { start, ...(await visit(browser, pathToFileURL(path).href)), tieoffCpu }
}

/** The command's time counts towards the live page's target. A saved report is written before anyone opens it. */
async function measure(visitOnce, isLive) {
  const visits = []
  while (visits.length < times) visits.push(await visitOnce())
  const ms = (name) => Math.round(median(visits.map((each) => each[name])))
  return {
    'command, ms': ms('start'),
    'then usable, ms': ms('usable'),
    'or diff shown, ms': ms('diff'),
    'tieoff’s CPU, ms': ms('tieoffCpu'),
    'page’s CPU, ms': ms('pageCpu'),
    holds: median(visits.map(({ start, diff }) => diff + (isLive ? start : 0))) < targetMs,
  }
}

if (!existsSync(env.TIEOFF_HOME)) makeLongRun(scratch, env)
const cwd = join(
  scratch,
  readdirSync(scratch).find((name) => name.startsWith('project-')),
)
const path = join(scratch, 'report.html')
const browser = await chromium.launch({ executablePath: findChromium() })
try {
  const live = await measure(() => visitLive(browser, cwd), true)
  console.table({ live, saved: await measure(() => visitSaved(browser, cwd, path)) })
  console.log(`The saved report has ${(statSync(path).size / 1e6).toFixed(1)} MB.`)
  await withServer(cwd, watch)
} finally {
  await browser.close()
  if (!process.argv[2]) rmSync(scratch, { recursive: true, force: true })
}
