import { readFileSync } from 'node:fs'
import { z } from 'zod'
import { assetPath, parseShell } from '../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice, Usage } from '../agent.js'
import { codexCheckoutArguments } from '../checkout-settings.js'
import { writeScratch } from '../scratch.js'
import { type RoundRecorder, recordRound } from '../streams/round-recorder.js'
import {
  type Conversation,
  createUsageEmitter,
  readConversation,
  subtractUsage,
  sumUsage,
  writeConversation,
} from '../streams/usage.js'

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

const amount = z.number().optional()

const tokens = z.object({
  input_tokens: z.number(),
  cached_input_tokens: amount,
  cache_write_input_tokens: amount,
  output_tokens: amount,
})

const item = z.object({
  type: z.string(),
  status: z.string().optional(),
  text: z.string().optional(),
  command: z.string().optional(),
  exit_code: z.number().nullish(),
  changes: z.array(z.object({ path: z.string() })).default([]),
})

/** A line of `codex exec --json`, or a `tieoff.call` from assets/codex-wrapper.cjs. */
const codexLine = z.object({
  type: z.string(),
  thread_id: z.string().optional(),
  message: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
  item: item.optional(),
  usage: tokens.optional().catch(undefined),
})

export const codex: Adapter = {
  name: 'codex',
  program: 'codex',
  install: 'npm install -g @openai/codex',
  state() {
    // The usual folder may hold transcripts even when another is in use.
    const folders = new Set(['.codex', process.env.CODEX_HOME || '.codex', process.env.CODEX_SQLITE_HOME || '.codex'])
    return [...folders].map((path) => ({ path, logins: ['auth.json', '.credentials.json'], fresh }))
  },
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

async function run({ program, model, args: given }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  // macOS refuses a sandbox inside another, so each of Codex's commands would fail.
  const isSandboxWord = (arg: string, at: number) => choosesSandbox(arg) || /^(-s|--sandbox)$/.test(given[at - 1] ?? '')
  const isNested = process.platform === 'darwin' && !call.isUnsandboxed
  const args = isNested ? given.filter((arg, at) => !isSandboxWord(arg, at)) : given
  const earlier = readConversation(call.conversation)
  const sandbox = args.some(choosesSandbox) ? [] : await chooseSandboxArguments(call, program)
  // tieoff may be installed in the user's checkout, which the sandbox hides, so the wrapper is copied.
  const wrapper = writeScratch(call, 'codex-wrapper.cjs', readFileSync(assetPath('codex-wrapper.cjs'), 'utf8'))
  // The user's arguments go before `resume`, which itself takes only some of those that `exec` does.
  const argv = [
    ...[process.execPath, wrapper, program, 'exec', ...args, '--json'],
    ...(args.includes('--skip-git-repo-check') ? [] : ['--skip-git-repo-check']),
    ...sandbox,
    ...codexCheckoutArguments(call),
    ...(model ? ['--model', model] : []),
    ...(earlier.id ? ['resume', earlier.id] : []),
    '-',
  ]
  const round = recordRound(call, advice)
  const reader = createLineReader(call, round, earlier)
  const exit = await round.stream({ argv }, codexLine, reader.read)
  round.state.conversation = writeConversation(reader.conversation())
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

/** Turns Codex's lines into events, and gathers how the round went. `total` is what the thread had used before. */
function createLineReader({ emit }: AgentCall, round: RoundRecorder, { id, total }: Conversation) {
  const { state } = round
  const emitNewUsage = createUsageEmitter(emit)
  let calls: Usage = {}

  function readItem({ type, status, text, command, exit_code, changes }: z.infer<typeof item>, isOver: boolean): void {
    // An item of this type is only a warning.
    if (type === 'error') return
    Object.assign(state, { hasAnswered: true, retried: undefined })
    if (type === 'agent_message' && isOver && text) {
      state.claim = text
      emit({ type: 'text', text })
    }
    if (type === 'command_execution' && command) {
      if (isOver) round.ran(withoutShell(command), exit_code)
      else round.start(withoutShell(command))
    }
    if (isOver) for (const { path } of changes) round[status === 'completed' ? 'edited' : 'refused'](path)
  }

  function read({ type, thread_id, item, usage, message = '', error }: z.infer<typeof codexLine>): void {
    if (type === 'thread.started') id = thread_id
    if (item && type !== 'item.updated') readItem(item, type === 'item.completed')
    if (type === 'error') state.retried = { message }
    if (type === 'tieoff.call' && usage) {
      state.hasAnswered = true
      calls = sumUsage([calls, { ...usageOf(usage), calls: 1 }])
      emitNewUsage(calls)
    }
    if (type === 'turn.completed') {
      Object.assign(state, { hasAnswered: true, hasFinished: true })
      // Older versions record no calls. Their total runs on across resumes.
      if (usage && !calls.calls) emitNewUsage(subtractUsage(usageOf(usage), total))
      if (usage) total = usageOf(usage)
    }
    if (type === 'turn.failed') state.failure = error ?? state.retried ?? { message: 'the turn failed' }
    if (type === 'turn.completed' || type === 'turn.failed') round.end()
  }

  return { read, conversation: (): Conversation => ({ id, total }) }
}

function usageOf(usage: z.infer<typeof tokens>): Usage {
  const { cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite, output_tokens: output } = usage
  const input = Math.max(0, usage.input_tokens - (cacheRead ?? 0) - (cacheWrite ?? 0))
  return { input, cacheRead, cacheWrite, output }
}

/** `npm test`, from `/bin/bash -lc 'npm test'`. */
function withoutShell(command: string): string {
  const [only, ...others] = parseShell(command, (name) => `$${name}`)
  const [, flag = '', script, ...rest] = only?.words ?? []
  const isWrapped = /^-l?c$/.test(flag) && rest.length === 0 && others.length === 0
  return isWrapped && script !== undefined ? script : command
}
