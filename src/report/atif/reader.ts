import { z } from 'zod'
import type { TurnCollector } from './turns.js'

/** Reads the JSON lines of one kind of agent. Lines of any other kind add nothing. */
export type StreamReader = (lines: unknown[], turns: TurnCollector) => void

// A field of an unexpected shape must not cost the rest of its line.
export const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined)
export const [text, amount, flag] = [maybe(z.string()), maybe(z.number()), maybe(z.boolean())]
export const input = z.record(z.string(), z.unknown()).catch({})

/** Text, or a list of parts. A part that is not text, such as an image, is named by its type. */
export const content = z
  .union([
    z.string(),
    z
      .array(z.object({ type: text, text }))
      .transform((parts) => parts.map((part) => part.text ?? `[${part.type}]`).join('\n')),
  ])
  .catch('')

export function matching<T>(lines: unknown[], schema: z.ZodType<T>): T[] {
  return lines.flatMap((line) => schema.safeParse(line).data ?? [])
}
