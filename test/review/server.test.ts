import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { answerQuestion } from '../../src/ask/index.js'
import { transcriptPath } from '../../src/engine/round/transcript.js'
import { saveExamination } from '../../src/project/examinations.js'
import { findPlan } from '../../src/project/find-plan.js'
import { runBody } from '../../src/report/html/run.js'
import { readEvidence } from '../../src/report/model/evidence.js'
import { readReportModel } from '../../src/report/model/report-model.js'
import { ReviewContext } from '../../src/review/context.js'
import { serveReview } from '../../src/review/server.js'
import { findReviewTarget } from '../../src/review/target.js'
import { tryLock } from '../../src/store/lock.js'
import { restore } from '../compatibility/stored.js'
import { journalText, script } from '../report/journals.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { makeRepo, plan } from '../support/repo.js'
import { serveRun } from '../support/review.js'

const runIn = (files) =>
  join(makeFolder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`runs/a/${name}`, text]))), 'runs/a')

async function serve(folder, root = undefined) {
  const server = await serveRun(folder, root)
  onTestFinished(() => server.close())
  return server
}

/** Gives a function that waits for the next event of a kind, and gives its data. */
async function listen({ url }) {
  const reader = (await fetch(`${url}events`)).body.pipeThrough(new TextDecoderStream()).getReader()
  let text = ''
  return async (kind) => {
    for (;;) {
      const found = new RegExp(`event: ${kind}\ndata: (.*)\n\n`).exec(text)
      text = found ? text.slice(found.index + found[0].length) : text + (await reader.read()).value
      if (found) return found[1]
    }
  }
}

test('the page follows a run from its start to its removal, and stays with it when a newer one begins', async () => {
  const folder = runIn({ 'intent.json': '{}' })
  const server = await serve(folder)
  expect(await server.read()).toContain('has not begun yet')
  const next = await listen(server)
  const bodyAfter = async (change) => {
    change()
    await next('changed')
    return server.read('body')
  }
  await next('changed')

  const lock = tryLock(folder)
  expect(await bodyAfter(() => {})).toContain('The run is starting')
  const journal = journalText(script([{ request: 'Draw a logo' }]).start('1').events)
  expect(await bodyAfter(() => writeFileSync(join(folder, 'journal.jsonl'), journal))).toContain('Draw a logo')
  expect(JSON.parse(await next('activity'))).toContain('The agent is working, round 1')
  expect(await bodyAfter(() => lock.release())).not.toContain('The agent is working')

  const newer = await bodyAfter(() => writeFiles(folder, { '../b/intent.json': '{}' }))
  expect(newer).toContain('There is a newer run, b. This page stays with a.')
  expect(newer).toContain('Draw a logo')
  expect(await bodyAfter(() => rmSync(folder, { recursive: true }))).toContain('Run a has been removed.')
  expect((await server.send('PUT', 'notes/drafts/x', 'text')).status).toBe(409)
})

test('a journal is read again only once it has changed, and a damaged one gives a message', async () => {
  const journal = journalText(script([{}]).pass('1').events)
  const folder = runIn({ 'journal.jsonl': journal })
  const review = new ReviewContext({ folder, root: folder })
  review.model()
  expect(review.model()).toBe(review.model())
  const server = await serve(folder)
  writeFileSync(join(folder, 'journal.jsonl'), `${journal}<b>\n`)
  expect(() => review.model()).toThrow('is damaged')
  const page = await server.read('body')
  expect(page).toContain('is damaged, so this run cannot be read')
  expect(page).not.toContain('<b>')
})

test('what a job printed is masked', async () => {
  vi.stubEnv('SHOP_TOKEN', 'Dummy7Qx93kfL20zp')
  onTestFinished(() => vi.unstubAllEnvs())
  const journal = journalText(script([{}, {}]).pass('1').events)
  const job = { 'jobs/resume/result.json': '', 'jobs/resume/log.txt': 'It refused Dummy7Qx93kfL20zp\n' }
  const folder = runIn({ 'journal.jsonl': journal, ...job })
  utimesSync(join(folder, 'jobs/resume/result.json'), 2 ** 32, 2 ** 32)
  expect(await (await serve(folder)).read('body')).toContain('It refused [secret]')
})

test('a void run, and one of the last release, are shown', async () => {
  const voided = script([{}]).pass('1').add({ type: 'voided', message: 'The plan was tampered with.' })
  const server = await serve(runIn({ 'journal.jsonl': journalText(voided.events) }))
  expect(await server.read()).toContain('The plan was tampered with.')

  const top = makeFolder()
  restore('run', top)
  mkdirSync(join(top, 'runs'))
  renameSync(join(top, 'run'), join(top, 'runs/a'))
  expect(await (await serve(join(top, 'runs/a'), join(top, 'shop'))).read()).toContain('Look at the logo')
})

test('with no run, the open questions are served, and with none of those the error says what to do first', async () => {
  const { root, state } = makeRepo({ 'CHAIN.md': plan([['Add a discount', '-', 'No', '']]) })
  vi.stubEnv('TIEOFF_HOME', state)
  onTestFinished(() => vi.unstubAllEnvs())
  await expect(findReviewTarget(root)).rejects.toThrow(/nothing to review .* Start with `tieoff ask` or `tieoff run`/)

  const found = await findPlan(root)
  const [step] = found.plan.chain.steps
  const question = {
    id: '1-a',
    step: '1',
    text: 'Before tax?',
    command: 'cat total',
    today: '70',
    options: ['60', '63'],
  }
  saveExamination(root, found.plan, step, {
    request: step.request,
    examiner: '',
    tree: '',
    questions: [question],
    probes: [],
  })
  const server = await serveReview(await findReviewTarget(root))
  onTestFinished(() => server.close())
  expect(await (await fetch(server.url)).text()).toContain('Before tax?')

  await answerQuestion(root, '1-a', { any: true }, {})
  const answered = await (await fetch(`${server.url}body`)).text()
  expect(answered).toMatch(/class="need pending decided".*Before tax\?.*60 or 63.*No question is open/s)
  expect(answered).not.toContain('<form')
})

test('the grid, prompts and transcripts load on opening, as the saved report has them', async () => {
  const run = script([{}, {}]).pass('1').pass('2')
  const folder = runIn({ 'journal.jsonl': journalText(run.events) })
  writeFiles(folder, { [relative(folder, transcriptPath(folder, '2', 1))]: 'I ran <all> tests' })
  const server = await serve(folder)
  const [body, model] = [await server.read('body'), readReportModel(folder)]
  const addresses = [...body.matchAll(/data-part="(.*?)"/g)].map(([, address]) => address)
  expect(addresses).toEqual(['parts/prompt-0?0', 'parts/prompt-1?0', 'parts/transcript-1?17', 'parts/grid?2'])
  expect(body).not.toContain('I ran')
  expect(await server.read('parts/transcript-1')).toBe('<pre>I ran &lt;all&gt; tests</pre>')
  expect(runBody(model, readEvidence(model)).source).toContain(await server.read('parts/prompt-1'))
  for (const name of ['transcript-0', 'prompt-2', 'other'])
    expect((await server.send('GET', `parts/${name}`)).status).toBe(404)
})
