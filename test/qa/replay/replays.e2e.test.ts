import { expect, test } from 'vitest'
import { page } from '../../../benchmarks/qa/serve.mjs'
import { tryFirstPage } from '../../../src/qa/browser/first-page.js'
import { withQaSession } from '../../../src/qa/browser/session.js'
import { play } from '../../../src/qa/replay/play.js'
import { InputError } from '../../../src/support/errors.js'
import { needs } from '../../support/needs.js'
import { serveApp } from '../../support/qa.js'

const replayOf = (path, assertion) => ({
  format: 1,
  title: 'A bug',
  device: 'desktop',
  steps: [{ do: 'open', path }],
  assertion,
})
const noFault = (kind, key) => ({ that: 'no-fault', kind, key })
const calling = page('Orders', `<h1>Orders</h1><script>fetch('api').catch(() => {})</script>`)
const showing = (body) => page('Orders', `<h1>Orders</h1><div>${body}</div>`)

test('a bug is not called fixed because the app has got worse', async (context) => {
  needs(context, 'chromium')
  const [serverError, junk] = [noFault('server-error', 'GET ./api'), noFault('junk', 'NaN in div > p#sum')]
  const sentence = 'Her age is undefined in our records.'
  const meant = { ...noFault('junk', 'undefined in div > p'), except: [sentence] }
  const cases = {
    'the bug': [serverError, calling, { status: 500, json: {} }, 'reproduced'],
    mended: [serverError, calling, { json: {} }, 'fixed'],
    'turned away': [serverError, calling, { status: 403, json: {} }, 'diverged'],
    'page down': [serverError, { status: 503, body: 'Down' }, undefined, 'diverged'],
    'page blank': [serverError, page('Orders', ''), undefined, 'diverged'],
    'value mended': [junk, showing('<p id="sum">Total: 3</p>'), undefined, 'fixed'],
    'only a sentence left': [meant, showing(`<p>By Ann</p><p>${sentence}</p>`), undefined, 'fixed'],
    'value beside a sentence': [meant, showing(`<p>By undefined</p><p>${sentence}</p>`), undefined, 'reproduced'],
    'element renamed': [junk, showing('<p id="total">Total: NaN</p>'), undefined, 'diverged'],
    'element never drawn': [junk, showing('<script>draw()</script>'), undefined, 'diverged'],
  }
  const outcomes = await withQaSession({ url: '', origins: [] }, [], undefined, async (session) => {
    const found = {}
    for (const [name, [assertion, first, api]] of Object.entries(cases)) {
      const { url } = await serveApp(context, ({ path }) => (path === '/api' ? api : first))
      const pace = { ...session.paces.patient, graceMs: 0 }
      const paces = { ...session.paces, patient: pace }
      found[name] = (await play({ ...session, paces, app: { url, origins: [] } }, replayOf('', assertion))).outcome
    }
    return found
  })
  expect(outcomes).toEqual(Object.fromEntries(Object.entries(cases).map(([name, row]) => [name, row[3]])))
})

test('a browser that dies is replaced once, and each replay meets reset data', async (context) => {
  needs(context, 'chromium')
  let [visits, deaths, browser] = [0, 1, undefined]
  const { url } = await serveApp(context, async ({ path }) => {
    if (path !== '/') return undefined
    visits++
    if (deaths-- > 0) await browser.close()
    return showing(`Visit ${visits}`)
  })
  const reset = async () => {
    visits = 0
  }
  const app = { url, origins: [], reset }
  const around = (visit, go) => {
    browser = visit.context.browser()
    return go()
  }
  const replay = replayOf('', { that: 'shows', text: 'Visit 1' })
  const twice = () =>
    withQaSession(app, [], undefined, async (session) => [
      await play(session, replay, around),
      await play(session, replay),
    ])
  expect(await twice()).toEqual([{ outcome: 'fixed' }, { outcome: 'fixed' }])
  deaths = 2
  await expect(twice()).rejects.toThrow('The browser closed')
})

test('a saved login that the browser refuses is bad input', async (context) => {
  needs(context, 'chromium')
  const { url } = await serveApp(context, () => showing('Hello'))
  const saved = { cookies: [{ name: 'a', value: 'b', domain: '', path: '/' }], origins: [] }
  await withQaSession({ url, origins: [], saved }, [], undefined, async (session) => {
    await expect(play(session, replayOf('', { that: 'shows', text: 'Hello' }))).rejects.toThrow(InputError)
    await expect(tryFirstPage(session)).rejects.toThrow('The saved login cannot be used')
  })
})
