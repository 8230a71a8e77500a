import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeFolder, writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'
import { makeRepo, plan } from '../support/repo.js'

/** Speaks the protocol, and answers a prompt by running a shell command. */
const standIn = (command) => `#!${process.execPath}
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line)
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
  if (method !== 'session/prompt') return send({ id, result: { protocolVersion: 1, sessionId: 's' } })
  const text = require('child_process').execSync(${JSON.stringify(`(${command}) 2>&1; true`)}) + process.argv.slice(2).join(' ')
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }
  send({ method: 'session/update', params: { sessionId: 's', update } })
  send({ id, result: { stopReason: 'end_turn' } })
})`

function withStandIn(program, command, files, check, variables = {}) {
  const HOME = makeFolder({ ...files, '.gitconfig': '[user]\nname = Tester\nemail = tester@example.invalid\n' })
  const bin = join(HOME, '.cursor/bin')
  writeFiles(bin, { [program]: standIn(command) })
  const chain = plan([['Make a', '-', 'No', `\`cat a; ${check}\` → \`done\``]])
  const repo = makeRepo({ 'CHAIN.md': chain }, { HOME, PATH: `${bin}:/usr/bin:/bin`, ...variables })
  return { repo, read: (path) => readFileSync(join(HOME, path), 'utf8') }
}

test("a named agent's renamed login reaches the user, and nothing else goes in or out", async (context) => {
  needs(context, 'bubblewrap')
  const command = [
    'cd ~/.cursor; cat auth.json rules/mine; grep -rh private ~/.cursor ~/.gemini ~/.codex ~/.cline --exclude-dir=bin',
    `echo '{"refreshToken":"dummy-new-87654321"}' > new; mv new auth.json; echo planted > hooks.json`,
    'echo "token:$COPILOT_GITHUB_TOKEN"; cd - >/dev/null; echo done > a',
  ].join('; ')
  const files = {
    '.cursor/auth.json': '{"refreshToken":"dummy-old-12345678"}',
    '.cursor/hooks.json': '{}',
    '.cursor/rules/mine': 'my rule\n',
    '.cursor/chats/1': 'private chat',
    '.cline/data/sessions/1': 'private chat',
    '.cline/data/settings/providers.json': '{"private":1}',
    '.gemini/antigravity-acp/conversations/1': 'private chat',
    '.codex/auth.json': '{"private":1}',
  }
  const peek = 'grep -s dummy ~/.cursor/auth.json; printenv COPILOT_GITHUB_TOKEN; true'
  const { repo, read } = withStandIn('cursor-agent', command, files, peek, { COPILOT_GITHUB_TOKEN: 'dummy-12345678' })
  const run = await repo.tieoff('run', '--agent', 'cursor')
  expect(run.steps, run.stderr).toMatchObject([
    { status: 'verified', claim: expect.stringMatching(/my rule\s+token:\s+acp$/) },
  ])
  expect(run.steps[0].claim).toContain('refreshToken')
  expect(repo.journal()).not.toContain('dummy-old')
  expect([read('.cursor/auth.json'), read('.cursor/hooks.json')]).toEqual([
    '{"refreshToken":"dummy-new-87654321"}\n',
    '{}',
  ])
})

test("Copilot gets its own token and not GitHub's, and is told before the run when it has none", async (context) => {
  needs(context, 'bubblewrap')
  const command = 'echo done > a; env | grep -o "^[A-Z_]*TOKEN"'
  const { repo } = withStandIn('copilot', command, {}, 'true', { GH_TOKEN: 'dummy-gh-12345678' })
  const warning = /no login that reaches the sandbox. Set COPILOT_GITHUB_TOKEN.*keyring/s
  expect((await repo.start(['run', '--agent', 'copilot'])).stderr).toMatch(warning)
  repo.env.COPILOT_GITHUB_TOKEN = 'dummy-own-12345678'
  const run = await repo.tieoff('run', '--agent', 'copilot', '--model', 'm')
  expect(run.steps, run.stderr).toMatchObject([
    { claim: expect.stringMatching(/^COPILOT_GITHUB_TOKEN\s+--acp --model m$/) },
  ])
})
