import { readFileSync } from 'node:fs'
import type { AgentState } from '../../../sandbox/index.js'
import { assetPath } from '../../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply } from '../../agent.js'
import { writeScratch } from '../../scratch.js'
import type { CliAdvice } from '../../streams/failures.js'
import { streamJson } from '../../streams/json-lines.js'
import { recordRound } from '../../streams/round-recorder.js'
import { readConversation, writeConversation } from '../../streams/usage.js'
import { codexLine, createLineReader } from './stream.js'

const advice: CliAdvice = {
  title: 'Codex',
  login: 'Run `codex login`, or set the API key that its config.toml names.',
  permit: 'Look at any --sandbox that you passed, and at the rules and requirements in its settings.',
  lostConversation: /no rollout found|thread\/resume failed/,
}

const fresh = [
  ...['sessions', 'archived_sessions', '*.jsonl', '*.sqlite*', 'sqlite', 'memories*', 'log', 'shell_snapshots'],
  ...['attachments', 'worktrees', '.codex-global-state.json*', 'app-server*', '*-locks', 'tmp', '.tmp'],
]

export const codex: Adapter = {
  name: 'codex',
  program: 'codex',
  install: 'npm install -g @openai/codex',
  state: stateFolders,
  create: (options) => ({ resumes: true, call: (call) => run(call, options) }),
}

function stateFolders(): AgentState[] {
  // The usual folder may hold transcripts even when another is in use.
  const folders = new Set(['.codex', process.env.CODEX_HOME || '.codex', process.env.CODEX_SQLITE_HOME || '.codex'])
  return [...folders].map((path) => ({ path, renamedLogins: ['auth.json', '.credentials.json'], fresh }))
}

async function run(call: AgentCall, { program, model, args }: AgentOptions): Promise<AgentReply> {
  const earlier = readConversation(call.conversation)
  const sandbox = args.some(choosesSandbox) ? [] : await chooseSandboxArguments(call, program)
  // tieoff may be installed in the user's checkout, which the sandbox hides, so the wrapper is copied.
  const wrapper = writeScratch(call, 'codex-wrapper.cjs', readFileSync(assetPath('codex-wrapper.cjs'), 'utf8'))
  // The user's arguments go before `resume`, which itself takes only some of those that `exec` does.
  const argv = [
    ...[process.execPath, wrapper, program, 'exec', ...args, '--json'],
    ...(args.includes('--skip-git-repo-check') ? [] : ['--skip-git-repo-check']),
    ...sandbox,
    ...(model ? ['--model', model] : []),
    ...(earlier.id ? ['resume', earlier.id] : []),
    '-',
  ]
  const round = recordRound(call, advice)
  const stream = createLineReader(call, round, earlier.total)
  let { id } = earlier
  const exit = await streamJson(call, { argv, input: call.prompt }, codexLine, (line) => {
    if (line.type === 'thread.started') id = line.thread_id
    stream.read(line)
  })
  round.state.conversation = writeConversation({ id, total: stream.total() })
  return round.reply(exit)
}

async function chooseSandboxArguments({ isUnsandboxed, exec }: AgentCall, program: string): Promise<string[]> {
  const bypass = ['--dangerously-bypass-approvals-and-sandbox']
  if (!isUnsandboxed) return bypass
  // Where user namespaces are forbidden, Codex's sandbox cannot start either, and would fail each of its commands.
  const { code, stderr } = await exec([program, 'sandbox', '--', 'true'])
  if (code !== 0 && /^(bwrap|sandbox-exec): /m.test(stderr)) return bypass
  return ['--sandbox', 'workspace-write', '--config', 'sandbox_workspace_write.network_access=true']
}

function choosesSandbox(arg: string): boolean {
  return /^(-s|--(sandbox|approve-for-me|full-auto|yolo|dangerously-bypass-approvals-and-sandbox)\b)/.test(arg)
}
