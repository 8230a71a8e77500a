import type { AgentCall } from '../../agent.js'
import type { AgentFailure } from '../../streams/failures.js'
import type { RoundRecorder } from '../../streams/round-recorder.js'
import type { ClaudeBlock, ClaudeLine } from './lines.js'

const editTools = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit']

/** The HTTP status that each of Claude Code's names for an error stands for. */
const statuses: Record<string, number> = {
  authentication_failed: 401,
  billing_error: 402,
  rate_limit: 429,
  server_error: 500,
}

/** Turns Claude Code's lines into events, and gathers how the round went. */
export function createLineReader({ emit }: AgentCall, round: RoundRecorder): (line: ClaudeLine) => void {
  const { state } = round
  const tools = new Map<string | undefined, ClaudeBlock>()
  const tasks = new Set<string | undefined>()
  let lastError: string | undefined
  let resetAt: Date | undefined

  function readAssistant({ message, error, parent_tool_use_id: parent }: ClaudeLine): void {
    if (!parent) lastError = error
    if (error || message?.model === '<synthetic>') return
    state.hasAnswered = true
    if (!parent) Object.assign(state, { hasFinished: false, failure: undefined })
    for (const block of message?.content ?? []) {
      if (block.text) emit({ type: 'text', text: block.text })
      if (block.text && !parent) state.claim = block.text
      if (block.type === 'tool_use') tools.set(block.id, block)
      const command = commandOf(block)
      if (command) round.start(command)
    }
  }

  function readToolResult(result: ClaudeBlock, line: ClaudeLine): void {
    const tool = tools.get(result.tool_use_id)
    const [command, file] = [commandOf(tool), fileOf(tool)]
    if (file && !result.is_error) round.edited(file)
    if (command) round.ran(command, tool?.input?.run_in_background ? undefined : exitCodeOf(result, line))
  }

  function refuse(id: string | undefined): void {
    const file = fileOf(tools.get(id))
    if (file) round.refused(file)
  }

  function readSystem({ subtype, tool_use_id, task_id, error = '', error_status }: ClaudeLine): void {
    if (subtype === 'permission_denied') refuse(tool_use_id)
    if (subtype === 'task_started') tasks.add(task_id)
    if (subtype === 'task_notification') tasks.delete(task_id)
    if (subtype !== 'api_retry') return
    state.retried = failureOf(error_status ? error : `connection error (${error})`, error_status)
  }

  function readResult(line: ClaudeLine): void {
    for (const denial of line.permission_denials ?? []) refuse(denial.tool_use_id)
    state.hasFinished = !line.is_error
    if (line.is_error) {
      const said = line.errors?.join('\n') || line.result || line.subtype || ''
      const message = line.terminal_reason === 'prompt_too_long' ? `context overflow: ${said}` : said
      state.failure = failureOf(
        message,
        lastError === 'billing_error' ? 402 : (line.api_error_status ?? statuses[lastError ?? '']),
      )
    } else if (line.result) state.claim = line.result
    // While a sub-agent or a command runs in the background, another turn is still to come.
    if (tasks.size === 0) emit({ type: 'end' })
  }

  function failureOf(message: string, status: number | undefined): AgentFailure {
    return { message, status, resetAt: status === 429 ? resetAt : undefined }
  }

  return (line) => {
    const { type, rate_limit_info: limit } = line
    if (type === 'assistant') readAssistant(line)
    if (type === 'system') readSystem(line)
    if (type === 'result') readResult(line)
    if (type === 'user') for (const block of line.message?.content ?? []) readToolResult(block, line)
    if (limit) resetAt = limit.status === 'rejected' && limit.resetsAt ? new Date(limit.resetsAt * 1000) : undefined
  }
}

function commandOf(tool: ClaudeBlock | undefined): string | undefined {
  return tool?.name === 'Bash' ? tool.input?.command : undefined
}

function fileOf(tool: ClaudeBlock | undefined): string | undefined {
  return editTools.includes(tool?.name ?? '') ? (tool?.input?.file_path ?? tool?.input?.notebook_path) : undefined
}

function exitCodeOf(
  { is_error, content = '' }: ClaudeBlock,
  { tool_use_result: details }: ClaudeLine,
): number | undefined {
  if (is_error) {
    const code = /^Exit code (\d+)/.exec(content)?.[1]
    return code ? Number(code) : undefined
  }
  // No error either: a command that is still running, and one such as grep whose exit code 1 is an answer.
  return details?.backgroundTaskId || details?.interrupted || details?.returnCodeInterpretation ? undefined : 0
}
