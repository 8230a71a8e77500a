import type { z } from 'zod'
import type { Command } from '../../sandbox/index.js'
import { jsonAs } from '../../support/index.js'

const longestLine = 32_000_000

/** Reads JSON lines from chunks that are split anywhere. A line that is too long or does not fit the schema is skipped. */
export function jsonLines<T>(schema: z.ZodType<T>, onLine: (line: T) => void) {
  // Undefined while the rest of an overlong line goes by.
  let pending: string | undefined = ''
  const end = () => {
    const line = pending?.trimStart().startsWith('{') ? jsonAs(pending, schema) : undefined
    pending = ''
    if (line !== undefined) onLine(line)
  }
  const write = (chunk: string) => {
    for (const [index, piece] of chunk.split('\n').entries()) {
      if (index > 0) end()
      pending = pending === undefined || pending.length + piece.length > longestLine ? undefined : pending + piece
    }
  }
  const onOutput: Command['onOutput'] = (text, stream) => {
    if (stream === 'stdout') write(text)
  }
  return { write, end, onOutput }
}
