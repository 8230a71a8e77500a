import { z } from 'zod'
import { jsonLines } from '../../agents/index.js'
import { acp, codex, gemini, openCode } from './streamed-messages.js'
import { type ModelTurn, TurnCollector } from './turns.js'
import { claude, openHands, pi } from './whole-messages.js'

const readers = [claude, codex, gemini, openCode, pi, openHands, acp]

/**
 * The turns in what an agent printed: none, unless it is a stream that tieoff knows. The stream goes by its shape, since
 * a command may start any agent.
 */
export function parseTurns(transcript: string): ModelTurn[] {
  const lines: unknown[] = []
  const stream = jsonLines(z.looseObject({}), (line) => lines.push(line))
  stream.write(transcript)
  stream.end()
  const readings = readers.map((read) => {
    const turns = new TurnCollector()
    read(lines, turns)
    return turns.all.filter(({ text, reasoning, calls, usage }) => text || reasoning || calls.length > 0 || usage)
  })
  return readings.reduce((best, each) => (each.length > best.length ? each : best))
}
