import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { readSubject } from '../../src/report/index.js'
import { makeFolder } from '../support/files.js'
import { needs } from '../support/needs.js'
import { makeRepo, plan } from '../support/repo.js'
import { closeBrowser, openTab, serveRun } from '../support/review.js'

const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')
afterAll(closeBrowser)

async function openChange(url) {
  const tab = await openTab(`${url}#step-0`)
  const change = tab.page.locator('#step-0 .change[data-whole]')
  await change.locator('.change-bar').waitFor()
  return { ...tab, change, file: (path) => change.locator(`.change-file[data-path="${path}"]`) }
}

test('a change is read, marked and commented on, over two servers and two rounds', async (context) => {
  needs(context, 'chromium')
  const lines = Array.from({ length: 20 }, (_, at) => `const n${at + 1} = ${at + 1}\n`).join('')
  const repo = makeRepo({ 'CHAIN.md': plan([['Change it', '', '', 'Look at it']]), 'a.js': lines })
  const work = `sed 's/= 10/= "<img src=x onerror=alert(1)>"/' a.js > b; mv b a.js; seq 5000 > long.txt; echo l@1.0.0 > yarn.lock`
  await repo.run({ 1.1: work, 1.2: 'echo "// More." >> a.js' })

  const first = await serveRun(repo.runFolder(), repo.root)
  const { page, change, file, trouble } = await openChange(first.url)
  expect(await change.locator('.change-entry').allTextContents()).toEqual([
    'a.js+1 −1',
    'long.txt new+5,000 −0',
    'yarn.lock new+1 −0',
  ])
  expect(await file('a.js').locator('.line-added.line-code').textContent()).toContain('<img src=x')
  expect(await file('long.txt').locator('.line-row').count()).toBeLessThan(2000)
  expect(await file('long.txt').textContent()).toContain('+ 4999')
  expect(await file('yarn.lock').locator('.line-row').count()).toBe(0)
  await file('a.js').getByRole('button', { name: 'Show 6 lines' }).click()
  await file('a.js').getByText('const n2 = 2', { exact: true }).waitFor()

  for (const key of ['s', 'c']) await page.keyboard.press(key)
  await page.keyboard.type('Keep the number')
  await page.keyboard.press('Escape')
  await file('a.js').getByRole('button', { name: 'Comment on new line 10' }).click()
  await page.keyboard.type('No markup')
  await page.keyboard.press('Control+Enter')
  for (const key of ['n', 'v', 'p']) await page.keyboard.press(key)
  await page.evaluate(axe)
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme })
    const only = '#step-0 .change[data-whole] [data-path="a.js"]'
    expect((await page.evaluate((part) => window.axe.run(part, { preload: false }), only)).violations).toEqual([])
  }
  await page.keyboard.press('v')
  await expect.poll(async () => Object.keys(JSON.parse(await first.read('notes')).viewed)).toHaveLength(3)
  expect((await first.read(`diffs/${'0'.repeat(16)}`)).toLowerCase()).toContain('not found')
  expect(trouble).toEqual([])
  await page.close()
  await first.close()

  const second = await serveRun(repo.runFolder(), repo.root)
  context.onTestFinished(() => second.close())
  const later = await openChange(second.url)
  await later.change.getByText('2 of 3 viewed').waitFor()
  await later.page.locator('.need').getByText('2 comments will go with a rejection').waitFor()
  await later.page.locator('.need').getByRole('button', { name: 'Reject' }).click()
  await later.page.getByText('Sent to the agent.').first().waitFor({ state: 'attached' })
  await repo.tieoff('resume')
  const prompt = readFileSync(join(repo.root, '../log/1.2'), 'utf8')
  expect(prompt).toMatch(/a\.js:10 \(as it was.*> const n10 = 10.*Keep the number.*a\.js:10.*<img.*No markup/s)
  await later.change.getByText('1 of 3 viewed').waitFor()
  await later.change.getByText('2 comments, 2 outdated').waitFor()

  const saved = makeFolder({ 'report.html': await (await readSubject(repo.runFolder())).render('html') })
  const onFile = await openChange(`file://${saved}/report.html`)
  await onFile.file('a.js').getByRole('checkbox').check()
  await onFile.page.reload()
  await onFile.change.getByText('1 of 3 viewed').waitFor()
  expect(await onFile.page.locator('button.line-number').count()).toBe(0)
  expect(onFile.trouble).toEqual([])
})
