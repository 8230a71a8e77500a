// Runs the demo, and photographs the top of its report as report.png. Build first; it needs Chromium.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { findChromium } from '../../dist/qa/browser/chromium.js'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'tieoff-picture-'))
const env = { PATH: process.env.PATH, HOME: join(folder, 'home'), TMPDIR: folder, TIEOFF_HOME: join(folder, 'state') }
const tieoff = (...args) =>
  JSON.parse(execFileSync(process.execPath, [here('../../dist/cli/main.js'), ...args, '--json'], { env }))

const browser = await chromium.launch({ executablePath: findChromium() })
try {
  const { path } = tieoff('report', tieoff('demo').run, '--out', join(folder, 'report.html'))
  const page = await browser.newPage({ viewport: { width: 1100, height: 1000 } })
  await page.goto(pathToFileURL(path).href)
  const { y, height } = await page.locator('[aria-labelledby=changes]').boundingBox()
  await page.screenshot({
    path: here('report.png'),
    clip: { x: 0, y: 0, width: 1100, height: y + height + 24 },
    fullPage: true,
  })
} finally {
  await browser.close()
  rmSync(folder, { recursive: true, force: true })
}
