import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { claude } from '../../../src/agents/adapters/claude/claude.js'
import { codex } from '../../../src/agents/adapters/codex.js'
import { runProcess } from '../../../src/sandbox/process.js'
import { usageOf } from '../../support/agent-cli.js'
import { makeFolder, writeFiles } from '../../support/files.js'

const call = { prompt: 'A request', step: '1', round: 1 }

/** Plays what the real CLI printed against the scripted server. `change` may alter its lines first. */
async function replay(adapter, name, { change = (lines) => lines, exit = {}, args = [], ...given } = {}) {
  const { workspace = makeFolder(), conversation, afterwards } = given
  const recorded = readFileSync(new URL(`../recorded/${adapter.name}/${name}.jsonl`, import.meta.url), 'utf8')
  const stdout = change(recorded.replaceAll('/workspace', workspace).trim().split('\n')).join('\n')
  const round = { events: [] }
  async function exec(argv, { input, onOutput }) {
    Object.assign(round, { argv, input })
    onOutput(`${stdout}\n`, 'stdout')
    afterwards?.()
    return { code: 0, stdout, stderr: '', ...exit }
  }
  const emit = (event) => round.events.push(event)
  const agent = adapter.create({ program: '/bin/agent', model: 'some-model', args })
  const reply = await agent.call({ ...call, conversation, workspace, scratch: makeFolder(), exec, emit })
  return { ...round, reply, usage: usageOf(round.events) }
}

const killed = { code: 137, ended: 'aborted' }

describe.for([
  [
    'claude',
    claude,
    { input: 4600, output: 86, cacheRead: 500, cacheWrite: 70, calls: 4 },
    { input: 1400, output: 24 },
  ],
  ['codex', codex, { input: 3300, output: 63, cacheRead: 500, cacheWrite: 70, calls: 3 }, { input: 1300, output: 23 }],
])('%s', ([, adapter, used, usedByRepair]) => {
  test("tells what happened, and reads no failure from prose or a command's output", async () => {
    const { reply, events, usage, argv, input } = await replay(adapter, 'work', { args: ['--extra', 'a b'] })
    const command = 'echo "401 Unauthorized"; exit 3'
    expect(events.filter(({ type }) => type !== 'usage')).toEqual([
      { type: 'edit', path: 'a.txt' },
      { type: 'command', command, state: 'started' },
      { type: 'command', command, state: 'ended', exitCode: 3 },
      { type: 'text', text: 'The rate limit is now handled.' },
      { type: 'end' },
    ])
    expect(reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'The rate limit is now handled.' })
    expect(usage).toMatchObject(used)
    expect(input).toBe('A request')
    expect(argv.join('|')).toContain('|--model|some-model')
    expect(argv.join('|')).toContain('|--extra|a b')
  })

  test('counts only what a resume adds', async () => {
    const { conversation } = (await replay(adapter, 'work')).reply
    const { usage, argv } = await replay(adapter, 'resume', { conversation })
    expect(usage).toMatchObject({ ...usedByRepair, cacheRead: 0, calls: 1 })
    expect(argv.join(' ')).toMatch(/resume [\da-f-]{36}( |$)/)
  })

  test('keeps the claim, conversation and tokens of a round that was ended', async () => {
    const { reply, usage } = await replay(adapter, 'work', { change: (lines) => lines.slice(0, -1), exit: killed })
    expect(reply).toMatchObject({ kind: 'ended', claim: 'The rate limit is now handled.' })
    expect(reply.conversation).toMatch(/^[\da-f-]{36}/)
    expect(usage).toEqual(used)
  })

  test.for([
    ['401', { kind: 'error', message: expect.stringContaining('could not log in') }],
    ['429', { kind: 'limited' }],
    ['500', { kind: 'limited' }],
    ['overflow', { kind: 'ended', ending: 'context-overflow', claim: '' }],
  ])('classifies %s', async ([name, expected]) => {
    const { reply, events } = await replay(adapter, name, { exit: { code: 1 } })
    expect(reply).toMatchObject(expected)
    expect(events).toEqual([{ type: 'end' }])
  })

  test('takes a denied edit for an error, unless the file was then changed in another way', async () => {
    expect((await replay(adapter, 'denied')).reply.message).toContain('not allowed to edit a.txt')
    const workspace = makeFolder()
    const afterwards = () => writeFiles(workspace, { 'a.txt': 'new' })
    expect((await replay(adapter, 'denied', { workspace, afterwards })).reply.kind).toBe('ended')
  })
})

describe('claude', () => {
  test('an edit that the user’s own rule forbids is no error', async () => {
    const said = 'File is in a directory that is denied by your permission settings.'
    const change = (lines) => lines.map((line) => line.replaceAll(/Claude requested permissions.*?yet\./g, said))
    expect((await replay(claude, 'denied', { change })).reply).toMatchObject({ kind: 'ended', ending: 'finished' })
  })

  test.for([
    [0, [], /--allowedTools Bash\S* --permission-mode acceptEdits/, /skip-permissions/],
    [1000, [], /--dangerously-skip-permissions/, /--permission-mode/],
    [1000, ['--permission-mode=auto'], /--permission-mode=auto/, /skip-permissions/],
  ])('has the permissions that fit user %i with %j', async ([user, args, wanted, unwanted], context) => {
    const getuid = vi.spyOn(process, 'getuid').mockReturnValue(user)
    context.onTestFinished(() => getuid.mockRestore())
    const line = (await replay(claude, 'work', { args })).argv.join(' ')
    expect(line).toMatch(wanted)
    expect(line).not.toMatch(unwanted)
  })

  test('counts a sub-agent once over two results', async () => {
    const { usage } = await replay(claude, 'sub-agent')
    expect(usage).toMatchObject({ input: 8500, output: 135, calls: 5, cost: expect.closeTo(0.027525, 9) })
  })

  test('follows output counts that grow while a message streams', async () => {
    const early = (line) => (line.includes('message_delta') ? line : line.replace(/("output_tokens":)\d+/, '$11'))
    const { usage } = await replay(claude, 'work', { change: (lines) => lines.slice(0, -1).map(early), exit: killed })
    expect(usage.output).toBe(86)
  })

  test("takes a repair's cost from the totals where there is nothing else", async () => {
    const change = (lines) => lines.map((line) => line.replace('model_usage_since_last_result', 'unread'))
    const { conversation } = (await replay(claude, 'work', { change })).reply
    const { usage } = await replay(claude, 'resume', { change, conversation })
    expect(usage).toMatchObject({ input: 1400, cost: expect.closeTo(0.00456, 9) })
  })

  test('reports no cost or exit code that it does not know, and no end while a command runs', async () => {
    const { usage, events } = await replay(claude, 'unpriced')
    expect(usage).toEqual({ input: 11_000, output: 160, cacheRead: 0, cacheWrite: 0, calls: 5 })
    expect(events.filter(({ state }) => state === 'ended').map(({ exitCode }) => exitCode)).toEqual([
      undefined,
      undefined,
      0,
    ])
    expect(events.findIndex(({ type }) => type === 'end')).toBe(events.length - 1)
  })
})

describe('codex', () => {
  test('falls back on the running total where no call was recorded', async () => {
    const change = (lines) => lines.filter((line) => !line.includes('tieoff.call'))
    const { conversation } = (await replay(codex, 'work', { change })).reply
    const { usage } = await replay(codex, 'resume', { change, conversation })
    expect(usage).toEqual({ input: 1300, output: 23, cacheRead: 0, cacheWrite: 0 })
  })

  test('says that a missing program could not start, and follows no link in its scratch folder', async () => {
    const [home, scratch] = [makeFolder({ precious: 'kept' }), makeFolder()]
    symlinkSync(join(home, 'precious'), join(scratch, 'codex-wrapper.cjs'))
    const exec = (argv, options) => runProcess({ ...options, argv, cwd: home, env: { HOME: home } })
    const agent = codex.create({ program: join(home, 'missing'), args: [] })
    const reply = await agent.call({ ...call, workspace: home, scratch, exec, emit() {} })
    expect(reply).toMatchObject({ kind: 'error', message: expect.stringContaining('could not start (exit 127)') })
    expect(readFileSync(join(home, 'precious'), 'utf8')).toBe('kept')
  })
})

describe("Claude Code's tool for asking the user", () => {
  const options = [{ label: 'Low', description: '1 comes first' }, { label: 'High' }]
  const input = { questions: [{ question: 'Which is the most urgent?', options }] }
  const content = [{ type: 'tool_use', id: 'asking', name: 'AskUserQuestion', input }]
  const asking = JSON.stringify({ type: 'assistant', message: { content } })

  test('gives the question with its options, if no work follows', async () => {
    const { reply } = await replay(claude, 'work', { change: (lines) => lines.toSpliced(-1, 0, asking) })
    expect(reply.asked).toBe('Which is the most urgent?\n- Low: 1 comes first\n- High')
  })

  test('gives nothing if the agent works on', async () => {
    const { reply } = await replay(claude, 'work', { change: (lines) => lines.toSpliced(1, 0, asking) })
    expect(reply).not.toHaveProperty('asked')
  })
})
