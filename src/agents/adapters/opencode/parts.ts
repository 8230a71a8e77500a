import { z } from 'zod'
import { jsonAs } from '../../../support/index.js'
import type { AgentCall, Usage } from '../../agent.js'

const text = z.string().optional().catch(undefined)
const toolState = z.object({
  status: z.string(),
  error: text,
  input: z.object({ command: text, filePath: text, tool: text, error: text }).catch({}),
  metadata: z
    .object({
      exit: z.number().nullish(),
      sessionId: text,
      files: z.array(z.object({ filePath: z.string() })).optional(),
    })
    .catch({}),
})
const stepFinish = z.object({
  type: z.literal('step-finish'),
  reason: text,
  cost: z.number().optional(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
})

/** A piece of one of opencode's messages. */
export const part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step-start') }),
  z.object({ type: z.literal('text'), text: z.string(), synthetic: z.boolean().optional() }),
  z.object({ type: z.literal('tool'), tool: z.string(), state: toolState }),
  stepFinish,
])
export type OpencodePart = z.infer<typeof part>

const exported = z.object({
  messages: z.array(
    z.object({
      info: z.object({ time: z.object({ created: z.number() }) }),
      parts: z.array(part.optional().catch(undefined)),
    }),
  ),
})

export function usageOf({ tokens, cost }: z.infer<typeof stepFinish>): Usage {
  const { input, output, reasoning, cache } = tokens
  return { input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write, calls: 1, cost }
}

/** The session of the sub-agent that a part called, if any. */
export function subagentOf(part: OpencodePart): string[] {
  const id = part.type === 'tool' && part.tool === 'task' && part.state.metadata.sessionId
  return id && /^\w+$/.test(id) ? [id] : []
}

/** What sub-agents have done since some time. The stream leaves that out, so their sessions are exported. */
export async function exportSubagentParts(
  call: AgentCall,
  { program, env }: { program: string; env: Record<string, string> },
  sessions: Iterable<string>,
  since: number,
): Promise<OpencodePart[]> {
  const [parts, pending] = [[] as OpencodePart[], new Set(sessions)]
  for (const session of pending) {
    let output = ''
    const onOutput = (text: string, stream: string) => {
      if (stream === 'stdout') output += text
    }
    await call.exec([program, 'export', session], { env, onOutput })
    const messages = (jsonAs(output, exported)?.messages ?? []).filter(({ info }) => info.time.created >= since)
    const found = messages.flatMap((message) => message.parts).filter((part) => part !== undefined)
    for (const id of found.flatMap(subagentOf)) pending.add(id)
    parts.push(...found)
  }
  return parts
}
