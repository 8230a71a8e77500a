import { z } from 'zod'
import { jsonAs, readOrEmpty } from '../../support/index.js'
import { type MutantResult, outcomes } from './file-run.js'

const ids = z.array(z.number())
const round = z.number()

/** What the helpers in assets/audit write, one to a line. */
const entry = z.discriminatedUnion('type', [
  z.object({ type: z.literal('begin'), round }),
  z.object({ type: z.literal('unloadable'), round, message: z.string() }),
  z.object({ type: z.literal('end'), round, reach: ids, assertions: ids, turns: z.number() }),
  z.object({
    type: z.literal('test'),
    round,
    name: z.string(),
    outcome: z.enum(outcomes).optional(),
    message: z.string().optional(),
    definition: z.number().nullish(),
    reach: ids.optional(),
    assertions: ids.optional(),
    ms: z.number(),
    turns: z.number(),
    looped: z.boolean(),
    starved: z.boolean(),
    refused: z.boolean().optional(),
    hung: z.boolean().optional(),
  }),
])
export type LogEntry = z.infer<typeof entry>
export type TestEntry = Extract<LogEntry, { type: 'test' }>

export interface FileRunLog {
  /** The position in the log at which it last began. */
  begun: number
  tests: TestEntry[]
  outside?: Extract<LogEntry, { type: 'end' }>
  ending?: MutantResult
}

export function readLog(path: string): Map<number, FileRunLog> {
  const logs = new Map<number, FileRunLog>()
  const lines = readOrEmpty(path).toString().split('\n')
  for (const [index, read] of lines.flatMap((line) => jsonAs(line, entry) ?? []).entries()) {
    const own = logs.get(read.round) ?? { begun: index, tests: [] }
    logs.set(read.round, own)
    if (read.type === 'begin') own.begun = index
    else if (read.type === 'test') own.tests.push(read)
    else if (read.type === 'end') own.outside = read
    else own.ending = { outcome: /tieoff: endless/.test(read.message) ? 'time-out' : 'crash', message: read.message }
  }
  return logs
}

/** Corrects a runner's report of a test by what the helpers saw. */
export function withObservations(result: MutantResult, seen: TestEntry | undefined) {
  if (!seen) return result
  const { reach, assertions, turns, ms, looped, starved, refused, hung } = seen
  const facts = { reach, assertions, turns, ms, definition: seen.definition ?? undefined }
  const failed = result.outcome !== 'passed' && result.outcome !== 'skipped'
  if (looped && failed) return { ...facts, outcome: 'time-out' as const, message: 'It never ended.' }
  if (hung || result.outcome === 'time-out')
    return { ...facts, ...result, outcome: starved ? ('unclear' as const) : ('time-out' as const) }
  return { ...facts, ...result, ...(refused && result.outcome === 'crash' && { outcome: 'assertion' as const }) }
}
