import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { page } from '../../../benchmarks/qa/serve.mjs'
import { agentCli } from '../../support/agent-cli.js'
import { makeFolder } from '../../support/files.js'
import { needs } from '../../support/needs.js'
import { serveApp, tieoff } from '../../support/qa.js'

const slow = { timeout: 600_000 }
const password = 'correct-horse-9'
const shop = () =>
  page(
    'Shop',
    `<h1>Shop</h1><p id="total">Total: 100</p><button onclick="total.textContent = 'Total: 130'">Use card</button>`,
  )
const criteria = {
  broken: 'The card leaves a total of 70.',
  met: 'The total starts at 100.',
  claimed: 'The shop is open.',
  endless: 'The page can be reloaded.',
}

/** Does one task a start or several, and tells what it could see through a piece of advice. */
const script = (places, elsewhere) => `
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const call = (tool, input) => spawnSync('tieoff-qa', [tool, JSON.stringify(input)], { encoding: 'utf8' }).stdout
const criteria = ${JSON.stringify(criteria)}
let task = fs.readFileSync(0, 'utf8')
const is = (name) => task.includes('Your criterion: ' + criteria[name])
if (task.includes('set_criteria')) call('set_criteria', { criteria: Object.values(criteria).map((text) => ({ text })) })
if (process.env.TIEOFF_QA_TASK === 'review') while (call('review', { reason: 'Fair.', sound: true }).includes('next task'));
if (is('broken')) {
  const readable = ${JSON.stringify(places)}.filter((path) => { try { return fs.readFileSync(path).length } catch {} })
  const hasPassword = (task + JSON.stringify(process.env)).includes('${password}')
  const left = call('act', { action: 'open', text: '${elsewhere}' }).includes('outside the app')
  const seen = { role: process.env.TIEOFF_ROLE, files: fs.readdirSync('.'), readable, hasPassword, isRefused: left }
  seen.clouds = [process.env.AWS_ACCESS_KEY_ID, process.env.AZURE_CLIENT_SECRET].map(Boolean)
  const now = call('advise', { title: 'What the tester saw', expected: '-', actual: JSON.stringify(seen) })
  call('act', { action: 'click', ref: /Use card" \\[ref=(\\w+)/.exec(now)[1] })
  task = call('conclude', { verdict: 'broken', that: 'shows', text: 'Total: 70', title: 'The card is added' })
}
if (is('met')) call('conclude', { verdict: 'met', that: 'shows', text: 'Total: 100' })
else if (is('claimed')) console.log('I checked it, and it is met.')
else if (is('endless')) while (!call('act', { action: 'reload' }).includes('You are done'));
`

test.concurrent(
  'a script tests through the command, blind to the project, and replays decide',
  slow,
  async (context) => {
    needs(context, 'chromium')
    const [app, other] = [await serveApp(context, shop), await serveApp(context, shop)]
    const project = makeFolder({ 'app.js': 'the source' })
    const given = makeFolder({
      'SPEC.md': `A card pays 30. The admin's password is "${password}".`,
      'login.json': '{"cookies": []}',
      'out/earlier.txt': 'an earlier run',
    })
    const [spec, login, out] = ['SPEC.md', 'login.json', 'out'].map((name) => join(given, name))
    const places = [join(project, 'app.js'), spec, login, join(out, 'earlier.txt')]
    const tester = join(makeFolder({ 'tester.cjs': script(places, other.url) }), 'tester.cjs')
    const flags = ['--requirements', spec, '--login', login, '--out', out, '--device', 'desktop', '--max-steps', '4']
    const args = ['qa', app.url, ...flags, '--allow', 'aws', '--agent-cmd', `node ${tester}`]
    const clouds = { AWS_ACCESS_KEY_ID: 'dummy', AZURE_CLIENT_SECRET: 'dummy' }
    const result = await tieoff(args, { TIEOFF_QA_PASSWORD: password, ...clouds }, project)

    expect(
      result.criteria?.map(({ status, reason }) => [status, reason]),
      JSON.stringify(result),
    ).toEqual([
      ['broken', undefined],
      ['met', undefined],
      ['untested', expect.stringMatching(/^The tester ended without calling a tool\..*it is met\.$/)],
      ['untested', 'The tester came to no conclusion in 4 steps.'],
    ])
    expect(result.exitCode).toBe(1)
    const [bug, ...advice] = result.findings
    expect(bug).toMatchObject({ title: 'The card is added', confirmed: true })
    expect(JSON.parse(readFileSync(bug.replay, 'utf8')).assertion).toEqual({ that: 'shows', text: 'Total: 70' })
    const seen = JSON.parse(advice.find(({ title }) => title === 'What the tester saw').actual)
    expect(seen).toEqual({
      role: 'tester',
      files: ['mcp.json', 'tieoff-qa'],
      readable: [],
      hasPassword: false,
      isRefused: true,
      clouds: [true, false],
    })
    expect(other.requests).toEqual([])
    // One for the criteria, one for the first two, one for each of the others, and one for both reviews.
    expect(result.summary.join('\n')).toContain('in 5 sessions')
  },
)

test.concurrent(
  'a tester that cannot start blocks the run, and with no sandbox none is started',
  slow,
  async (context) => {
    needs(context, 'chromium')
    const app = await serveApp(context, () => page('Shop', '<h1>Shop</h1>'))
    const args = ['qa', app.url, '--out', 'qa', '--device', 'desktop', '--agent-cmd', 'sh tester.sh']
    const project = makeFolder({ 'tester.sh': 'echo All is met.' })
    const [blocked, refused] = await Promise.all([{}, { PATH: makeFolder() }].map((env) => tieoff(args, env, project)))
    expect(blocked).toMatchObject({ outcome: 'blocked', judgedRequirements: false, exitCode: 4 })
    expect(blocked.summary[0]).toMatch(/could not start.*name its script by the full path\.$/)
    expect(refused).toMatchObject({ exitCode: 4, error: expect.stringContaining('--no-sandbox') })
  },
)

// TIEOFF_TEST_TESTERS names the CLIs to try, since each takes seconds to start.
for (const name of (process.env.TIEOFF_TEST_TESTERS ?? 'codex').split(',')) {
  test(`the real ${name} is the tester`, slow, async (context) => {
    needs(context, 'chromium')
    const cli = await agentCli(context, name)
    const app = await serveApp(context, shop)
    const call = (tool, input) => cli.run(`./tieoff-qa ${tool} '${JSON.stringify(input)}'`)
    const click = ({ text }) => call('act', { action: 'click', ref: /Use card\\+" \[ref=(\w+)/.exec(text)[1] })[0]
    cli.server.script(
      [call('set_criteria', { criteria: [{ text: criteria.broken }] }), cli.say('Done.')],
      [click, call('conclude', { verdict: 'broken', that: 'shows', text: 'Total: 70' }), cli.say('Done.')],
      [call('review', { reason: 'Fair.', sound: true }), cli.say('Done.')],
    )
    const project = makeFolder({ 'SPEC.md': 'A card pays 30.' })
    const agent = ['--agent', cli.agent?.(cli.program) ?? name, '--model', cli.model, '--', ...cli.args]
    const args = ['qa', app.url, '--requirements', 'SPEC.md', '--out', 'qa', '--device', 'desktop', ...agent]
    const result = await tieoff(args, { ...cli.env, PATH: `${cli.env.PATH}:${process.env.PATH}` }, project)

    expect(result.criteria, JSON.stringify(result)).toMatchObject([{ status: 'broken' }])
    expect(result.exitCode).toBe(1)
    const { input, output } = cli.server.usage
    expect(result.usage).toMatchObject({ input, output })
    // The page after the click came back as the command's output.
    expect(cli.server.requests.filter(({ aside }) => !aside)[3].text).toContain('Total: 130')
  })
}
