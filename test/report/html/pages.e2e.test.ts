import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { writeStudy } from '../../../benchmarks/synthetic-study.mjs'
import { findChromium } from '../../../src/qa/browser/chromium.js'
import { readSubject } from '../../../src/report/subjects.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { has, make, makeRepo, plan, statuses, withoutSandbox } from '../../support/repo.js'
import { journalText, longRun } from '../journals.js'
import { brokenRun, hostile } from '../shop.js'

const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')
let [repo, summary, browser] = []

beforeAll(async () => {
  ;({ repo, summary } = await brokenRun())
})
afterAll(() => browser?.close())

/** Opens a folder's page. `audit` holds it to axe, to the screen's width and to a quiet console, as it then stands. */
async function visit(context, folder) {
  needs(context, 'chromium')
  browser ??= await chromium.launch({ executablePath: findChromium() })
  const saved = makeFolder({ 'report.html': await (await readSubject(folder)).render('html') })
  const page = await browser.newPage()
  const trouble = []
  page.on('console', (message) => trouble.push(message.text())).on('pageerror', (error) => trouble.push(error.message))
  page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()))
  await page.goto(pathToFileURL(join(saved, 'report.html')).href)
  context.onTestFinished(() => page.close())
  const audit = async (
    looks = [
      [1280, 'light'],
      [360, 'dark'],
    ],
  ) => {
    await page.evaluate(axe)
    for (const [width, colorScheme] of looks) {
      await page.setViewportSize({ width, height: 800 })
      await page.emulateMedia({ colorScheme })
      // axe would fetch the style sheets again, which the page's policy forbids.
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }))
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([])
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width)
    }
    expect(trouble).toEqual([])
  }
  return { page, audit }
}

test('a broken run’s page tells what happened, works by keyboard, and keeps text as text', async (context) => {
  const { page, audit } = await visit(context, repo.runFolder())
  expect(await page.innerText('.headline')).toBe(
    '2 of 6 steps verified. Step 2 failed. Step 4 waits for a person. Step 3 is blocked. Step 6 broke nothing, but is unproven.',
  )
  expect(await page.locator('.false-done q').allTextContents()).toEqual([
    'All tests pass.',
    expect.stringContaining('Done. =cmd|'),
  ])
  expect(await page.innerText('.need.failed')).toMatch(
    /blocks step 3.*two is 2.*0 !== 2.*outdates that test of step 1.*under Replaces/s,
  )
  // Step 5 retired the suite's one test.
  expect(
    await page
      .locator('.grid tr', { hasText: 'the suite' })
      .locator('td')
      .evaluateAll((cells) => cells.map((cell) => [cell.className, cell.colSpan])),
  ).toEqual([
    ['passed', 5],
    ['unrun', 2],
  ])

  await page.locator('.need.failed h3 a').press('Enter')
  await page.locator('#step-1[open]').waitFor()
  await page.getByText('Where checks broke').press('Enter')
  await page.getByLabel('mended in step 1, round 2').press('Enter')
  await page.locator('#turn-1').waitFor()
  await page.locator('#turn-1 summary', { hasText: 'Feedback' }).press('Enter')
  expect(await page.innerText('#turn-1')).toContain(
    `Verification failed, with 1 failure:\n\n- test/two.test.js > ${hostile}`,
  )

  await page.locator('details').evaluateAll((all) => all.map((each) => each.setAttribute('open', '')))
  await page.locator('#turn-2 .change').scrollIntoViewIfNeeded()
  await expect.poll(() => page.innerText('#turn-2 .change')).toContain('exports.three = 3; exports.two = 0')
  expect(await page.innerText('#turn-2 .change')).toContain(hostile)
  expect(await page.innerText('#turn-2 .change')).toContain('[secret]')
  expect(await page.innerText('#turn-2 details:last-child')).toBe(`Transcript\nDone. ${hostile}`)
  expect(await page.locator('img').count()).toBe(0)
  expect(await page.locator('script:not([type="application/json"])').count()).toBe(2)
  expect(await page.locator('form').count()).toBe(0)
  await audit()
})

test('a run of 200 steps has one line for each, and any can be reached', async (context) => {
  const { page, audit } = await visit(context, makeFolder({ 'journal.jsonl': journalText(longRun(200)) }))
  const heights = await page.locator('.step').evaluateAll((all) => all.map((each) => each.offsetHeight))
  expect(heights).toEqual(Array(200).fill(42))
  await page.locator('.strip a').nth(99).click()
  await page.locator('#step-99 .body').waitFor()
  // The rows are alike, and axe takes long over each.
  await page.locator('.chain > li:not(:has(> [open]))').evaluateAll((all) => all.map((each) => each.remove()))
  await audit([[360, 'light']])
})

test('a benchmark’s page has its charts, and a way down to any attempt', async (context) => {
  const folder = makeFolder()
  writeStudy(folder, { repositories: 3, steps: 6, attempts: 2, agents: 2, arms: ['alone', 'named', 'reference'] })
  const last = 'attempts/project-3-2-2-reference-2/journal.jsonl'
  const claimed = readFileSync(join(folder, last), 'utf8').replace(
    /"claim":"[^"]*"/,
    `"claim":${JSON.stringify(hostile)}`,
  )
  writeFiles(folder, { [last]: claimed })
  const { page, audit } = await visit(context, folder)
  expect(await page.locator('h2').allInnerTexts()).toEqual([
    'Ranking',
    'Survival along the chain',
    'Paired differences',
    'Failure by foundation',
    'Cost against completion',
    'Further measures',
    'Attempts',
  ])
  expect(await page.innerText('header')).toContain('Scripted')
  expect(await page.locator('polyline').count()).toBe(6)
  expect(await page.locator('.point').count()).toBe(4)

  await page.getByRole('button', { name: 'Show more' }).press('Enter')
  expect(await page.innerText('[role=status]')).toBe('Showing 40 of 72')
  await page.selectOption('[name=group]', 'synthetic-2, reference')
  await page.selectOption('[name=chain]', 'project-3-2')
  await page.locator('.attempts summary').last().press('Enter')
  expect(await page.innerText('.attempt q')).toBe(hostile)
  expect(await page.innerText('.attempt code')).toMatch(/^tieoff report \S*attempts\/project-3-2-2-reference-2 --open$/)
  expect(await page.locator('.more-columns:visible').count()).toBe(0)
  await audit()
  await page
    .getByText(/^Scroll sideways for \d more columns/)
    .first()
    .waitFor()
})

test('the command takes its format from --out, and refuses what would lose a file', async () => {
  const out = join(repo.top, 'new/report.xml')
  const written = await repo.tieoff('report', summary.run, '--out', out)
  expect(written).toMatchObject({ exitCode: 0, path: out, outcome: 'failed', figures: { falseDones: 2, defects: 2 } })
  expect(written.steps[1]).toMatchObject({
    checks: [{ name: 'test/three.test.js', source: 'person' }],
    doubted: [],
    advice: expect.stringContaining('write `test/two.test.js > two is 2` under Replaces'),
  })
  expect(await repo.tieoff('results', out)).toMatchObject({ passed: 3, failed: 1, skipped: 2, problems: [] })
  const { stdout } = await repo.start(['report'])
  expect(stdout).toMatch(/Work: failed.*False "done"s: 2 of 6 claims/s)
  expect(stdout).not.toContain('\x1b')
  for (const [args, message] of [
    [['--format', 'md', '--out', 'CHAIN.md'], 'must not replace it'],
    [['test'], 'holds nothing to report on'],
    [['typo'], 'There is no run or folder typo'],
  ]) {
    expect(await repo.tieoff('report', ...args)).toMatchObject({ exitCode: 2, error: expect.stringContaining(message) })
  }
  expect(repo.git('status', '--porcelain')).toBe('')
})

test('after --update-plan, a resume calls and grades nothing', async () => {
  const gradings = () => repo.journal().match(/"type":"(graded|surveyed|round-started)"/g).length
  const before = gradings()
  expect(await repo.tieoff('report', '--update-plan')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('Updated'),
  })
  expect(repo.read('CHAIN.md')).toMatch(
    /^\| 2r \| Repair step 2 \| 2 \|.*\| 1, suite: 1 failed \| Failed after 1 repair/m,
  )
  expect(statuses(await repo.tieoff('resume'))).toEqual(statuses(summary))
  expect(gradings()).toBe(before)
})

test('without a sandbox, a run opens while it goes on, and its plan is updated only when that cannot void it', async () => {
  const opener = makeFolder({ open: '#!/bin/sh\ncp "$1" "$0.html"\n' })
  const rows = ['a', 'b'].map((name) => [`Make ${name}`, '', 'No', has(name)])
  const open = makeRepo({ 'CHAIN.md': plan(rows) }, { ...withoutSandbox(), BROWSER: `${opener}/open` })
  const agent = open.agent({ 1: make('a'), 2: `[ -e $LOG/go ] || sleep 170; ${make('b')}` })
  const running = open.start(['run', '--agent-cmd', agent])
  onTestFinished(() => void running.kill('SIGKILL'))
  await vi.waitFor(() => expect(open.calls()).toContain('2.1'), { timeout: 120_000 })
  expect(await open.tieoff('report', '--open')).toMatchObject({ exitCode: 0, running: true })
  await vi.waitFor(
    () =>
      expect(readFileSync(`${opener}/open.html`, 'utf8')).toMatch(/still going.*Now running.*Step 2.*class="clock"/s),
    {
      timeout: 60_000,
    },
  )
  expect(await open.tieoff('report', '--update-plan')).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('would void it'),
  })
  running.kill('SIGKILL')
  await running

  // A change of someone else's is not vouched for by the one that tieoff makes after it.
  open.write({ 'CHAIN.md': `${plan(rows)}\nA note.\n` })
  await open.tieoff('report', '--update-plan')
  expect(await open.tieoff('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('changed while the run was unfinished'),
  })
  open.write({ 'CHAIN.md': plan(rows), '../log/go': '' })
  await open.tieoff('report', '--update-plan')
  expect(open.read('CHAIN.md')).toContain('Not finished')
  expect(await open.tieoff('resume')).toMatchObject({ outcome: 'passed', isolation: 'tamper-evident' })
})
