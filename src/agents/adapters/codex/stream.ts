import { parse } from 'shell-quote'
import { z } from 'zod'
import type { AgentCall, Usage } from '../../agent.js'
import { trackEdits } from '../../streams/edits.js'
import type { RoundState } from '../../streams/failures.js'
import { beyond, sumOf, tally } from '../../streams/usage.js'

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
export const codexLine = z.object({
  type: z.string(),
  thread_id: z.string().optional(),
  message: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
  item: item.optional(),
  usage: tokens.optional().catch(undefined),
})

/** Turns Codex's lines into events, and gathers how the round went. `total` is what the thread had used before. */
export function codexStream(call: AgentCall, total: Usage) {
  const { emit } = call
  const seen: RoundState = { claim: '', answered: false }
  const edits = trackEdits(call)
  const reach = tally(emit)
  let calls: Usage = {}

  function readItem({ type, status, text, command, exit_code, changes }: z.infer<typeof item>, isOver: boolean): void {
    // An item of this type is only a warning.
    if (type === 'error') return
    Object.assign(seen, { answered: true, retried: undefined })
    if (type === 'agent_message' && isOver && text) {
      seen.claim = text
      emit({ type: 'text', text })
    }
    if (type === 'command_execution' && command) {
      const code = isOver && typeof exit_code === 'number' && { exitCode: exit_code }
      emit({ type: 'command', command: withoutShell(command), state: isOver ? 'ended' : 'started', ...code })
    }
    if (isOver) for (const { path } of changes) edits[status === 'completed' ? 'made' : 'refused'](path)
  }

  function read({ type, item, usage, message = '', error }: z.infer<typeof codexLine>): void {
    if (item && type !== 'item.updated') readItem(item, type === 'item.completed')
    if (type === 'error') seen.retried = { message }
    if (type === 'tieoff.call' && usage) {
      seen.answered = true
      calls = sumOf([calls, { ...usageOf(usage), calls: 1 }])
      reach(calls)
    }
    if (type === 'turn.completed') {
      Object.assign(seen, { answered: true, finished: true })
      // Older versions record no calls. Their total runs on across resumes.
      if (usage && !calls.calls) reach(beyond(usageOf(usage), total))
      if (usage) total = usageOf(usage)
    }
    if (type === 'turn.failed') seen.failure = error ?? seen.retried ?? { message: 'the turn failed' }
    if (type === 'turn.completed' || type === 'turn.failed') emit({ type: 'end' })
  }

  return { read, total: () => total, seen: (): RoundState => ({ ...seen, denied: edits.denied() }) }
}

function usageOf(usage: z.infer<typeof tokens>): Usage {
  const { cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite, output_tokens: output } = usage
  return {
    input: Math.max(0, usage.input_tokens - (cacheRead ?? 0) - (cacheWrite ?? 0)),
    cacheRead,
    cacheWrite,
    output,
  }
}

/** `npm test`, from `/bin/bash -lc 'npm test'`. */
function withoutShell(command: string): string {
  try {
    const [, flag, script, ...rest] = parse(command, (name) => `$${name}`)
    return (flag === '-lc' || flag === '-c') && typeof script === 'string' && rest.length === 0 ? script : command
  } catch {
    return command
  }
}
