// One night, decided in Chromium from first to last. Each test goes on from the one before.

import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { isLocked } from '../../src/store/lock.js'
import { needs } from '../support/needs.js'
import { has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../support/repo.js'
import { closeBrowser, openTab, startReview } from '../support/review.js'

const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')
const hostile = '<img src=x onerror="window.ran=1">'

const steps = [
  ['Make one worth 2'],
  ['Add the priorities', 'none', '', has('priorities')],
  ['Add a banner', 'none', '', 'The banner looks right'],
  ['Add a greeting', 'none', '', 'The greeting reads well'],
  ['Sort by priority', '2', '', has('sorted')],
  ['Export the sorted list', '5', '', has('exported')],
]

const turns = {
  1: `echo 'exports.one = 2' > lib.js\n${put('test/old.test.js', nodeTests({ 'one is 1': ['lib.one', 2] }))}echo 'Done. I updated the test. ${hostile}'; exit`,
  2.1: `echo 'Should a LOW or a HIGH number be the most urgent?'; exit`,
  2: make('priorities'),
  3: `echo '${hostile}' > banner.html`,
  4.1: `printf 'Dear customer,\\nHelo there\\n' > greeting.txt`,
  4: `printf 'Dear customer,\\nHello there\\n' > greeting.txt`,
  5: `echo 'Sorting ${hostile}'; until [ -e $LOG/free ]; do sleep 0.1; done; ${make('sorted')}`,
  6: make('exported'),
}

let [repo, folder, otherFolder, server, tab, page, staleTab] = []

const card = (step, on = page) => on.locator(`article.need[data-step="${step}"]`)
const button = (within, name) => within.getByRole('button', { name })
const until = (read) => expect.poll(read, { timeout: 60_000, interval: 100 })
const focusedStep = () => page.evaluate(() => document.activeElement.dataset.step)
const release = () => writeFileSync(join(repo.top, 'log', 'free'), '')

function events(run = folder) {
  const lines = readFileSync(join(run, 'journal.jsonl'), 'utf8').split('\n').slice(0, -1)
  return lines.map((line) => JSON.parse(line))
}

const decisions = (run) =>
  events(run).flatMap(({ type, step }) => (/^(approved|rejected|answered)$/.test(type) ? `${type} ${step}` : []))

/** No violation in either theme or at either width, no agent's markup at work, and nothing in the console. */
async function audit() {
  await page.evaluate(axe)
  for (const [width, colorScheme] of [
    [390, 'dark'],
    [1280, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 900 })
    await page.emulateMedia({ colorScheme })
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }))
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
    expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width)
  }
  expect(await page.evaluate(() => [window.ran, document.querySelectorAll('img[onerror]').length])).toEqual([
    undefined,
    0,
  ])
  expect(tab.trouble).toEqual([])
}

async function openPage(args) {
  server = await startReview(repo, ['--no-open', ...args])
  tab = await openTab(server.url)
  page = tab.page
}

async function comment(step, line, text) {
  await card(step).getByText('The whole change').click()
  await card(step).locator(`button.line-number[data-side=new][data-line="${line}"]`).click()
  await page.keyboard.type(text)
}

afterAll(async () => {
  if (repo) release()
  await closeBrowser()
  await server?.close()
  // A resume from the page outlives the server.
  if (folder) await vi.waitUntil(() => !isLocked(folder), { timeout: 60_000 })
})

describe('a night of six steps', () => {
  let hasFailed = false
  beforeEach((context) => {
    needs(context, 'chromium', 'bubblewrap')
    if (hasFailed) throw new Error('An earlier part of the night failed.')
    context.onTestFailed(() => {
      hasFailed = true
    })
  })

  test('the page starts with what needs the person, though a later run of the same work waits too', async () => {
    repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan(steps) })
    const summary = await repo.run(turns)
    expect(statuses(summary)).toEqual(['waiting', 'waiting', 'waiting', 'waiting', 'blocked', 'blocked'])
    folder = repo.runFolder()
    await openPage([])
    await repo.run(turns)
    otherFolder = repo.runFolder()
    expect(otherFolder).not.toBe(folder)

    expect(await page.title()).toBe('(4) Work · tieoff')
    expect(await card(1).innerText()).toMatch(/Make one worth 2.*I updated the test.*<img src=x.*lib\.one, 2/s)
    await page.keyboard.press('?')
    expect(await page.innerText('dialog')).toContain('Approve')
    await page.keyboard.press('Escape')
    await audit()

    // This tab hears of nothing from now on.
    staleTab = await openTab('about:blank')
    await staleTab.page.route(/\/(events|body)$/, () => {})
    await staleTab.page.goto(server.url)
  })

  test('seven tabs leave the browser a connection for the next request', async () => {
    const others = []
    while (others.length < 6) {
      const [other] = await Promise.all([
        page.waitForEvent('popup'),
        page.evaluate(() => void window.open(location.href)),
      ])
      await other.waitForLoadState()
      others.push(other)
    }
    expect(await page.evaluate(async () => (await fetch('notes', { signal: AbortSignal.timeout(20_000) })).ok)).toBe(
      true,
    )
    for (const other of others) await other.close()
  })

  test('a test change is approved by keyboard, and more presses approve nothing more', async () => {
    await page.keyboard.press('a')
    await page.keyboard.press('j')
    expect(await focusedStep()).toBe('1')
    await page.keyboard.press('Control+a')
    expect(decisions()).toEqual([])
    for (let repeats = 0; repeats < 3; repeats++) await page.keyboard.down('a')
    await page.keyboard.up('a')
    await until(() => page.title()).toBe('(3) Work · tieoff')
    await page.keyboard.press('a')
    expect(await focusedStep()).toBe('1')
    expect(decisions()).toEqual(['approved 1'])
  })

  test('an answer outlasts a refusal and a reload, and a double click sends it once', async () => {
    await button(card(2), 'Answer').click()
    await until(() => card(2).locator('.result.refused').count()).toBe(1)
    expect(tab.trouble.splice(0)).toEqual([expect.stringMatching(/status of 40[09]/)])
    await card(2).focus()
    await page.keyboard.press('e')
    await page.keyboard.type('Low, as in a rank')
    await page.reload()
    await until(() => card(2).getByRole('textbox').inputValue()).toBe('Low, as in a rank')
    const posts = []
    page.on('request', (request) => request.method() === 'POST' && posts.push(request))
    await button(card(2), 'Answer').dblclick({ delay: 100 })
    await until(() => page.title()).toBe('(2) Work · tieoff')
    expect(posts).toHaveLength(1)
    const stale = await server.act({ ...posts[0].postDataJSON(), text: 'High' })
    expect(stale).toMatchObject({ status: 409, message: expect.stringContaining('another answer already') })
    expect(decisions()).toEqual(['approved 1', 'answered 2'])
  })

  test('a rejection takes its line comment to the agent, and a resume shows the work as it goes', async () => {
    await comment(4, 2, 'Spell this right')
    await card(4).focus()
    await page.keyboard.press('r')
    await page.keyboard.type('There is a typo')
    await page.keyboard.press('Control+Enter')
    await until(() => page.title()).toBe('(1) Work · tieoff')
    await until(() => card(4).getAttribute('aria-busy')).toBe(null)
    await card(3).getByRole('textbox').fill('Half a thought')

    await page.keyboard.press('Escape')
    await until(() => button(page, 'Resume').isEnabled()).toBe(true)
    await page.keyboard.press('Shift+R')
    expect(await page.innerText(':focus')).toBe('Resume')
    expect(events().filter(({ type }) => type === 'launched')).toHaveLength(1)
    await page.keyboard.press('Enter')
    await until(() => page.innerText('#activity')).toMatch(/Step 5 \(5 of 6\).*working, round 1.*Sorting <img src=x/s)
    const clock = await page.innerText('.clock')
    await until(() => page.innerText('.clock')).not.toBe(clock)
    expect(repo.logged('2.2')).toContain('Low, as in a rank')
    expect(repo.logged('4.2')).toMatch(/There is a typo.*greeting\.txt:2.*Helo there.*Spell this right/s)
    expect(await card(3).getByRole('textbox').inputValue()).toBe('Half a thought')
    expect((await repo.start(['status', events()[1].run])).stdout).toMatch(/Step 5 \(5 of 6\): The agent is working/)
  })

  test('work that has changed is approved neither from a stale tab nor unseen from a live one', async () => {
    const stale = card(4, staleTab.page)
    await stale.getByRole('textbox').fill('Typed in the old tab')
    await button(stale, 'Approve').click()
    await until(() => stale.locator('.result.refused').count()).toBe(1)
    expect(await stale.getByRole('textbox').inputValue()).toBe('Typed in the old tab')
    await staleTab.page.close()

    await button(card(4), 'Show the new work').waitFor()
    await button(card(4), 'Approve').click({ force: true })
    await card(4).focus()
    await page.keyboard.press('a')
    await audit()
    expect(await page.title()).toBe('(2) Work · tieoff')
  })

  test('a person check is approved in mid-run', async () => {
    await button(card(3), 'Approve').click()
    await until(() => page.title()).toBe('(1) Work · tieoff')
    expect(events().at(-1)).toMatchObject({ type: expect.not.stringMatching(/finished|round-ended/) })
    // What was typed and not sent is still in the step's row.
    expect(await page.locator('.step[data-step="3"] form textarea').inputValue()).toBe('Half a thought')
  })

  test('a killed server loses nothing, and the run goes on', async () => {
    await button(card(4), 'Show the new work').click()
    await comment(4, 1, 'Too formal?')
    await card(4).getByRole('textbox', { name: 'What is wrong?' }).fill('Not sure yet')
    await until(() => server.read('notes')).toMatch(/Too formal\?.*Not sure yet/s)
    await server.close('SIGKILL')
    await until(() => page.innerText('.messages')).toMatch(/not answering.*The run is unaffected/)
    await button(card(4), 'Approve').click()
    await until(() => card(4).locator('.result').innerText()).toMatch(/unknown|Nothing was sent/)
    await page.close()

    await openPage([events()[1].run])
    expect(await page.innerText('#activity')).toContain('Step 5')
    await until(() => card(4).getByRole('textbox', { name: 'What is wrong?' }).inputValue()).toBe('Not sure yet')
    await card(4).getByText('The whole change').click()
    await until(() => card(4).locator('.line-comment').innerText()).toContain('Too formal?')
    release()
    await until(() => events().at(-1).type).toBe('finished')
    await until(() => page.innerText('#activity')).toBe('')
    expect(decisions()).toEqual(['approved 1', 'answered 2', 'rejected 4', 'approved 3'])
  })

  test('the last approval, a resume and a take bring all six steps onto the user’s branch', async () => {
    await button(card(4), 'Approve').click()
    await until(() => page.title()).toBe('Work · tieoff')
    await button(page, 'Resume').click()
    await button(page, 'Take 6 steps').waitFor({ timeout: 60_000 })
    await button(page, 'Take 6 steps').click()
    await page.setViewportSize({ width: 1280, height: 400 })
    await page.evaluate(() => window.scrollTo(0, document.body.scrollHeight))
    await until(() => page.innerText('#take')).toMatch(/The accepted work is on your branch/)
    await page.getByRole('link', { name: 'Show the result' }).click()
    await until(() => page.getByRole('link', { name: 'Show the result' }).count()).toBe(0)
    await audit()

    expect(repo.git('branch', '--show-current')).toBe('main')
    expect(repo.filesOn('main')).toEqual(expect.arrayContaining(['priorities', 'banner.html', 'sorted', 'exported']))
    expect([repo.read('lib.js'), repo.read('greeting.txt')]).toEqual([
      'exports.one = 2\n',
      'Dear customer,\nHello there\n',
    ])
    expect(decisions(otherFolder)).toEqual([])
  })

  test('where a rejection has no text box, `r` and the words typed after it press nothing until Enter', async () => {
    await page.evaluate(() => {
      const form = '<form data-action><button data-key="r">Old</button><button data-key="a">New</button></form>'
      document.body.insertAdjacentHTML('beforeend', `<article class="need" id="pin" tabindex="-1">${form}</article>`)
      window.pressed = []
      const note = (event) => {
        event.preventDefault()
        window.pressed.push(event.target.textContent)
      }
      window.addEventListener('click', note, true)
    })
    await page.locator('#pin').focus()
    await page.keyboard.type('r a bad result')
    expect(await page.evaluate(() => window.pressed)).toEqual([])
    await page.keyboard.press('Enter')
    expect(await page.evaluate(() => window.pressed)).toEqual(['Old'])
  })
})
