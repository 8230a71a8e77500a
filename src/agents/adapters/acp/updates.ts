import type * as Acp from '@agentclientprotocol/sdk/unstable'
import { z } from 'zod'
import type { Usage } from '../../agent.js'
import type { RoundRecorder } from '../../streams/round-recorder.js'

// The protocol leaves a tool's input and output open. These are the shapes that agents give them.
const commandInput = z.object({ command: z.union([z.string(), z.array(z.string()).transform((all) => all.join(' '))]) })
const exitCode = z.union([
  z.object({ exit_code: z.number() }).transform((output) => output.exit_code),
  z.object({ exitCode: z.number() }).transform((output) => output.exitCode),
  z.object({ metadata: z.object({ exit: z.number() }) }).transform((output) => output.metadata.exit),
])

/** Turns one turn's updates into events. `counted` is the cost that earlier rounds reported. */
export function createUpdateReader(round: RoundRecorder, counted: number) {
  const tools = new Map<string, Acp.ToolCallUpdate>()
  const [started, ended] = [new Set<string>(), new Set<string>()]
  let cost = counted
  let messageId: string | null | undefined

  function onTool(change: Acp.ToolCallUpdate, isPermitted = false): void {
    const id = change.toolCallId
    const given = Object.entries(change).filter(([, value]) => value !== null && value !== undefined)
    const tool: Acp.ToolCallUpdate = { ...tools.get(id), ...Object.fromEntries(given), toolCallId: id }
    tools.set(id, tool)
    round.state.hasAnswered = true
    round.flush()
    if (ended.has(id)) return
    const command = tool.kind === 'execute' ? (commandInput.safeParse(tool.rawInput).data?.command ?? tool.title) : ''
    if (tool.status === 'completed' || tool.status === 'failed') {
      ended.add(id)
      if (command) round.ran(command, exitCode.safeParse(tool.rawOutput).data)
      if (tool.status === 'completed') for (const path of editsOf(tool)) round.edited(path)
    } else if (command && !started.has(id) && (isPermitted || tool.status === 'in_progress')) {
      started.add(id)
      round.start(command)
    }
  }

  return {
    cost: () => cost,
    add(update: Acp.SessionUpdate): void {
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') onTool(update)
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        if (update.messageId !== messageId) round.flush()
        messageId = update.messageId
        round.write(update.content.text)
      }
      if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD' && update.cost.amount > 0) {
        const { amount } = update.cost
        // A total that has fallen was started again by the agent's new process.
        round.used({ cost: amount < cost ? amount : amount - cost })
        cost = amount
      }
    },
    permit({ options, toolCall }: Acp.RequestPermissionRequest): Acp.RequestPermissionResponse {
      // An agent may save a lasting permission among the project's files.
      const option = ['allow_once', 'allow_always'].flatMap((kind) => options.filter((one) => one.kind === kind))[0]
      onTool(toolCall, option !== undefined)
      if (option) return { outcome: { outcome: 'selected', optionId: option.optionId } }
      if (isEdit(toolCall)) round.refused(editsOf(toolCall)[0])
      return { outcome: { outcome: 'cancelled' } }
    },
  }
}

function isEdit({ kind }: Acp.ToolCallUpdate): boolean {
  return kind === 'edit' || kind === 'delete' || kind === 'move'
}

function editsOf(tool: Acp.ToolCallUpdate): string[] {
  const diffs = (tool.content ?? []).filter((item) => item.type === 'diff')
  const places = diffs.length > 0 || !isEdit(tool) ? diffs : (tool.locations ?? [])
  return [...new Set(places.map(({ path }) => path))]
}

/** Agents differ on whether cached and thinking tokens are part of the other counts. Their total shows which. */
export function tokensOf(usage: Acp.Usage, agentName?: string): Usage {
  // It gives only the turn's last request, and unknown is better than too little.
  if (agentName === 'OpenCode') return {}
  const { totalTokens, inputTokens, outputTokens } = usage
  const [cacheRead, cacheWrite] = [usage.cachedReadTokens ?? undefined, usage.cachedWriteTokens ?? undefined]
  const [cached, thought] = [(cacheRead ?? 0) + (cacheWrite ?? 0), usage.thoughtTokens ?? 0]
  const rest = totalTokens - inputTokens - outputTokens
  const isCacheApart = rest === cached || rest === cached + thought || cached > inputTokens
  // Gemini CLI leaves thinking out of its total too.
  const isThoughtApart = rest === (isCacheApart ? cached : 0) + thought || agentName === 'gemini-cli'
  const output = outputTokens + (isThoughtApart ? thought : 0)
  return { input: inputTokens - (isCacheApart ? 0 : cached), output, cacheRead, cacheWrite }
}
