import { z } from 'zod'
import type { Usage } from '../../store/index.js'

export interface ToolCall {
  id: string
  name: string
  input: Record<string, unknown>
  result?: { content: string; isError?: boolean; exitCode?: number }
}

/** One answer of the model, and what came of the tools that it called. */
export interface ModelTurn {
  text: string
  reasoning: string
  calls: ToolCall[]
  model?: string
  usage?: Usage
  /** The call that started the sub-agent whose turn this is. */
  within?: string
}

/** Gathers turns from a stream that gives them piece by piece. */
export class TurnCollector {
  readonly all: ModelTurn[] = []
  readonly #named = new Map<string, ModelTurn>()
  readonly #calls = new Map<string, ToolCall>()

  begin(): ModelTurn {
    const turn: ModelTurn = { text: '', reasoning: '', calls: [] }
    this.all.push(turn)
    return turn
  }

  /** The turn with this id, for a stream that names its turns. */
  named(id: string | undefined): ModelTurn {
    if (id === undefined) return this.open()
    const turn = this.#named.get(id) ?? this.begin()
    this.#named.set(id, turn)
    return turn
  }

  /** The turn under way. Once a tool has answered, whatever the model says is a new turn. */
  open(): ModelTurn {
    const last = this.all.at(-1)
    return last && !last.calls.some(({ result }) => result) ? last : this.begin()
  }

  last(): ModelTurn {
    return this.all.at(-1) ?? this.begin()
  }

  call(turn: ModelTurn, call: ToolCall): void {
    turn.calls.push(call)
    this.#calls.set(call.id, call)
  }

  /** A call that has no result yet. Some agents count from one again when they are restarted. */
  pending(id: string): ToolCall | undefined {
    const call = this.#calls.get(id)
    return call?.result ? undefined : call
  }

  answer(id: string, result: ToolCall['result']): void {
    const call = this.pending(id)
    if (call) call.result = result
  }
}

/** Adds a whole message or thought, apart from any before it. */
export function append(turn: ModelTurn, field: 'text' | 'reasoning', more: string | undefined): void {
  turn[field] = [turn[field], more].filter(Boolean).join('\n\n')
}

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
