import { constants, copyFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentState } from '../../../sandbox/index.js'
import { assetPath, removePath } from '../../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply } from '../../agent.js'
import { type CliAdvice, replyFor } from '../../streams/failures.js'
import { streamJson } from '../../streams/json-lines.js'
import { readConversation, writeConversation } from '../../streams/usage.js'
import { codexLine, codexStream } from './stream.js'

const advice: CliAdvice = {
  title: 'Codex',
  login: 'Run `codex login`, or set the API key that its config.toml names.',
  permit: 'Look at any --sandbox that you passed, and at the rules and requirements in its settings.',
}

const fresh = [
  ...['sessions', 'archived_sessions', '*.jsonl', '*.sqlite*', 'sqlite', 'memories*', 'log', 'shell_snapshots'],
  ...['attachments', 'worktrees', '.codex-global-state.json*', 'app-server*', '*-locks', 'tmp', '.tmp'],
]

export const codex: Adapter = {
  name: 'codex',
  program: 'codex',
  install: 'npm install -g @openai/codex',
  state,
  create: (options) => ({ name: 'codex', resumes: true, state: state(), call: (call) => run(call, options) }),
}

function state(): AgentState[] {
  // The usual folder may hold transcripts even when another is in use.
  const folders = new Set(['.codex', process.env.CODEX_HOME || '.codex', process.env.CODEX_SQLITE_HOME || '.codex'])
  return [...folders].map((path) => ({ path, renamedLogins: ['auth.json', '.credentials.json'], fresh }))
}

async function run(call: AgentCall, { program, model, args }: AgentOptions): Promise<AgentReply> {
  const earlier = readConversation(call.conversation)
  const sandbox = args.some(choosesSandbox) ? [] : await sandboxArguments(call, program)
  // The user's arguments go before `resume`, which itself takes only some of those that `exec` does.
  const argv = [
    ...[process.execPath, copyWrapper(call.scratch), program, 'exec', ...args, '--json'],
    ...(args.includes('--skip-git-repo-check') ? [] : ['--skip-git-repo-check']),
    ...sandbox,
    ...(model ? ['--model', model] : []),
    ...(earlier.id ? ['resume', earlier.id] : []),
    '-',
  ]
  const stream = codexStream(call, earlier.total)
  let { id } = earlier
  const exit = await streamJson(call, { argv, input: call.prompt }, codexLine, (line) => {
    if (line.type === 'thread.started') id = line.thread_id
    stream.read(line)
  })
  const seen = stream.seen()
  if (earlier.id && !seen.answered && /no rollout found|thread\/resume failed/.test(exit.stderr)) {
    return { kind: 'error', message: 'Codex no longer has the conversation.', lostConversation: true }
  }
  return replyFor(exit, { ...seen, conversation: writeConversation({ id, total: stream.total() }) }, advice)
}

async function sandboxArguments({ isUnsandboxed, exec }: AgentCall, program: string): Promise<string[]> {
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

/** tieoff may be installed in the user's checkout, which the sandbox hides. */
function copyWrapper(scratch: string): string {
  const path = join(scratch, 'codex-wrapper.cjs')
  // The agent may have left a link there.
  removePath(path)
  copyFileSync(assetPath('codex-wrapper.cjs'), path, constants.COPYFILE_EXCL)
  return path
}
