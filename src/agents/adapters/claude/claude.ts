import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice, Usage } from '../../agent.js'
import { claudeCheckoutArguments } from '../../checkout-settings.js'
import { recordRound } from '../../streams/round-recorder.js'
import {
  createUsageEmitter,
  readConversation,
  subtractUsage,
  sumUsage,
  writeConversation,
} from '../../streams/usage.js'
import { type ClaudeLine, type ClaudeModels, type ClaudeTokens, claudeLine, createLineReader } from './stream.js'

const advice: CliAdvice = {
  title: 'Claude Code',
  login: 'Run `claude auth login`, or set ANTHROPIC_API_KEY.',
  permit: 'Look at the permission rules and hooks in its settings, and at any --permission-mode that you passed.',
  lostConversation: /No conversation found/,
}

const fresh = [
  ...['projects', 'history.jsonl', 'file-history', 'paste-cache', 'image-cache', 'uploads', 'agent-memory', 'memory'],
  ...['plans', 'todos', 'tasks', 'teams', 'jobs', 'sessions', 'session-env', 'shell-snapshots', 'rm-guard', 'ide'],
  ...['backups', 'debug', 'logs', 'feedback*', 'usage-data', 'telemetry', 'statsig', 'daemon*', '*.lock'],
]

const env = {
  DISABLE_AUTOUPDATER: '1',
  // Without this, a sub-agent's calls that use no tool never show. Older versions would refuse the flag for it.
  CLAUDE_CODE_FORWARD_SUBAGENT_TEXT: '1',
  // Set when tieoff itself was started from Claude Code, which then takes this run for a nested one.
  CLAUDECODE: '',
}

const ownSandbox = { sandbox: { enabled: true, autoAllowBashIfSandboxed: true, network: { allowLocalBinding: true } } }

export const claude: Adapter = {
  name: 'claude',
  program: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  state() {
    // The usual folder may hold transcripts even when another is in use.
    const folders = new Set(['.claude', process.env.CLAUDE_CONFIG_DIR || '.claude'])
    return [{ path: '.claude.json' }, ...[...folders].map((path) => ({ path, logins: ['.credentials.json'], fresh }))]
  },
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  const earlier = readConversation(call.conversation)
  const argv = [
    ...[program, '--print', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...claudeCheckoutArguments(call, args),
    ...permissionArguments(args, call),
    ...(model ? ['--model', model] : []),
    ...(earlier.id ? ['--resume', earlier.id] : []),
    ...(call.budget && call.budget > 0 ? ['--max-budget-usd', String(call.budget)] : []),
    ...args,
  ]
  const round = recordRound(call, advice)
  const readLine = createLineReader(call, round)
  const usage = createUsageCounter(call.emit, earlier.total)
  let { id } = earlier
  const exit = await round.stream({ argv, env }, claudeLine, (line) => {
    if (line.subtype === 'init') id = line.session_id
    usage.read(line)
    readLine(line)
  })
  round.state.conversation = writeConversation({ id, total: usage.total() })
  return round.reply(exit)
}

function permissionArguments(args: string[], { isUnsandboxed }: AgentCall): string[] {
  // macOS refuses a sandbox inside another.
  const noOwnSandbox = process.platform === 'darwin' && { sandbox: { enabled: false } }
  const chosen = isUnsandboxed ? ownSandbox : noOwnSandbox
  const settings = chosen ? ['--settings', JSON.stringify(chosen)] : []
  if (args.some((arg) => /^--(permission-mode|dangerously-skip-permissions|restricted)\b/.test(arg))) return settings
  // With no rule for the editing tools, they are accepted in the workspace alone.
  if (isUnsandboxed)
    return [...settings, '--allowedTools', 'Bash,WebFetch,WebSearch', '--permission-mode', 'acceptEdits']
  // Claude Code refuses to skip its permission checks for root.
  if (process.getuid?.() !== 0) return [...settings, '--dangerously-skip-permissions']
  return [
    ...settings,
    '--allowedTools',
    'Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch',
    '--permission-mode',
    'acceptEdits',
  ]
}

/**
 * Counts tokens as each message passes, so that a round that is ended has them. A result then adds the cost, and what
 * the stream did not show, such as compaction. `total` is the conversation's, as its last result gave it.
 */
function createUsageCounter(emit: AgentCall['emit'], total: Usage) {
  const emitNewUsage = createUsageEmitter(emit)
  const messages = new Map<string, Usage>()
  const streaming = new Map<string | undefined, string>()
  const results: Usage[] = []

  function countMessage(id: string | undefined, tokens: ClaudeTokens | undefined): void {
    if (!id || !tokens) return
    // A message comes once for each of its blocks, with counts that may still grow.
    const before = messages.get(id) ?? {}
    messages.set(id, sumUsage([before, subtractUsage(usageOfTokens(tokens), before)]))
    emitNewUsage(sumUsage(messages.values()))
  }

  function countResult(line: ClaudeLine): void {
    const whole = usageOfModels(line.modelUsage ?? {})
    const since = line.model_usage_since_last_result
    // Older versions give only totals, which some carry across a resume and some start again.
    const unreported = subtractUsage(sumUsage(messages.values()), sumUsage(results))
    const continuesTotal = sizeOf(whole) >= sizeOf(total) + sizeOf(unreported)
    results.push(since ? usageOfModels(since) : subtractUsage(whole, continuesTotal ? total : {}))
    if (sizeOf(whole) > 0) total = whole
    emitNewUsage(sumUsage(results))
  }

  return {
    total: () => total,
    read(line: ClaudeLine): void {
      const { type, event, message, parent_tool_use_id: speaker } = line
      if (type === 'result') countResult(line)
      if (type === 'assistant' && message?.model !== '<synthetic>') countMessage(message?.id, message?.usage)
      if (event?.message?.id) streaming.set(speaker, event.message.id)
      if (event) countMessage(streaming.get(speaker), event.usage ?? event.message?.usage)
    },
  }
}

function usageOfTokens(tokens: ClaudeTokens): Usage {
  return {
    input: tokens.input_tokens,
    cacheRead: tokens.cache_read_input_tokens,
    cacheWrite: tokens.cache_creation_input_tokens,
    output: tokens.output_tokens,
    calls: 1,
  }
}

function usageOfModels(models: ClaudeModels): Usage {
  // Claude Code makes up a price for a model that it does not know.
  const isPriced = Object.values(models).every(({ costBasis }) => costBasis !== 'unknown')
  return sumUsage(
    Object.values(models).map((model) => ({
      input: model.inputTokens,
      cacheRead: model.cacheReadInputTokens,
      cacheWrite: model.cacheCreationInputTokens,
      output: model.outputTokens,
      cost: isPriced ? model.costUSD : undefined,
    })),
  )
}

function sizeOf({ input = 0, cacheRead = 0, cacheWrite = 0, output = 0 }: Usage): number {
  return input + cacheRead + cacheWrite + output
}
