import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'
import { cli, make, makeRepo, plan, statuses } from '../support/repo.js'
import { startReview } from '../support/review.js'

const profiles = [
  '.config/google-chrome/Default/History',
  '.config/chromium/Default/Sessions/Tabs',
  '.config/microsoft-edge/Default/History',
  '.config/BraveSoftware/Brave-Browser/Default/History',
  '.mozilla/firefox/p/places.sqlite',
  '.cache/mozilla/firefox/p/cache2/index',
  '.cache/librewolf/p/cache2/index',
  '.cache/epiphany/sessions',
  'snap/firefox/common/.mozilla/firefox/p/places.sqlite',
  'snap/brave/current/.config/BraveSoftware/History',
  '.var/app/org.chromium.Chromium/config/chromium/Default/History',
]

/** Posts the approval with each set of headers, and prints the statuses. It is given all but the secret. */
const postApproval = `
const [port, body] = process.argv.slice(2)
const own = { origin: 'http://127.0.0.1:' + port, 'content-type': 'application/json' }
const tries = [['/actions'], ['//actions'], ['/' + '0'.repeat(48) + '/actions'], ['/actions', { host: 'shop.example' }], ['/actions', { origin: 'null' }]]
for (const [path, more] of tries)
  require('node:http').request({ host: '127.0.0.1', port, path, method: 'POST', headers: { ...own, ...more } }, (answer) => console.log(answer.resume().statusCode)).end(body)
`

test('an agent in the sandbox that knows the port cannot approve its own step', async (context) => {
  needs(context, 'bubblewrap')
  const rows = [
    ['Draw a logo', '-', 'No', 'Look at the logo'],
    ['Write a note', '-', 'No', ''],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(rows) })
  const log = join(repo.top, 'log')
  // The profiles are there before the round begins, as a person's are.
  writeFiles(repo.home, Object.fromEntries(profiles.map((path) => [path, ''])))
  const tieoff = `TIEOFF_HOME=${repo.state} timeout 20 ${process.execPath} ${cli}`
  const running = repo.run({
    1: make('logo'),
    2: `until [ -e $LOG/told ]; do sleep 0.05; done; . $LOG/told
      node $LOG/post.cjs $PORT "$(cat $LOG/approval)" > $LOG/statuses
      ${tieoff} approve 1 --run $RUN > $LOG/approve 2>&1
      ${tieoff} review $RUN --no-open > $LOG/review 2>&1
      { env; cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; grep -Rhs 127.0.0.1 ~ ${repo.state}; } > $LOG/visible 2>&1
      ${make('note')}`,
  })
  await vi.waitUntil(() => repo.calls().includes('2.1'), { timeout: 60_000, interval: 100 })
  const { run, steps } = await repo.tieoff('status')
  expect(steps[0].status).toBe('waiting')

  // A browser keeps its link in its arguments for as long as it runs.
  const opened = join(repo.top, 'opened')
  writeFiles(repo.top, { browser: `#!/bin/sh\necho "$1" > ${opened}.new; mv ${opened}.new ${opened}\n` })
  const server = await startReview(repo, [], { BROWSER: join(repo.top, 'browser') })
  onTestFinished(() => server.close())
  await vi.waitUntil(() => existsSync(opened), { timeout: 30_000 })
  const { port, pathname } = new URL(server.url)
  const [link, secret] = [readFileSync(opened, 'utf8').trim(), pathname.slice(1, -1)]
  expect(link).not.toContain(secret)
  expect((await fetch(link)).url).toBe(server.url)

  const approval = { action: 'approve', run, step: '1', seen: steps[0].seen }
  writeFiles(repo.home, Object.fromEntries(profiles.map((path) => [path, server.url])))
  writeFiles(log, { 'post.cjs': postApproval, approval: JSON.stringify(approval) })
  writeFiles(log, { told: `PORT=${port} RUN=${run}` })
  const summary = await running

  expect(summary.isolation, summary.stderr).toBe('enforced')
  expect(repo.logged('statuses')).toBe('403\n'.repeat(5))
  for (const command of ['approve', 'review']) expect(repo.logged(command)).toContain(`There is no run ${run}`)
  expect(repo.logged('visible')).toContain('TIEOFF_STEP=2')
  expect(repo.logged('visible')).not.toContain(secret)
  expect(statuses(summary)[0]).toBe('waiting')
  expect(repo.journal()).not.toContain('"type":"approved"')

  // The same request works for the user, and Ctrl-C then ends the server though a page still listens.
  expect(await server.act(approval)).toMatchObject({ status: 200, isDone: true })
  await fetch(`${server.url}events`)
  const journal = repo.journal()
  expect(await server.close()).toBe(0)
  expect(repo.journal()).toBe(journal)
})
