import type { AgentState } from '../../../sandbox/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply } from '../../agent.js'
import type { CliAdvice } from '../../streams/failures.js'
import { streamJson } from '../../streams/json-lines.js'
import { recordRound } from '../../streams/round-recorder.js'
import { readConversation, writeConversation } from '../../streams/usage.js'
import { claudeLine } from './lines.js'
import { createLineReader } from './stream.js'
import { createUsageCounter } from './usage.js'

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
  state: stateFolders,
  create: (options) => ({ resumes: true, call: (call) => run(call, options) }),
}

function stateFolders(): AgentState[] {
  // The usual folder may hold transcripts even when another is in use.
  const folders = new Set(['.claude', process.env.CLAUDE_CONFIG_DIR || '.claude'])
  return [{ path: '.claude.json' }, ...[...folders].map((path) => ({ path, logins: ['.credentials.json'], fresh }))]
}

async function run(call: AgentCall, { program, model, args }: AgentOptions): Promise<AgentReply> {
  const earlier = readConversation(call.conversation)
  const argv = [
    ...[program, '--print', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...permissions(args, call),
    ...(model ? ['--model', model] : []),
    ...(earlier.id ? ['--resume', earlier.id] : []),
    ...(call.budget && call.budget > 0 ? ['--max-budget-usd', String(call.budget)] : []),
    ...args,
  ]
  const round = recordRound(call, advice)
  const readLine = createLineReader(call, round)
  const usage = createUsageCounter(call.emit, earlier.total)
  let { id } = earlier
  const exit = await streamJson(call, { argv, env, input: call.prompt }, claudeLine, (line) => {
    if (line.subtype === 'init') id = line.session_id
    usage.read(line)
    readLine(line)
  })
  round.state.conversation = writeConversation({ id, total: usage.total() })
  return round.reply(exit)
}

function permissions(args: string[], { isUnsandboxed }: AgentCall): string[] {
  const settings = isUnsandboxed ? ['--settings', JSON.stringify(ownSandbox)] : []
  if (args.some((arg) => /^--(permission-mode|dangerously-skip-permissions|restricted)\b/.test(arg))) return settings
  // With no rule for the editing tools, they are accepted in the workspace alone.
  if (isUnsandboxed)
    return [...settings, '--allowedTools', 'Bash,WebFetch,WebSearch', '--permission-mode', 'acceptEdits']
  // Claude Code refuses to skip its permission checks for root.
  if (process.getuid?.() !== 0) return ['--dangerously-skip-permissions']
  return ['--allowedTools', 'Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch', '--permission-mode', 'acceptEdits']
}
