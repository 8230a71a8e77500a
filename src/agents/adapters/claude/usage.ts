import type { AgentCall, Usage } from '../../agent.js'
import { createUsageEmitter, subtractUsage, sumUsage } from '../../streams/usage.js'
import type { ClaudeLine, ClaudeModels, ClaudeTokens } from './lines.js'

/**
 * Counts tokens as each message passes, so that a round that is ended has them. A result then adds the cost, and what
 * the stream did not show, such as compaction. `total` is the conversation's, as its last result gave it.
 */
export function createUsageCounter(emit: AgentCall['emit'], total: Usage) {
  const emitNewUsage = createUsageEmitter(emit)
  const messages = new Map<string, Usage>()
  const streaming = new Map<string | undefined, string>()
  const results: Usage[] = []

  function countMessage(id: string | undefined, tokens: ClaudeTokens | undefined): void {
    if (!id || !tokens) return
    // A message comes once for each of its blocks, with counts that may still grow.
    const before = messages.get(id) ?? {}
    messages.set(id, sumUsage([before, subtractUsage(ofTokens(tokens), before)]))
    emitNewUsage(sumUsage(messages.values()))
  }

  function countResult(line: ClaudeLine): void {
    const whole = ofModels(line.modelUsage ?? {})
    const since = line.model_usage_since_last_result
    // Older versions give only totals, which some carry across a resume and some start again.
    const unreported = subtractUsage(sumUsage(messages.values()), sumUsage(results))
    const runsOn = sizeOf(whole) >= sizeOf(total) + sizeOf(unreported)
    results.push(since ? ofModels(since) : subtractUsage(whole, runsOn ? total : {}))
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

function ofTokens(tokens: ClaudeTokens): Usage {
  return {
    input: tokens.input_tokens,
    cacheRead: tokens.cache_read_input_tokens,
    cacheWrite: tokens.cache_creation_input_tokens,
    output: tokens.output_tokens,
    calls: 1,
  }
}

function ofModels(models: ClaudeModels): Usage {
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
