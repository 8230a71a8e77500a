import { existsSync, readFileSync } from 'node:fs'
import { z } from 'zod'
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
type Entry = z.infer<typeof entry>
export type TestEntry = Extract<Entry, { type: 'test' }>

export interface FileRunLog {
  /** Its place among the rounds' latest beginnings. */
  begun: number
  tests: TestEntry[]
  outside?: Extract<Entry, { type: 'end' }>
  ending?: MutantResult
}

export function readLog(path: string): Map<number, FileRunLog> {
  const rounds = new Map<number, FileRunLog>()
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []
  for (const [index, read] of lines.flatMap(parse).entries()) {
    const own = rounds.get(read.round) ?? { begun: index, tests: [] }
    rounds.set(read.round, own)
    if (read.type === 'begin') own.begun = index
    else if (read.type === 'test') own.tests.push(read)
    else if (read.type === 'end') own.outside = read
    else own.ending = { outcome: /tieoff: endless/.test(read.message) ? 'time-out' : 'crash', message: read.message }
  }
  return rounds
}

function parse(line: string): Entry[] {
  try {
    return [entry.parse(JSON.parse(line))]
  } catch {
    return []
  }
}

/** Corrects a runner's account of a test by what the helpers saw. */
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
