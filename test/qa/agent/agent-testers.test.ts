import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, onTestFinished, test, vi } from 'vitest'
import { patience } from '../../../src/qa/agent/agent-process.js'
import { AgentTesters } from '../../../src/qa/agent/agent-testers.js'
import { runTester } from '../../../src/qa/agent/run-tester.js'
import { writeCriteria } from '../../../src/qa/models/criteria.js'
import { converse } from '../../../src/qa/models/testers.js'
import { testerTools } from '../../../src/qa/models/tools.js'

// A function stands in for the CLI, and calls the real server.
vi.mock('../../../src/qa/agent/run-tester.js')

const signal = new AbortController().signal
const question = { task: 'test', system: '', prompt: 'Page', tools: testerTools, rotation: 0, signal }
const finished = { kind: 'ended', claim: 'All is well with hunter2.', ending: 'finished' }
const untilStopped = ({ signal }) =>
  new Promise((resolve) =>
    signal.aborted ? resolve(finished) : signal.addEventListener('abort', () => resolve(finished)),
  )

function testersThat(behave, limits = {}) {
  vi.mocked(runTester)
    .mockReset()
    .mockImplementation(async (_, run) => (await behave(run)) ?? finished)
  const mask = (text) => text.replaceAll('hunter2', '[secret]')
  return new AgentTesters({ agent: {}, sandbox: { name: 'bubblewrap' }, mask }, 'scripted', limits)
}
const askOnce = (testers) => converse(testers, ({ ask }) => ask(question))
const post = async (url, body) => {
  const response = await fetch(url, { method: 'POST', body })
  return `${response.status} ${await response.text()}`
}

test('only a well-formed call with the secret reaches the tools, and its reply is masked', async () => {
  const replies = []
  const testers = testersThat(async ({ url }) => {
    replies.push(await post(`${new URL(url).origin}/${'0'.repeat(48)}/command/read`, '{"part": 9}'))
    const calls = [
      ['', ''],
      ['constructor', '{}'],
      ['act', '{click'],
      ['act', '{"action": "fill", "value": "x"}'],
    ]
    for (const [tool, body] of [
      ...calls,
      ['read', '{"part": 2}'],
      ['give_up', '{"reason": "No."}'],
      ['read', '{"part": 1}'],
    ])
      replies.push(await post(`${url}/command/${tool}`, body))
  })
  const calls = await converse(testers, async ({ ask }) => [
    await ask(question),
    await ask({ ...question, update: 'It shows hunter2.' }),
  ])
  expect(calls.map(({ name, input }) => [name, input])).toEqual([
    ['read', { part: 2 }],
    ['give_up', { reason: 'No.' }],
  ])
  const expected = [
    /^404/,
    /^200 Usage[\s\S]*verdict: "met" \| "broken"/,
    /^400 There is no tool/,
    /^400 .*not JSON/,
    /^400 [\s\S]*"value"/,
    /^200 It shows \[secret\]/,
    /^200 .*You are done/,
    /^400 Nothing was done/,
  ]
  expect(replies).toEqual(expected.map((pattern) => expect.stringMatching(pattern)))
})

test('a call that is made without the last reply gets that reply, and does not count for the next task', async () => {
  const replies = []
  let socket: Socket
  const testers = testersThat(async ({ url }) => {
    const { hostname, port, pathname } = new URL(url)
    socket = connect(port, hostname).resume()
    socket.write(`POST ${pathname}/command/restart HTTP/1.1\r\nHost: tools\r\nContent-Length: 0\r\n\r\n`)
    await once(socket, 'close')
    await new Promise(setImmediate)
    replies.push(await post(`${url}/command/restart`, '{}'))
    await post(`${url}/command/read`, '{"part": 2}')
  })
  const second = await converse(testers, async ({ ask }) => {
    await ask(question)
    await once(socket.end(), 'close')
    return ask({ ...question, prompt: 'The second criterion' })
  })
  expect(second.name).toBe('read')
  expect(replies).toEqual([expect.stringMatching(/^200 Nothing was done, since you missed[\s\S]*The second criterion/)])
})

const listOf = (texts) => JSON.stringify({ criteria: texts.map((text) => ({ text })) })

test.each([
  ['broken JSON', '{criteria', /not JSON/],
  ['a blank criterion', listOf([' ']), /may not be blank/],
  ['a page as a criterion', listOf(['word '.repeat(1000)]), /one sentence/],
  ['a thousand criteria', listOf(Array.from({ length: 1000 }, (_, at) => `Rule ${at}`)), /at most 40/],
  ['20 MB', ' '.repeat(20_000_000), /only 1000000 bytes/],
])('both the tester and the user are told what is wrong with %s', async (_, body, message) => {
  let reply = ''
  const testers = testersThat(async ({ url }) => {
    reply = await post(`${url}/command/set_criteria`, body)
  })
  expect(await writeCriteria(testers, 'A shop', { timeoutMs: 600_000 })).toEqual({
    outage: expect.stringMatching(message),
  })
  expect(reply).toMatch(message)
})

test('the same tools are served over MCP', async () => {
  const seen = {}
  const testers = testersThat(async ({ url }) => {
    const client = new Client({ name: 'test', version: '1' })
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)))
    seen.tools = (await client.listTools()).tools.map(({ name }) => name)
    seen.reply = (await client.callTool({ name: 'read', arguments: { part: 2 } })).content[0].text
    await client.close()
  })
  expect(await askOnce(testers)).toMatchObject({ name: 'read', input: { part: 2 } })
  expect(seen).toEqual({ tools: Object.keys(testerTools), reply: expect.stringContaining('You are done') })
})

test.each([
  [finished, /ended without calling a tool.*with \[secret\]/, 3],
  [{ ...finished, ending: 'crashed' }, /crashed without calling a tool/, 3],
  [{ kind: 'limited', message: 'Weekly limit' }, /hit a limit.*Weekly limit.*Try again later/, 1],
  [{ kind: 'error', message: 'No login.\nLog in.' }, /No login\. Log in\./, 1],
])('an agent that gives %j answers nothing, and is not started for ever', async (reply, message, starts) => {
  const testers = testersThat(() => reply)
  for (let times = 0; times < 5; times++) await expect(askOnce(testers)).rejects.toThrow(message)
  expect(runTester).toHaveBeenCalledTimes(starts)
})

test('an agent that hangs is stopped, before its answer or after it', async () => {
  const usual = { ...patience }
  onTestFinished(() => void Object.assign(patience, usual))
  patience.toExitMs = 1
  const answersFirst = testersThat((run) =>
    post(`${run.url}/command/read`, '{"part": 1}').then(() => untilStopped(run)),
  )
  expect(await askOnce(answersFirst)).toMatchObject({ name: 'read' })
  patience.betweenCallsMs = 1
  await expect(askOnce(testersThat(untilStopped))).rejects.toThrow(/called no tool for .*was stopped/)
})

test.each([
  [{ budget: 1 }, { cost: 1.5 }, 1],
  [{ budget: 1, prices: { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 } }, { input: 1_500_000 }, undefined],
])('the budget %j stops an agent that has used %j', async (limits, usage, told) => {
  const testers = testersThat((run) => {
    run.onUsage(usage)
    return untilStopped(run)
  }, limits)
  for (const _ of [1, 2]) await expect(askOnce(testers)).rejects.toThrow('The budget of $1 is spent.')
  expect(vi.mocked(runTester).mock.calls.map(([, run]) => run.budget)).toEqual([told])
  expect(testers.summary()).toEqual([expect.stringMatching(/^Used scripted in 1 session: .*\$1\.50\.$/)])
})
