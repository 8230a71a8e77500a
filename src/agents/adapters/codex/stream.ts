import { z } from 'zod'
import { parseShell } from '../../../support/index.js'
import type { AgentCall, Usage } from '../../agent.js'
import type { RoundRecorder } from '../../streams/round-recorder.js'
import { createUsageEmitter, subtractUsage, sumUsage } from '../../streams/usage.js'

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
export function createLineReader({ emit }: AgentCall, round: RoundRecorder, total: Usage) {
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

  function read({ type, item, usage, message = '', error }: z.infer<typeof codexLine>): void {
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

  return { read, total: () => total }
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
  const [only, ...others] = parseShell(command, (name) => `$${name}`)
  const [, flag = '', script, ...rest] = only?.words ?? []
  const isWrapped = /^-l?c$/.test(flag) && rest.length === 0 && others.length === 0
  return isWrapped && script !== undefined ? script : command
}
