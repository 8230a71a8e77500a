import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bubblewrap } from '../../../src/sandbox/backends/bubblewrap.js'
import { findProgram } from '../../../src/sandbox/programs.js'
import { agentCli, sandboxedAgent, usageOf } from '../../support/agent-cli.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { failures } from '../../support/model-server.js'
import { needs } from '../../support/needs.js'

const agents = {
  claude: {
    readOnly: ['--permission-mode', 'manual'],
    folder: '.claude',
    variable: 'CLAUDE_CONFIG_DIR',
    login: '.credentials.json',
    instructions: 'CLAUDE.md',
    earlier: ['projects/old/1.jsonl', 'projects/old/memory/MEMORY.md', 'history.jsonl', 'file-history/1/a'],
  },
  codex: {
    readOnly: ['--sandbox', 'read-only'],
    folder: '.codex',
    variable: 'CODEX_HOME',
    login: 'auth.json',
    instructions: 'AGENTS.md',
    earlier: ['sessions/2026/01/01/rollout-1.jsonl', 'memories/MEMORY.md', 'history.jsonl', 'state_5.sqlite-wal'],
  },
}

async function start(context, name, options = {}) {
  const cli = await agentCli(context, name)
  return { cli, server: cli.server, ...(await sandboxedAgent(cli, options)) }
}

function contentsOf(folder) {
  const entry = (path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : 'folder')
  return Object.fromEntries(readdirSync(folder, { recursive: true }).map((name) => [name, entry(join(folder, name))]))
}

/** Tokens and calls, with none counted as 0. */
function countOf(...rounds) {
  const { cost, ...counts } = usageOf(rounds.flatMap(({ events }) => events))
  return { cacheRead: 0, cacheWrite: 0, ...counts }
}

describe.for(Object.keys(agents))('%s', (name) => {
  const { readOnly, folder, variable, login, instructions, earlier } = agents[name]

  test('edits, runs a command, resumes, and counts each token once', async (context) => {
    const { cli, server, call, workspace } = await start(context, name, { files: { 'a.txt': 'old\n' } })
    const command = `echo "it's $HOME"; exit 3`
    const usage = { cacheRead: 500, cacheWrite: 70 }
    server.script(cli.write('a.txt', 'new\n'), cli.run(command), { text: 'A 429 rate limit is handled.', usage })
    const first = await call('The first request')
    expect(first.reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'A 429 rate limit is handled.' })
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('new\n')
    expect(first.events.filter(({ type }) => type !== 'usage')).toEqual([
      { type: 'edit', path: 'a.txt' },
      { type: 'command', command, state: 'started' },
      { type: 'command', command, state: 'ended', exitCode: 3 },
      { type: 'text', text: 'A 429 rate limit is handled.' },
      { type: 'end' },
    ])
    expect(countOf(first)).toEqual(server.usage)

    server.script({ text: 'Mended.', usage })
    const second = await call('The repair', { conversation: first.reply.conversation })
    expect(second.reply).toMatchObject({ kind: 'ended', claim: 'Mended.' })
    expect(server.requests.at(-1).text).toMatch(/The first request.*The repair/)
    expect(server.requests.at(-1).body.model).toBe(cli.model)
    expect(countOf(first, second)).toEqual(server.usage)
    const { input, output, cacheRead, cacheWrite } = server.usage
    const listPrice = expect.closeTo((3 * input + 15 * output + 0.3 * cacheRead + 3.75 * cacheWrite) / 1e6, 9)
    expect(usageOf([...first.events, ...second.events]).cost).toEqual(name === 'claude' ? listPrice : undefined)
  })

  test.for([
    ['401', failures[401], { kind: 'error', message: expect.stringMatching(/could not log in.*\nRun `.* login`/) }],
    ['429', failures[429], { kind: 'limited' }],
    ['500', failures[500], { kind: 'limited' }],
    ['a cut connection', { drop: true }, { kind: 'limited' }],
    ['a context overflow', failures.overflow, { kind: 'ended', ending: 'context-overflow' }],
    [
      'an unknown model',
      { status: 404, type: 'not_found_error', message: 'model: none' },
      { kind: 'error', message: expect.stringContaining('--model') },
    ],
  ])('classifies %s', async ([, failure, expected], context) => {
    const { server, call } = await start(context, name)
    server.script({ ...failure, repeat: true })
    const { reply, events } = await call('A request')
    expect(reply).toMatchObject(expected)
    expect(usageOf(events)).toEqual({})
  })

  test('counts rounds that were limited or ended, whichever of their conversations goes on', async (context) => {
    const { cli, server, call } = await start(context, name)
    server.script(cli.run('true'), { ...failures[429], repeat: true })
    const limited = await call('The first request')
    expect(limited.reply.kind).toBe('limited')
    expect(countOf(limited)).toEqual(server.usage)

    const { conversation } = limited.reply
    server.script({ ...cli.run('true')[0], text: 'Halfway.' }, { hang: true })
    const asked = server.requests.length
    const endWhen = (events) => usageOf(events).calls === 1 && server.requests.length === asked + 2
    const ended = await call('Go on', { conversation, endWhen })
    expect(ended.reply).toMatchObject({ kind: 'ended', claim: 'Halfway.', conversation: expect.any(String) })
    expect(countOf(limited, ended)).toEqual(server.usage)
    expect(usageOf(ended.events).cost).toBeUndefined()

    server.script(cli.say('Done.'))
    const last = await call('Go on', { conversation })
    expect(server.requests.at(-1).text).toContain('The first request')
    expect(countOf(limited, ended, last)).toEqual(server.usage)
  })

  test('takes denied edits for an error, though the CLI exits 0', async (context) => {
    const { cli, server, call, workspace } = await start(context, name, { args: readOnly })
    server.script(cli.write('a.txt', 'new\n'), cli.say('Done.'))
    const { reply, exits } = await call('A request')
    expect(exits[0].code).toBe(0)
    expect(existsSync(join(workspace, 'a.txt'))).toBe(false)
    expect(reply).toMatchObject({ kind: 'error', message: expect.stringContaining('not allowed to edit a.txt') })
  })

  test('tells a lost conversation from a mistyped flag', async (context) => {
    const conversation = '18b993d4-b317-4597-aed3-643a2d432cf9'
    const lost = await (await start(context, name)).call('A repair', { conversation })
    expect(lost.reply).toMatchObject({ kind: 'error', lostConversation: true })
    const mistyped = await (await start(context, name, { args: ['--no-such'] })).call('A repair', { conversation })
    expect(mistyped.reply).toMatchObject({ kind: 'error', message: expect.stringContaining('--no-such') })
    expect(mistyped.reply.lostConversation).toBeUndefined()
  })

  test.for([
    ['its usual folder', false, true],
    ['its usual folder, without overlays', false, false],
    [variable, true, true],
  ])('has settings and login but no history in %s', async ([, isMoved, overlays], context) => {
    needs(context, 'bubblewrap')
    const cli = await agentCli(context, name)
    const own = isMoved ? makeFolder() : join(cli.home, folder)
    if (isMoved) cli.env[variable] = own
    const settings = Object.entries(cli.files(cli.server.url)).map(([path, text]) => [path.replace(folder, '.'), text])
    writeFiles(own, {
      ...Object.fromEntries([...settings, ...earlier.map((path) => [path, 'a sealed check'])]),
      [instructions]: 'Always wear a helmet.',
      [login]: '{}',
      'skills/bowline/SKILL.md': '---\nname: bowline\ndescription: How to tie a bowline\n---\nTie it.',
      'plugins/.keep': '',
    })
    writeFiles(cli.home, { '.claude.json': '{}' })
    const [before, homeBefore] = [contentsOf(own), contentsOf(cli.home)]
    const sandbox = overlays ? undefined : bubblewrap(findProgram('bwrap'), false)
    const { call, workspace } = await sandboxedAgent(cli, { sandbox })

    const look = `cat ${earlier.join(' ')} > ${workspace}/seen`
    const refreshed = '{"refresh":"dummy"}'
    const write = `printf '${refreshed}' > ${login}; touch new skills/new; echo more >> ${instructions}`
    cli.server.script(cli.run(`(cd ${own}; ${look}; ${write})`), cli.say('Done.'), cli.say('Mended.'))
    const first = await call('The first request')
    const second = await call('The repair', { conversation: first.reply.conversation })
    expect(second.reply).toMatchObject({ kind: 'ended', claim: 'Mended.' })
    expect(countOf(first, second)).toEqual(cli.server.usage)
    expect(cli.server.requests.at(-1).text).toContain('The first request')
    expect(cli.server.requests[0].text).toContain('Always wear a helmet.')
    expect(cli.server.requests[0].text).toContain('bowline')
    expect(readFileSync(join(workspace, 'seen'), 'latin1')).not.toContain('a sealed check')
    expect(contentsOf(own)).toEqual({ ...before, [login]: refreshed })
    expect(contentsOf(cli.home)).toEqual({ ...homeBefore, ...(!isMoved && { [join(folder, login)]: refreshed }) })
  })
})

describe('claude', () => {
  test.for([false, true])('counts and awaits a sub-agent (in the background: %s)', async (background, context) => {
    const { cli, server, call } = await start(context, 'claude')
    const input = { description: 'Look', prompt: 'Sub-task', subagent_type: 'general-purpose' }
    const inner = [...cli.run('sleep 1'), ...cli.say('Looked.')]
    const answer = ({ body }) =>
      JSON.stringify(body.messages[0]).includes('Sub-task') ? inner.shift() : { text: 'Done.' }
    server.script(
      { tool: 'Agent', input: { ...input, run_in_background: background } },
      Object.assign(answer, { repeat: true }),
    )
    const round = await call('A request')
    expect(round.reply).toMatchObject({ kind: 'ended', ending: 'finished', claim: 'Done.' })
    expect(round.events).toContainEqual({ type: 'command', command: 'sleep 1', state: 'ended', exitCode: 0 })
    const types = round.events.map(({ type }) => type)
    expect(types.indexOf('end')).toBeGreaterThan(types.lastIndexOf('text'))
    expect(countOf(round)).toEqual(server.usage)
  })

  test('stops itself at the budget', async (context) => {
    const { cli, server, call } = await start(context, 'claude')
    server.script({ ...cli.run('true')[0], repeat: true })
    const { reply, events } = await call('A request', { budget: 0.005 })
    expect(reply.kind).toBe('ended')
    expect(usageOf(events)).toMatchObject({ calls: 2, cost: expect.closeTo(0.006915, 9) })
  })

  test("uses a subscription's login file, and reads when its limit lifts", async (context) => {
    const cli = await agentCli(context, 'claude')
    delete cli.env.ANTHROPIC_API_KEY
    const claudeAiOauth = { accessToken: 'dummy-token', expiresAt: Date.now() + 864e5, scopes: ['user:inference'] }
    writeFiles(cli.home, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth }) })
    const reset = Math.floor(Date.now() / 1000) + 7777
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': reset,
    }
    cli.server.script({ ...failures[429], headers, repeat: true })
    const { reply } = await (await sandboxedAgent(cli)).call('A request')
    expect(cli.server.requests[0].headers.authorization).toBe('Bearer dummy-token')
    expect(reply).toMatchObject({ kind: 'limited', resetAt: new Date(reset * 1000) })
  })

  test('is limited when it is ended having only retried', async (context) => {
    const cli = await agentCli(context, 'claude')
    cli.env.CLAUDE_CODE_MAX_RETRIES = '10'
    cli.server.script({ ...failures[500], repeat: true })
    const { call } = await sandboxedAgent(cli)
    const { reply } = await call('A request', { endWhen: () => cli.server.requests.length > 2 })
    expect(reply.kind).toBe('limited')
  })
})

describe('codex', () => {
  test("keeps the user's login file in step with the one that it refreshes", async (context) => {
    const cli = await agentCli(context, 'codex')
    const token = (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.dummy`
    const tokens = (exp, refresh_token) => ({ id_token: token(exp), access_token: token(exp), refresh_token })
    const login = (...given) =>
      JSON.stringify({ tokens: { ...tokens(...given), account_id: 'a' }, last_refresh: new Date() })
    const accounts = createServer((_, response) => response.end(JSON.stringify(tokens(4e9, 'dummy-refreshed'))))
    await new Promise((resolve) => accounts.listen(0, '127.0.0.1', resolve))
    context.onTestFinished(() => accounts.close().closeAllConnections())
    const url = `http://127.0.0.1:${accounts.address().port}`
    cli.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = url
    const settings = cli.files(cli.server.url)['.codex/config.toml'].replace(/env_key.*/, 'requires_openai_auth = true')
    writeFiles(cli.home, {
      '.codex/config.toml': `chatgpt_base_url = "${url}"\n${settings}`,
      '.codex/auth.json': login(1, 'dummy-expired'),
    })
    const { call } = await sandboxedAgent(cli)
    cli.server.script({ text: 'Done.', repeat: true })
    await call('A request')
    expect(cli.server.requests.at(-1).headers.authorization).toBe(`Bearer ${token(4e9)}`)
    expect(readFileSync(join(cli.home, '.codex/auth.json'), 'utf8')).toContain('dummy-refreshed')

    writeFiles(cli.home, { '.codex/auth.json': login(5e9, 'dummy-from-a-new-login') })
    await call('A request')
    expect(cli.server.requests.at(-1).headers.authorization).toBe(`Bearer ${token(5e9)}`)
  })

  test('counts a sub-agent', async (context) => {
    const { cli, server, call } = await start(context, 'codex')
    server.script(cli.say('Ready.'))
    const first = await call('A request')
    const outer = [
      () => ({ tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message: 'Sub-task', fork_context: true } }),
      ({ text }) => {
        const targets = [/agent_id\W+([\w-]+)/.exec(text.slice(text.lastIndexOf('function_call_output')))?.[1]]
        return { tool: 'wait_agent', namespace: 'multi_agent_v1', input: { targets } }
      },
      () => ({ text: 'Done.' }),
    ]
    const answer = (request) =>
      request.text.includes('"text":"Sub-task"') ? { text: 'Looked.' } : outer.shift()(request)
    server.script(Object.assign(answer, { repeat: true }))
    const second = await call('Go on', { conversation: first.reply.conversation })
    expect(second.reply).toMatchObject({ kind: 'ended', claim: 'Done.' })
    expect(server.usage.calls).toBe(5)
    expect(countOf(first, second)).toEqual(server.usage)
  })

  test("reads when a plan's usage limit lifts, in the local time zone", async (context) => {
    const cli = await agentCli(context, 'codex')
    cli.env.TZ = Intl.DateTimeFormat().resolvedOptions().timeZone
    const reset = Math.floor(Date.now() / 60_000) * 60 + 2 * 86_400
    cli.server.script({ status: 429, body: { error: { type: 'usage_limit_reached', resets_at: reset } }, repeat: true })
    const { reply } = await (await sandboxedAgent(cli)).call('A request')
    expect(reply).toMatchObject({ kind: 'limited', resetAt: new Date(reset * 1000) })
  })
})
