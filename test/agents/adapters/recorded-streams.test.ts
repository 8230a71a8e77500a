import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { acpAgent, tokensOf } from '../../../src/agents/adapters/acp/acp.js'
import { adapters } from '../../../src/agents/registry.js'
import { readScratch, writeScratch } from '../../../src/agents/scratch.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { play, upTo } from '../play.js'

const adapterOf = (name) => adapters.find((adapter) => adapter.name === name)

function replay(name, recording, { args = [], ...given } = {}) {
  const options = { program: '/bin/agent', model: 'some-model', args }
  const agent = name === 'acp' ? acpAgent('agent --acp', options) : adapterOf(name).create(options)
  return play(agent, `${name}/${recording}`, given)
}

afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

const dollars = (amount) => expect.closeTo(amount, 9)
const tokens = { input: 3300, output: 63, cacheRead: 400 }
const used = {
  pi: { ...tokens, cacheWrite: 0, calls: 3, cost: dollars(0.003626) },
  opencode: { ...tokens, cacheWrite: 0, calls: 3, cost: dollars(0.003626) },
  gemini: tokens,
  acp: tokens,
  'mini-swe-agent': { ...tokens, cacheWrite: 0, calls: 3 },
  openhands: { ...tokens, cacheWrite: 0, calls: 3, cost: dollars(0.00938) },
}

describe.for(Object.keys(used))('%s', (name) => {
  test('tells what happened and what it used', async () => {
    const { reply, told, usage, runs } = await replay(name, 'work', { args: ['--extra', 'a b'] })
    expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
    expect(told.slice(-3)).toEqual([
      { type: 'command', command: '(exit 3)', state: 'ended', exitCode: name === 'acp' ? undefined : 3 },
      { type: 'text', text: 'Done.' },
      { type: 'end' },
    ])
    if (name !== 'mini-swe-agent') expect(told[0]).toEqual({ type: 'edit', path: 'a.txt' })
    expect(usage).toEqual(used[name])
    expect(runs[0].argv.join('|')).toContain('|--extra|a b')
  })

  test.for([
    ['401', { kind: 'error', message: expect.stringContaining('could not log in') }],
    ['429', { kind: 'limited', resetAt: expect.any(Date) }],
    ['500', { kind: 'limited' }],
    ['overflow', { kind: 'ended', ending: 'context-overflow' }],
  ])('classifies %s', async ([recording, expected]) => {
    const { reply, usage } = await replay(name, recording)
    expect(reply).toMatchObject(expected)
    expect(usage).toEqual({})
  })

  test("reads no failure from the model's prose", async () => {
    const claim = 'Error 401: the rate limit and the context window are now handled.'
    const { reply } = await replay(name, 'work', { change: (text) => text.replaceAll('Done.', claim) })
    expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim })
  })

  test('is an error when it cannot start', async () => {
    const { reply } = await replay(name, 'work', { change: () => '{"$exit":127,"stderr":"node: not found"}' })
    expect(reply).toMatchObject({ kind: 'error', message: expect.stringMatching(/could not start.*node: not found/) })
  })

  test('has finished, though it had to be ended after its last word', async () => {
    const { reply } = await replay(name, 'work', { change: upTo(/"\$exit"/), ended: 'aborted' })
    expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
  })
})

describe.for(['pi', 'opencode', 'gemini', 'acp', 'openhands'])('%s', (name) => {
  test('counts and tells only what a resume adds', async () => {
    const { reply, scratch } = await replay(name, 'work')
    const { usage, told, runs, requests } = await replay(name, 'resume', { conversation: reply.conversation, scratch })
    expect(usage).toMatchObject({ input: 1300, output: 23 })
    expect(told).toEqual([{ type: 'text', text: 'Mended.' }, { type: 'end' }])
    expect(JSON.stringify([runs[0].argv, requests])).toContain(reply.conversation.split('?')[0])
  })

  test('says when the conversation is gone', async () => {
    const { reply } = await replay(name, name === 'openhands' ? 'resume' : 'lost', { conversation: 'abc' })
    expect(reply).toEqual({ kind: 'error', message: expect.any(String), lostConversation: true })
  })

  test('is graded when it is ended halfway', async () => {
    const { reply, told } = await replay(name, 'work', { change: upTo(/Done\./), ended: 'timed-out' })
    expect(reply).toMatchObject({ kind: 'ended', ending: 'crashed' })
    expect(told).toContainEqual({ type: 'edit', path: 'a.txt' })
    expect(told).not.toContainEqual({ type: 'end' })
  })
})

test.for(['pi', 'opencode', 'gemini', 'openhands'])('%s is an error when its edits are denied', async (name) => {
  const { reply } = await replay(name, 'denied')
  expect(reply).toMatchObject({ kind: 'error', message: expect.stringContaining('was not allowed to edit') })
})

test.for([
  ['pi', /"total":[\d.]+/g, '"total":0'],
  ['opencode', /"cost":[\d.]+/g, '"cost":0'],
  ['openhands', /"accumulated_cost":[\d.]+/g, '"accumulated_cost":0'],
])('%s leaves the cost of a model without a price unknown', async ([name, price, none]) => {
  const { usage } = await replay(name, 'work', { change: (text) => text.replace(price, none) })
  expect(usage).toEqual({ ...used[name], cost: undefined })
})

test.for([
  ['pi', 'PI_CODING_AGENT_DIR', '/moved'],
  ['opencode', 'XDG_DATA_HOME', '/moved/opencode'],
  ['opencode', 'XDG_CONFIG_HOME', '/moved/opencode'],
  ['gemini', 'GEMINI_CLI_HOME', '/moved/.gemini'],
  ['mini-swe-agent', 'MSWEA_GLOBAL_CONFIG_DIR', '/moved'],
  ['openhands', 'OPENHANDS_PERSISTENCE_DIR', '/moved'],
])("%s's state follows %s", ([name, variable, path]) => {
  vi.stubEnv(variable, '/moved')
  expect(adapterOf(name).state()).toContainEqual(expect.objectContaining({ path }))
})

test('pi forgets a failure that its own retry got past', async () => {
  const failed = readFileSync(new URL('../recorded/pi/429.jsonl', import.meta.url), 'utf8')
  const { reply } = await replay('pi', 'work', { change: (text) => upTo(/agent_settled/)(failed) + text })
  expect(reply).toMatchObject({ kind: 'ended', ending: 'finished' })
})

describe('gemini', () => {
  test('counts thinking as output', async () => {
    const change = (text) => text.replace('"total_tokens":3763', '"total_tokens":3800')
    expect((await replay('gemini', 'work', { change })).usage.output).toBe(100)
  })

  test('is limited when it is ended having only retried', async () => {
    const stderr = 'Attempt 1 failed with status 503. Retrying with backoff...\n'
    const { reply } = await replay('gemini', '500', { change: upTo(/"result"/), ended: 'aborted', stderr })
    expect(reply.kind).toBe('limited')
  })
})

describe('opencode', () => {
  test('goes on after an overflow that it compacts, though it exits 1', async () => {
    const { reply, told } = await replay('opencode', 'compaction')
    expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
    expect(told).toEqual([{ type: 'text', text: 'A summary.' }, { type: 'text', text: 'Done.' }, { type: 'end' }])
  })

  test("counts a sub-agent's calls in the round that made them", async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 })
    expect((await replay('opencode', 'sub-agent')).usage).toMatchObject({ input: 6200, calls: 4 })
    vi.setSystemTime('2100-01-01')
    expect((await replay('opencode', 'sub-agent')).usage).toMatchObject({ input: 3100, calls: 2 })
  })

  test('undoes what it does to a project as it starts, and nothing else', async () => {
    const schema = '{\n  "$schema": "https://opencode.ai/config.json",'
    const workspace = makeFolder({ 'opencode.json': ' {}', 'opencode.jsonc': '{}', '.opencode/bun.lock': '' })
    const changed = { 'opencode.json': `${schema}}`, 'opencode.jsonc': `${schema} "model": "a" }` }
    const added = ['.gitignore', 'node_modules/a/index.js', 'package.json', 'notes.md']
    const before = () => {
      writeFiles(workspace, changed)
      writeFiles(join(workspace, '.opencode'), Object.fromEntries(added.map((name) => [name, ''])))
    }
    const change = (text) => text.replaceAll('a.txt', '.opencode/package.json')
    await replay('opencode', 'work', { workspace, before, change })
    expect(readdirSync(join(workspace, '.opencode'))).toEqual(['bun.lock', 'notes.md', 'package.json'])
    expect(readFileSync(join(workspace, 'opencode.json'), 'utf8')).toBe(' {}')
    expect(readFileSync(join(workspace, 'opencode.jsonc'), 'utf8')).toBe(changed['opencode.jsonc'])
  })
})

describe('mini-swe-agent', () => {
  const configsOf = ({ runs: [{ argv }] }) => argv.filter((_, at) => ['--config', '-c'].includes(argv[at - 1]))

  test("adds the prompt to the user's configuration", async () => {
    vi.stubEnv('MSWEA_GLOBAL_CONFIG_DIR', makeFolder({ '.env': "MSWEA_MINI_CONFIG_PATH='/mine.yaml'\n" }))
    const [saved, task] = configsOf(await replay('mini-swe-agent', 'work'))
    expect(saved).toBe('/mine.yaml')
    expect(parse(readFileSync(task, 'utf8'))).toEqual({ run: { task: 'A request' } })
    const given = configsOf(await replay('mini-swe-agent', 'work', { args: ['-c', 'other.yaml'] }))
    expect(given.slice(0, -1)).toEqual(['other.yaml'])
  })

  test('adds up the cost of a model with a price', async () => {
    const change = (text) => text.replaceAll('"cost":0.0', '"cost":0.25')
    expect((await replay('mini-swe-agent', 'work', { change })).usage.cost).toBe(0.75)
  })

  test("does not count the last round's trajectory", async () => {
    const { scratch } = await replay('mini-swe-agent', 'work')
    const { usage, reply } = await replay('mini-swe-agent', 'work', { scratch, change: () => '', ended: 'aborted' })
    expect(usage).toEqual({})
    expect(reply).toEqual({ kind: 'ended', ending: 'crashed', claim: '' })
  })
})

test('OpenHands has only its calls counted when it is ended before it saves its totals', async () => {
  const { usage } = await replay('openhands', 'work', { change: upTo(/Done\./), ended: 'timed-out' })
  expect(usage).toEqual({ calls: 2 })
})

describe('acp', () => {
  test('gives no conversation where the agent cannot load one', async () => {
    const change = (text) => text.replace('"loadSession":true', '"loadSession":false')
    expect((await replay('acp', 'work', { change })).reply).toEqual({
      kind: 'ended',
      ending: 'finished',
      claim: 'Done.',
    })
  })

  test('skips what is not the protocol', async () => {
    const { reply } = await replay('acp', 'work', {
      change: (text) => `Loaded credentials.\n{"level":"info"}\n${text}`,
    })
    expect(reply).toMatchObject({ ending: 'finished' })
  })

  test('refuses a model that the agent does not take', async () => {
    const refusal = '{"jsonrpc":"2.0","id":2,"error":{"code":-32601,"message":"Method not found"}}\n{"$exit":0}'
    const { reply } = await replay('acp', 'work', { change: (text) => upTo(/"id":2,"result"/)(text) + refusal })
    expect(reply).toMatchObject({
      kind: 'error',
      message: expect.stringContaining('did not take the model some-model'),
    })
  })

  test.for([
    ['apart', { totalTokens: 110, inputTokens: 60, outputTokens: 7 }],
    ['included', { totalTokens: 110, inputTokens: 100, outputTokens: 10 }],
    ['left out of the total', { totalTokens: 107, inputTokens: 100, outputTokens: 7 }, 'gemini-cli'],
  ])('reads cached and thinking tokens that are %s', ([, counts, name]) => {
    const usage = tokensOf({ ...counts, cachedReadTokens: 40, thoughtTokens: 3 }, name)
    expect(usage).toEqual({ input: 60, cacheRead: 40, output: 10 })
  })
})

test('links and pipes that an agent leaves in its scratch folder are neither read nor written through', () => {
  const [outside, scratch] = [makeFolder({ 'a.json': '1' }), makeFolder({ 'plain.json': '2' })]
  symlinkSync(join(outside, 'a.json'), join(scratch, 'link.json'))
  symlinkSync(outside, join(scratch, 'folder'))
  execFileSync('mkfifo', [join(scratch, 'pipe.json')])
  const read = (name) => readScratch({ scratch }, name, z.number())
  for (const name of ['link.json', 'folder/a.json', 'pipe.json']) expect(read(name), name).toBeUndefined()
  expect(read('plain.json')).toBe(2)
  writeScratch({ scratch }, 'link.json', '3')
  expect(readFileSync(join(outside, 'a.json'), 'utf8')).toBe('1')
})
