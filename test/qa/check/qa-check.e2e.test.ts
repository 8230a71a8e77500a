import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { failures, startModelServer } from '../../support/model-server.js'
import { needs } from '../../support/needs.js'
import { modelVariables, scriptedTesters } from '../../support/qa.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

// QA spends most of its time waiting for pages, so these tests share that time.
const slow = { timeout: 1_500_000 }

// The missing picture is there from the start, so no step is to blame for it.
const pageWith = (body) =>
  `<!doctype html><html lang="en"><title>Shop</title><h1>Shop</h1><img alt="" src="/lost.png"><p id="total">Total: 100</p>${body}`
const button = (onclick) => put('index.html', pageWith(`<button onclick="${onclick}">Use card</button>`))
const works = button("total.textContent = 'Total: 70'")
const project = {
  ...nodeProject,
  'index.html': pageWith(''),
  'server.js': `require('node:http').createServer(({ url }, response) => {
    response.writeHead(url === '/' ? 200 : 404, { 'content-type': 'text/html' }).end(require('node:fs').readFileSync('index.html'))
  }).listen(process.env.PORT)`,
}
const settings = (more) => `services: {app: {start: node server.js}}\nqa: {devices: [desktop], timeout: 20m${more}}`
const card = ['A button pays 30 by gift card', '-', 'No', 'qa: use the card']

const criterion = 'Using the card leaves a total of 70.'
const plans = {
  [criterion]: [
    { action: 'click', on: 'button "Use card"' },
    (page) => {
      const verdict = page.includes('Total: 70') ? 'met' : 'broken'
      return { tool: 'conclude', verdict, that: 'shows', text: 'Total: 70', title: 'The card is added to the total' }
    },
  ],
}

test.concurrent(
  'QA catches a page that unit tests miss, and its replay guards later steps with no model',
  slow,
  async (context) => {
    needs(context, 'chromium')
    const model = await startModelServer({ context })
    model.script(scriptedTesters(plans))
    const steps = [card, ['Add a footer', '1', 'No', has('footer')], ['Add a header', '1', 'No', has('header')]]
    const repo = makeRepo(
      { ...project, 'CHAIN.md': plan(steps, settings(', models: [openai/tester]')) },
      modelVariables(model),
    )
    const unitTest = put('test/card.test.js', nodeTests({ 'pays 30': ['lib.pay(100)', 70] }))
    const summary = await repo.run({
      1.1: `${add('exports.pay = (total) => total - 30')}\n${unitTest}${button("total.textContent = 'Total: 130'")}npm test`,
      1.2: works,
      2: `${make('footer')}\n${button('')}`,
      3.1: `${make('header')}\n${put('index.html', pageWith(''))}`,
      3.2: works,
    })

    expect(statuses(summary), summary.error).toEqual(['verified', 'failed', 'verified'])
    const [first, second] = summary.steps
    const name = `qa: use the card > ${criterion}`
    expect(failed(first.history[0])).toEqual([`1: ${name}`])
    expect(repo.logged('1.2')).toMatch(
      /expected: .*Total: 70.*\n.*actual: .*Total: 130.*\n[\s\S]*Click the button "Use card"/,
    )
    expect(first.proof).toEqual(['qa: use the card'])
    const old = first.findings.find(({ title }) => title.includes('lost.png'))
    expect(old.weight).toBe('advice')
    expect(existsSync(join(repo.runFolder(), old.picture))).toBe(true)
    expect(failed(second)).toEqual([`1: ${name}`])
    expect(repo.logged('3.2')).toContain('Could not find the button "Use card"')
    // One call for the criteria, two of the tester and one of the reviewer, all in the first round.
    expect(model.requests).toHaveLength(4)
  },
)

test.concurrent("a plan's tester can be a command, which needs no key", slow, async (context) => {
  needs(context, 'chromium')
  const tester = `case $TIEOFF_QA_TASK in
    criteria) tieoff-qa set_criteria '{"criteria": [{"text": "${criterion}"}]}' ;;
    test) tieoff-qa act "{\\"action\\": \\"click\\", \\"ref\\": \\"$(sed -n 's/.*"Use card" .ref=\\(.*\\).$/\\1/p')\\"}"
      tieoff-qa conclude '{"verdict": "met", "that": "shows", "text": "Total: 70"}' ;;
    review) tieoff-qa review '{"reason": "Fair.", "sound": true}' ;;
  esac`
  const command = `sh ${join(makeFolder({ 'tester.sh': tester }), 'tester.sh')}`
  const repo = makeRepo({ ...project, 'CHAIN.md': plan([card], settings(`, agent-cmd: ${command}`)) })
  const summary = await repo.run({ 1: works })
  expect(statuses(summary), summary.error).toEqual(['verified'])
  expect(summary.steps[0].proof).toEqual(['qa: use the card'])
})

test.concurrent(
  'with no model QA fails a step but never verifies it, and an outage is an error',
  slow,
  async (context) => {
    needs(context, 'chromium')
    const repo = makeRepo({ ...project, 'CHAIN.md': plan([card], settings('')) })
    const summary = await repo.run({ 1.1: button('pay()'), 1.2: works })
    expect(statuses(summary), summary.error).toEqual(['no-regressions'])
    expect(repo.logged('1.2')).toContain('pay is not defined')

    const model = await startModelServer({ context })
    model.script({ ...failures[401], repeat: true })
    const files = { ...project, 'CHAIN.md': plan([card], settings(', models: [openai/tester]')) }
    const halted = await makeRepo(files, modelVariables(model)).run({ 1: works })
    expect(halted).toMatchObject({ outcome: 'error', exitCode: 4, steps: [{ status: 'error', rounds: 1 }] })
    expect(halted.error).toContain('No model answered')
  },
)

test.concurrent('a criterion that the start tree met already verifies nothing', slow, async (context) => {
  needs(context, 'chromium')
  const model = await startModelServer({ context })
  model.script(
    scriptedTesters({ 'There is a total.': [{ tool: 'conclude', verdict: 'met', that: 'shows', text: 'Total' }] }),
  )
  const files = { ...project, 'CHAIN.md': plan([card], settings(', models: [openai/tester]')) }
  const summary = await makeRepo(files, modelVariables(model)).run({ 1: make('unrelated') })
  expect(statuses(summary), summary.error).toEqual(['no-regressions'])
  expect(summary.steps[0].notes.join()).toContain('no replay failed before')
})
