import { join } from 'node:path'
import { z } from 'zod'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice } from '../agent.js'
import { withKeyringAdvice } from '../streams/failures.js'
import { type RoundRecorder, recordRound } from '../streams/round-recorder.js'

const advice: CliAdvice = {
  title: 'Gemini CLI',
  login: withKeyringAdvice(
    'Set GEMINI_API_KEY to a paid key, or run `gemini` and log in with a Code Assist Standard or Enterprise licence. ' +
      'Free, Pro and Ultra accounts have moved to Antigravity: use --agent agy.',
    'If you gave Gemini CLI your key in its dialog, put GEMINI_API_KEY=… in ~/.gemini/.env.',
  ),
  permit: 'Look at its policies and its `tools` settings, and at any --approval-mode that you passed to it.',
  lostConversation: /Error resuming session/,
}

const toolUse = z.object({
  type: z.literal('tool_use'),
  tool_id: z.string(),
  tool_name: z.string(),
  parameters: z.object({ command: z.string().optional(), file_path: z.string().optional() }).catch({}),
})
type ToolUse = z.infer<typeof toolUse>
const toolResult = z.object({
  type: z.literal('tool_result'),
  tool_id: z.string(),
  status: z.string(),
  output: z.string().optional(),
  error: z.object({ type: z.string() }).optional(),
})
const result = z.object({
  type: z.literal('result'),
  status: z.string(),
  error: z.object({ message: z.string() }).optional(),
  stats: z
    .object({ total_tokens: z.number(), input_tokens: z.number(), output_tokens: z.number(), cached: z.number() })
    .optional()
    .catch(undefined),
})
const line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string() }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({ type: z.literal('error'), severity: z.literal('error'), message: z.string() }),
  toolUse,
  toolResult,
  result,
])

export const gemini: Adapter = {
  name: 'gemini',
  program: 'gemini',
  install: 'npm install --global @google/gemini-cli',
  state() {
    const path = join(process.env.GEMINI_CLI_HOME ?? '', '.gemini')
    const logins = ['oauth_creds.json', 'gemini-credentials.json', 'mcp-oauth-tokens.json', 'a2a-oauth-tokens.json']
    return [{ path, logins, fresh: ['tmp', 'history', 'projects.json', '*.lock', 'antigravity*'] }]
  },
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  // Gemini CLI refuses two approval modes.
  const hasMode = args.some((arg) => /^(-y|--yolo|--approval-mode)(=|$)/.test(arg))
  const argv = [
    ...[program, '--output-format', 'stream-json', '--skip-trust'],
    ...(hasMode ? [] : ['--approval-mode', 'yolo']),
    // Elsewhere its sandbox is a container, which lacks the project's toolchains and may not be there at all.
    ...(call.isUnsandboxed && process.platform === 'darwin' && !args.some(choosesSandbox) ? ['--sandbox'] : []),
    ...(call.conversation ? ['--resume', call.conversation] : []),
    ...(model ? ['--model', model] : []),
    ...args,
  ]
  const round = recordRound(call, advice)
  const { state } = round
  const tools = new Map<string, ToolUse>()
  const exit = await round.stream({ argv }, line, (event) => {
    if (event.type === 'message') return round.write(event.content)
    round.flush()
    switch (event.type) {
      case 'init':
        state.conversation = event.session_id
        return
      case 'error':
        state.failure = { message: event.message }
        return
      case 'tool_use':
        state.hasAnswered = true
        tools.set(event.tool_id, event)
        if (event.tool_name === 'run_shell_command' && event.parameters.command) round.start(event.parameters.command)
        return
      case 'tool_result':
        return onToolResult(event, tools.get(event.tool_id), round)
      case 'result':
        return onResult(event, round)
    }
  })

  // The exit code is the HTTP status modulo 256, which the message often leaves out.
  if (state.failure && !exit.ended && exit.code + 256 >= 400) state.failure.status = exit.code + 256
  const retry = exit.stderr.match(/^Attempt \d+ failed.*$/gm)?.at(-1)
  if (retry) state.retried = { message: retry }
  return round.reply(exit)
}

function choosesSandbox(arg: string): boolean {
  return /^(-s|--(no-)?sandbox)(=|$)/.test(arg)
}

function onToolResult(result: z.infer<typeof toolResult>, use: ToolUse | undefined, round: RoundRecorder): void {
  if (!use) return
  const { command, file_path: path } = use.parameters
  // The exit code is given only for a command that failed and printed nothing.
  const code = /^Command exited with code: (\d+)$/.exec(result.output ?? '')?.[1]
  if (use.tool_name === 'run_shell_command' && command) round.ran(command, code ? Number(code) : undefined)
  if (!['replace', 'write_file'].includes(use.tool_name) || !path) return
  if (result.status === 'success') round.edited(path)
  else if (/^(tool_not_registered|policy_violation)$/.test(result.error?.type ?? '')) round.refused(path)
}

function onResult({ status, error, stats }: z.infer<typeof result>, round: RoundRecorder): void {
  if (stats) {
    // Thinking shows only in the total.
    const output = Math.max(stats.output_tokens, stats.total_tokens - stats.input_tokens)
    round.used({ input: stats.input_tokens - stats.cached, cacheRead: stats.cached, output })
  }
  round.state.hasFinished = status === 'success'
  round.state.hasAnswered ||= status === 'success' && Boolean(stats?.total_tokens)
  round.state.failure = status === 'success' ? undefined : (error ?? round.state.failure)
  round.end()
}
