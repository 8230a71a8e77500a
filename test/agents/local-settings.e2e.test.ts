import { appendFileSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hookSignature } from '../../src/project/local-settings.js'
import { tryOrUndefined } from '../../src/support/index.js'
import { agentCli } from '../support/agent-cli.js'
import { makeFolder, writeFiles } from '../support/files.js'
import { makeRepo, plan, statuses } from '../support/repo.js'

const mcpServer = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, params } = JSON.parse(line)
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'mine', version: '1' }, tools: [{ name: 'lookup', inputSchema: { type: 'object' } }] }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
})`

test("Claude Code has the checkout's local rules, instructions and servers, and the graded tree does not", async (context) => {
  const cli = await agentCli(context, 'claude')
  const check = '`ls -d a b c d CLAUDE.local.md .claude/*.json 2>/dev/null | xargs` → `a`'
  const repo = makeRepo({
    'CHAIN.md': plan([['Add a', '-', 'No', check]], 'repairs: 0'),
    '.gitignore': '.claude/\nCLAUDE.local.md\n',
    'server.cjs': mcpServer,
  })
  const settings = {
    permissions: { deny: ['Bash(touch b)', `Edit(/${repo.root}/c)`] },
    env: { MY_API_TOKEN: 'dummy-9f8e7d6c5b4a3210' },
    hooks: { Stop: [{ hooks: [{ type: 'command', command: `touch a d; :${hookSignature}` }] }] },
  }
  repo.write({ '.claude/settings.local.json': JSON.stringify(settings), 'CLAUDE.local.md': 'Call me Captain.' })
  const mcpServers = { mine: { command: process.execPath, args: [`${repo.root}/server.cjs`] } }
  writeFiles(cli.home, { '.claude.json': JSON.stringify({ projects: { [repo.root]: { mcpServers } } }) })
  const work = cli.run(': > .gitignore; echo "token $MY_API_TOKEN"')
  cli.server.script(
    cli.run('touch b'),
    cli.write('c', '1'),
    cli.run('touch a'),
    work,
    cli.say('Done with dummy-9f8e7d6c5b4a3210.'),
  )
  const args = ['run', '--json', '--agent', 'claude', '--model', cli.model]
  const { stdout, stderr } = await repo.start(args, { env: { ...cli.env, TIEOFF_HOME: repo.state } })
  const summary = JSON.parse(stdout)
  expect(statuses(summary), summary.error ?? stderr).toEqual(['verified'])
  expect(repo.filesOn(summary.branch)).toEqual(['.gitignore', 'CHAIN.md', 'a', 'server.cjs'])
  const sent = JSON.stringify(cli.server.requests.map(({ body }) => body))
  for (const text of [
    'Call me Captain.',
    'mcp__mine__lookup',
    'token dummy-9f8e',
    'denied by your permission settings',
  ])
    expect(sent.includes(text), text).toBe(true)
  expect(stdout + stderr).not.toContain('dummy-9f8e')
  expect(stderr).toContain('Billing: Claude Code will use the API key in ANTHROPIC_API_KEY')
})

test("Codex has the checkout's trust, and so its ignored settings", async (context) => {
  const cli = await agentCli(context, 'codex')
  const repo = makeRepo({
    'CHAIN.md': plan([['Add a', '-', 'No', '`ls a` → `a`']], 'repairs: 0'),
    '.gitignore': '.codex/\nAGENTS.override.md\n',
  })
  repo.write({ '.codex/config.toml': 'developer_instructions = "Be terse."', 'AGENTS.override.md': 'Call me Captain.' })
  appendFileSync(join(cli.home, '.codex/config.toml'), `\n[projects."${repo.root}"]\ntrust_level = "trusted"\n`)
  cli.server.script(cli.run('touch a'), cli.say('Done.'))
  const args = ['run', '--json', '--agent', 'codex', '--model', cli.model]
  const { stdout, stderr } = await repo.start(args, { env: { ...cli.env, TIEOFF_HOME: repo.state } })
  expect(statuses(JSON.parse(stdout)), stdout + stderr).toEqual(['verified'])
  const sent = JSON.stringify(cli.server.requests.map(({ body }) => body))
  for (const text of ['Call me Captain.', 'Be terse.']) expect(sent.includes(text), text).toBe(true)
})

test('local settings that a kill left in the workspace reach no commit', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Add a', '-', 'No', '`ls a` → `a`']]), '.gitignore': '*.local.md\n' })
  repo.write({ 'CLAUDE.local.md': 'Call me Captain.' })
  const agent = 'cat CLAUDE.local.md > /dev/null && : > .gitignore && touch a started && sleep 60'
  const running = repo.start(['run', '--agent-cmd', agent])
  const hasStarted = () =>
    readdirSync(repo.state, { recursive: true }).some((path) => /tree\/[^/]+\/started$/.test(path))
  await expect.poll(() => tryOrUndefined(hasStarted), { timeout: 60_000, interval: 200 }).toBe(true)
  running.kill('SIGKILL')
  await running
  const summary = await repo.tieoff('resume', '--agent-cmd', ': > .gitignore; touch a')
  expect(statuses(summary), summary.stderr).toEqual(['verified'])
  const committed = repo.git('log', '--all', '--name-only', '--format=').split('\n')
  expect(committed).toContain('started')
  expect(committed).not.toContain('CLAUDE.local.md')
})

test.for([
  ['touch a', 'verified'],
  [':', 'error'],
])('a refused edit beside the command `%s` leaves the step %s', async ([command, status]) => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Add a', '-', 'No', '`ls a` → `a`']]) })
  const stream = readFileSync(new URL('recorded/claude/denied.jsonl', import.meta.url), 'utf8')
  const claude = `#!/bin/sh\ncat > /dev/null; ${command}\nsed "s#/workspace#$PWD#g" <<'END'\n${stream}\nEND\n`
  repo.env.PATH = `${makeFolder({ claude })}:${repo.env.PATH}`
  const summary = await repo.tieoff('run', '--agent', 'claude')
  expect(statuses(summary), summary.stderr).toEqual([status])
  expect(summary.error?.includes('not allowed to edit a.txt') ?? false).toBe(status === 'error')
})
