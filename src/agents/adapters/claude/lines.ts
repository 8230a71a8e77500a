import { z } from 'zod'

// A field of an unexpected shape must not cost the rest of its line.
const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined)
const [text, amount, flag] = [maybe(z.string()), maybe(z.number()), maybe(z.boolean())]

const tokens = z.object({
  input_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  output_tokens: amount,
})

const models = z.record(
  z.string(),
  z.object({
    inputTokens: amount,
    cacheReadInputTokens: amount,
    cacheCreationInputTokens: amount,
    outputTokens: amount,
    costUSD: amount,
    costBasis: text,
  }),
)

const toolInput = z.object({ command: text, file_path: text, notebook_path: text, run_in_background: flag })

const block = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: maybe(toolInput),
  tool_use_id: text,
  is_error: flag,
  content: text,
})

const message = z.object({ id: text, model: text, usage: maybe(tokens), content: maybe(z.array(block)) })

/** A line of `claude --output-format stream-json`, as far as tieoff reads it. */
export const claudeLine = z.object({
  type: z.string(),
  subtype: text,
  session_id: text,
  parent_tool_use_id: text,
  message: maybe(message),
  event: maybe(z.object({ type: z.string(), message: maybe(message), usage: maybe(tokens) })),
  tool_use_result: maybe(z.object({ backgroundTaskId: text, returnCodeInterpretation: text, interrupted: flag })),
  tool_use_id: text,
  task_id: text,
  error: text,
  error_status: amount,
  rate_limit_info: maybe(z.object({ status: text, resetsAt: amount })),
  is_error: flag,
  result: text,
  errors: maybe(z.array(z.string())),
  terminal_reason: text,
  api_error_status: amount,
  permission_denials: maybe(z.array(z.object({ tool_use_id: z.string() }))),
  modelUsage: maybe(models),
  model_usage_since_last_result: maybe(models),
})

export type ClaudeLine = z.infer<typeof claudeLine>
export type ClaudeBlock = z.infer<typeof block>
export type ClaudeTokens = z.infer<typeof tokens>
export type ClaudeModels = z.infer<typeof models>
