import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'
import { processesWith, until } from '../support/processes.js'
import { has, make, makeRepo, plan, put } from '../support/repo.js'
import { startReview } from '../support/review.js'

const app = `const fs = require('node:fs')
require('node:http').createServer((_, response) => response.end(fs.readdirSync('.').sort().join(' '))).listen(process.env.PORT)`

/** The hidden fields of the page's form for an action. */
async function formOf(review, action, wanted = {}) {
  const forms = [...(await review.read('body')).matchAll(/<form data-action[\s\S]*?<\/form>/g)].map(([form]) => form)
  const fields = forms
    .filter((form) => form.includes(`name="action" value="${action}"`))
    .map((form) => [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((found) => found.slice(1)))
    .map((entries) => ({ ...Object.fromEntries(entries), action }))
  return fields.find((each) => Object.entries(wanted).every(([name, value]) => each[name] === value))
}

async function waitFor(review, pattern) {
  let body = ''
  const read = async () => {
    body = await review.read('body')
    return body
  }
  await expect.poll(read, { timeout: 60_000, interval: 200 }).toMatch(pattern)
  return pattern.exec(body)
}

test('the buttons take an evening and a night to the branch, and a killed server loses nothing', async (context) => {
  needs(context, 'bubblewrap')
  const manifest = { scripts: { start: 'node app.js "$PWD"' }, dependencies: { express: '5' } }
  const rows = [
    ['Make a', '', '', has('a')],
    ['Make b', '', '', 'The page looks right'],
  ]
  const repo = makeRepo({
    'package.json': JSON.stringify(manifest),
    'app.js': app,
    colour: 'grey\n',
    size: '1\n',
    'CHAIN.md': plan(rows, 'suite: none'),
  })
  const start = async () => {
    const review = await startReview({ ...repo, root: repo.top }, ['--no-open', run])
    context.onTestFinished(() => review.close('SIGKILL'))
    return review
  }
  const refused = (text) => ({ status: 409, isDone: false, message: expect.stringContaining(text) })

  const questions = [{ text: 'Which <b>colour</b>?', command: 'cat colour', options: ['red', 'blue'] }]
  const examination = put('examiner.json', JSON.stringify({ questions, probes: ['cat size'] }))
  writeFiles(repo.top, {
    'examiner.sh': `[ "$TIEOFF_STEP" = 1 ] || { echo {} > examiner.json; exit; }\n${examination}`,
  })
  const asked = await repo.tieoff('ask', '--agent-cmd', `sh ${repo.top}/examiner.sh`)
  const evening = await startReview(repo)
  context.onTestFinished(() => evening.close('SIGKILL'))
  expect(await evening.read('body')).toContain('Which &lt;b&gt;colour&lt;/b&gt;?')
  const question = await formOf(evening, 'reply')
  const red = asked.questions[0].options.indexOf('red') + 1
  expect(await evening.act({ ...question, seen: 'other', reply: '1' })).toMatchObject(refused('has changed'))
  expect(await evening.act({ ...question, reply: 'expect', text: ' ' })).toMatchObject(refused('Type your answer'))
  const unanswered = repo.read('CHAIN.md')
  expect(await evening.act({ ...question, reply: 'words', text: 'A warm one' })).toMatchObject({ status: 200 })
  expect(await evening.act({ ...question, reply: 'words', text: 'Cold' })).toMatchObject(refused('has been answered'))
  writeFiles(repo.root, { 'CHAIN.md': unanswered })
  expect(await evening.act({ ...question, reply: String(red) })).toMatchObject({ status: 200 })
  expect(await evening.act({ ...question, reply: String(3 - red) })).toMatchObject(refused('already'))
  expect(repo.read('CHAIN.md')).toMatch(/Answers for step 1[\s\S]*red/)
  expect(await formOf(evening, 'reply')).toBeUndefined()
  await evening.close()

  const { run } = await repo.run({
    1: `${make('a')}; echo red > colour; echo 2 > size`,
    2.1: make('b'),
    2.2: `until [ -e "$LOG/go" ]; do sleep 0.1; done; ${make('c')}`,
  })
  let review = await start()

  const pin = { ...(await formOf(review, 'pin')), result: 'after' }
  expect(await review.act({ ...pin, seen: 'other' })).toMatchObject(refused('has changed'))
  expect((await repo.tieoff('pin', pin.id, '--seen', question.seen)).error).toContain('has changed')
  expect(await review.act(pin)).toMatchObject({ status: 200 })
  expect(await review.act({ ...pin, result: 'before' })).toMatchObject(refused('already'))

  const open = await formOf(review, 'open-app', { step: '2' })
  expect(await review.act({ ...open, seen: 'other' })).toMatchObject(refused('has changed'))
  expect(await review.act(open)).toMatchObject({ status: 200 })
  const [, url] = await waitFor(review, /href="(http:[^"]+)" target="_blank" rel="noopener noreferrer"/)
  expect(await (await fetch(url)).text()).toBe('.git a app.js b colour package.json size')

  const reject = { ...open, action: 'reject', text: 'Add c too.' }
  expect(await review.act({ ...reject, run: 'other' })).toMatchObject(refused('not about run other'))
  expect(await review.act({ ...reject, text: '' })).toMatchObject(refused('Say what is wrong'))
  await Promise.all([review.act(reject), review.act(reject)])
  expect(repo.journal().match(/"type":"rejected"/g)).toHaveLength(1)

  const written = repo.read('CHAIN.md')
  repo.write({ 'CHAIN.md': written.replace('Make a', 'Make A') })
  await review.act({ action: 'resume', run })
  await waitFor(review, /The run did not resume[\s\S]*Step 1 is accepted, but its request has changed/)
  repo.write({ 'CHAIN.md': written })
  await Promise.all([review.act({ action: 'resume', run }), review.act({ action: 'resume', run })])
  const apps = () => processesWith(`app.js ${repo.state}`)
  expect(apps()).not.toEqual([])
  await review.close('SIGKILL')
  await until(() => apps().length === 0)
  await until(() => repo.calls().includes('2.2'))

  // The run is now in the middle of a round.
  review = await start()
  expect(await review.read('body')).not.toContain('did not resume')
  expect(await review.act({ action: 'resume', run })).toMatchObject(refused('going already'))
  const take = await formOf(review, 'take')
  repo.git('switch', '-qc', 'other')
  expect(await review.act(take)).toMatchObject(refused('now other'))
  expect((await repo.tieoff('take', '--seen', take.seen)).error).toContain('has changed')
  repo.git('switch', '-q', 'main')

  repo.write({ a: 'mine\n' })
  await review.act(take)
  await waitFor(review, /Not taken: the work conflicts[\s\S]*uncommitted changes in 1 file/)
  repo.git('clean', '-qf', 'a')
  await review.act(take)
  await waitFor(review, /The accepted work is on your branch, <code>main[\s\S]*Took step 1 onto main/)
  expect(repo.git('log', '--format=%s')).toBe('Make a\nStart')

  writeFileSync(join(repo.top, 'log/go'), '')
  await until(() => repo.journal().match(/"type":"finished"/g).length === 2)
  expect(repo.calls()).toEqual(['1.1', '2.1', '2.2'])
  expect(repo.logged('2.2')).toContain('Add c too.')
  expect(await review.act({ ...open, action: 'approve' })).toMatchObject({ status: 409 })
  expect(await review.act(await formOf(review, 'approve', { step: '2' }))).toMatchObject({ status: 200 })
})
