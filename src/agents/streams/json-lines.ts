import type { z } from 'zod'
import type { Command, Exit } from '../../sandbox/index.js'
import type { AgentCall } from '../agent.js'

const longestLine = 32_000_000

/** Reads JSON lines from chunks that are split anywhere. A line that is too long or does not fit the schema is skipped. */
export function jsonLines<T>(schema: z.ZodType<T>, onLine: (line: T) => void) {
  // Undefined while the rest of an overlong line goes by.
  let pending: string | undefined = ''
  const end = () => {
    const line = schema.safeParse(parseObject(pending ?? ''))
    pending = ''
    if (line.success) onLine(line.data)
  }
  const write = (chunk: string) => {
    for (const [index, piece] of chunk.split('\n').entries()) {
      if (index > 0) end()
      pending = pending === undefined || pending.length + piece.length > longestLine ? undefined : pending + piece
    }
  }
  return { write, end }
}

function parseObject(line: string): unknown {
  try {
    return line.trimStart().startsWith('{') ? JSON.parse(line) : undefined
  } catch {
    return undefined
  }
}

/** Runs a CLI, and hands over each JSON line of its standard output as it comes. */
export async function streamJson<T>(
  call: AgentCall,
  { argv, ...options }: Pick<Command, 'argv'> & Partial<Pick<Command, 'env' | 'input'>>,
  schema: z.ZodType<T>,
  onLine: (line: T) => void,
): Promise<Exit> {
  const lines = jsonLines(schema, onLine)
  const onOutput: Command['onOutput'] = (text, stream) => {
    if (stream === 'stdout') lines.write(text)
  }
  const exit = await call.exec(argv, { ...options, onOutput })
  lines.end()
  return exit
}
