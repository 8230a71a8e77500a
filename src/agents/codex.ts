import { constants, copyFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentState } from '../sandbox/agent-state.js'
import { assetPath } from '../support/assets.js'
import { removePath } from '../support/paths.js'
import type { Adapter, AgentOptions, Call, Reply } from './agent.js'
import { codexLine, codexStream } from './codex-stream.js'
import { streamJson } from './stream.js'
import { readConversation, writeConversation } from './tally.js'
import { type Advice, replyFor } from './trouble.js'

const advice: Advice = {
  title: 'Codex',
  login: 'Run `codex login`, or set the API key that its config.toml names.',
  permit: 'Look at any --sandbox that you passed, and at the rules and requirements in its settings.',
}

const noSandboxAtAll =
  "Neither tieoff's sandbox nor Codex's own can start here. `tieoff doctor` says how to mend that. To run Codex with none, add `-- --sandbox danger-full-access`."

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

async function run(call: Call, { program, model, args }: AgentOptions): Promise<Reply> {
  const earlier = readConversation(call.conversation)
  const sandbox = args.some(choosesSandbox) ? [] : await sandboxArguments(call, program)
  if (!sandbox) return { kind: 'error', message: noSandboxAtAll }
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

/** Undefined where Codex's sandbox is needed and cannot start: each command would fail, and the round still be paid for. */
async function sandboxArguments({ isUnsandboxed, exec }: Call, program: string): Promise<string[] | undefined> {
  if (!isUnsandboxed) return ['--dangerously-bypass-approvals-and-sandbox']
  const own = ['--sandbox', 'workspace-write', '--config', 'sandbox_workspace_write.network_access=true']
  // On Linux it is bubblewrap too. Landlock needs no user namespaces.
  for (const backend of [[], ['--enable', 'use_legacy_landlock']]) {
    const { code, stderr, ended } = await exec([program, 'sandbox', ...backend, '--', 'true'])
    const isBroken = backend.length > 0 || /bwrap|bubblewrap|namespace|sandbox-exec/i.test(stderr)
    if (code === 0 || ended || !isBroken) return [...own, ...backend]
  }
  return undefined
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
