// Runs 200 steps, the last of which changes 20,000 lines and waits for a person. Then times the live page and the saved
// report in Chromium, until each is usable and until that diff is shown.
// Usage: node benchmarks/review-page.mjs [DIR]. A DIR keeps the run for the next time.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../dist/qa/browser/chromium.js'
import { makeRepository, planOf } from './speed/projects.mjs'
import { cli, median, timed } from './speed/timing.mjs'

const [steps, files, linesEach, times, targetMs] = [200, 10, 1000, 5, 2000]
const scratch = process.argv[2] ? resolve(process.argv[2]) : mkdtempSync(join(tmpdir(), 'tieoff-review-'))
const env = { ...process.env, TIEOFF_HOME: join(scratch, 'state') }

function makeRun() {
  mkdirSync(scratch, { recursive: true })
  const line = (index) => `export const price${index} = (items) => total(items, ${index}, 'cents') // line ${index}\n`
  const source = Array.from({ length: linesEach }, (_, index) => line(index)).join('')
  const sources = Array.from({ length: files }, (_, index) => [`src/prices-${index}.js`, source])
  const cwd = makeRepository(scratch, sources)
  writeFileSync(
    join(cwd, 'CHAIN.md'),
    planOf(steps, (step) => (step === steps ? 'Read the prices' : '`true`')),
  )
  const agent = `if [ $TIEOFF_STEP = ${steps} ]; then sed -i s/cents/euros/ src/*.js; else echo $TIEOFF_STEP >> log.txt; fi; echo Done.`
  const { status, stderr } = spawnSync(process.execPath, [cli, 'run', '--agent-cmd', agent], { cwd, env })
  if (status !== 3) throw new Error(`The run should wait for a person.\n${stderr}`)
}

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

/** Each visit has a new server, so that nothing is cached. */
async function visitLive(browser, cwd, idleSeconds = 0) {
  const began = performance.now()
  const server = spawn(process.execPath, [cli, 'review', '--no-open', '--json'], { cwd, env })
  try {
    const { url } = JSON.parse(await once(server.stdout, 'data'))
    const start = performance.now() - began
    const visited = { start, ...(await visit(browser, url)), tieoffCpu: 1000 * cpuOf(server.pid) }
    if (idleSeconds === 0) return visited
    const stream = await fetch(`${url}events`)
    const before = cpuOf(server.pid)
    await sleep(idleSeconds * 1000)
    await stream.body.cancel()
    return (100 * (cpuOf(server.pid) - before)) / idleSeconds
  } finally {
    server.kill()
  }
}

async function visitSaved(browser, cwd, path) {
  const before = cpuOf(process.pid)
  const { ms: start } = timed([process.execPath, cli, 'report', '--out', path], { cwd, env })
  const tieoffCpu = 1000 * (cpuOf(process.pid) - before)
  return { start, ...(await visit(browser, pathToFileURL(path).href)), tieoffCpu }
}

async function measure(visitOnce) {
  const visits = []
  while (visits.length < times) visits.push(await visitOnce())
  const ms = (name) => Math.round(median(visits.map((each) => each[name])))
  return {
    'command, ms': ms('start'),
    'then usable, ms': ms('usable'),
    'or diff shown, ms': ms('diff'),
    'tieoff’s CPU, ms': ms('tieoffCpu'),
    'page’s CPU, ms': ms('pageCpu'),
    holds: ms('diff') < targetMs,
  }
}

if (!existsSync(env.TIEOFF_HOME)) makeRun()
const cwd = join(
  scratch,
  readdirSync(scratch).find((name) => name.startsWith('project-')),
)
const path = join(scratch, 'report.html')
const browser = await chromium.launch({ executablePath: findChromium() })
try {
  const live = await measure(() => visitLive(browser, cwd))
  console.table({ live, saved: await measure(() => visitSaved(browser, cwd, path)) })
  console.log(`The saved report has ${(statSync(path).size / 1e6).toFixed(1)} MB.`)
  console.log(`An idle server with a page open uses ${(await visitLive(browser, cwd, 5)).toFixed(1)}% of a core.`)
} finally {
  await browser.close()
  if (!process.argv[2]) rmSync(scratch, { recursive: true, force: true })
}
