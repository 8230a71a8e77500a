// Times making the HTML report of a folder, and opening it in Chromium until it is painted and its script has run.
// Usage: node benchmarks/report-page.mjs DIR
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../dist/qa/browser/chromium.js'
import { readSubject } from '../dist/report/subjects.js'

if (!process.argv[2]) throw new Error('Give the folder of a benchmark or a run.')
const scratch = mkdtempSync(join(tmpdir(), 'tieoff-report-'))
const path = join(scratch, 'report.html')

const [began, used] = [performance.now(), process.cpuUsage()]
writeFileSync(path, await (await readSubject(resolve(process.argv[2]))).render('html'))
const { user, system } = process.cpuUsage(used)
const made = `${((performance.now() - began) / 1000).toFixed(1)} s (${((user + system) / 1e6).toFixed(1)} s of CPU)`
console.log(`${(statSync(path).size / 1e6).toFixed(1)} MB, made in ${made}`)

const browser = await chromium.launch({ executablePath: findChromium() })
try {
  for (let time = 0; time < 5; time++) {
    const page = await browser.newPage()
    const session = await page.context().newCDPSession(page)
    await session.send('Performance.enable', { timeDomain: 'threadTicks' })
    await page.goto(pathToFileURL(path).href)
    const ms = await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
    )
    const { metrics } = await session.send('Performance.getMetrics')
    const busy = metrics.find(({ name }) => name === 'TaskDuration').value
    console.log(`opened in ${(ms / 1000).toFixed(2)} s (${busy.toFixed(2)} s of the page's CPU)`)
    await page.close()
  }
} finally {
  await browser.close()
  rmSync(scratch, { recursive: true, force: true })
}
