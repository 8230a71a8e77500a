import { z } from 'zod'
import { jsonLines } from '../../agents/index.js'
import { addUsage, costOf, type EventOf, type Prices, type RecordedEvent, type Usage } from '../../store/index.js'
import { plainText } from '../../support/index.js'
import { acp, codex, gemini, openCode } from './streamed-messages.js'
import { type ModelTurn, TurnCollector } from './turns.js'
import { claude, openHands, pi } from './whole-messages.js'

/** One attempt, or one run. */
export interface TrajectorySource {
  id: string
  events: readonly RecordedEvent[]
  /** All that the agent printed in a round, if that is still there. */
  readTranscript(step: string, round: number): string | undefined
  model?: string
  /** What a benchmark says of the attempt. */
  about?: object
}

const eventsOfType = <Type extends RecordedEvent['type']>(events: readonly RecordedEvent[], type: Type) =>
  events.filter((event): event is EventOf<Type> => event.type === type)

/** The steps at which the agent was called. */
export function calledSteps({ events }: TrajectorySource): string[] {
  return [...new Set(eventsOfType(events, 'round-started').map(({ step }) => step))]
}

/** All the rounds of one step, in Harbor's Agent Trajectory Interchange Format. */
export function buildTrajectory(source: TrajectorySource, step: string) {
  const events = source.events.filter((event) => 'step' in event && event.step === step)
  const starts = eventsOfType(events, 'round-started')
  const launch = eventsOfType(source.events.slice(0, starts[0]?.sequence), 'launched').at(-1)
  const prices = launch?.limits.prices
  const usageOf = (round?: number) =>
    eventsOfType(events, 'used')
      .filter((used) => used.round === (round ?? used.round))
      .reduce<Usage>((sum, { usage }) => addUsage(sum, usage), {})

  const steps = [...new Set(starts.map(({ round }) => round))].flatMap((round) => {
    // A round that was cut short starts again, and adds to the same transcript.
    const tries = starts.filter((start) => start.round === round)
    const ended = eventsOfType(events, 'round-ended').findLast((end) => end.round === round)
    const { prompt = '', at, resumed } = tries[0] ?? {}
    const extra = {
      round,
      resumed,
      starts: tries.length,
      ending: ended?.ending,
      question: ended?.question,
      assumptions: ended?.assumptions,
    }
    const answers = buildAgentSteps(source.readTranscript(step, round), ended?.claim, usageOf(round), prices)
    return [{ source: 'user', timestamp: at, message: prompt, extra }, ...answers]
  })
  const total = metricsOf(usageOf(), prices)
  return {
    schema_version: 'ATIF-v1.7',
    session_id: source.id,
    trajectory_id: `${source.id}/${step}`,
    agent: {
      name: launch?.agent ?? 'unknown',
      version: launch?.agentVersion ?? 'unknown',
      model_name: source.model ?? steps.flatMap((each) => ('model_name' in each && each.model_name) || [])[0],
    },
    steps: steps.map((each, index) => ({ step_id: index + 1, ...each })),
    final_metrics: {
      total_prompt_tokens: total?.prompt_tokens,
      total_completion_tokens: total?.completion_tokens,
      total_cached_tokens: total?.cached_tokens,
      total_cost_usd: total?.cost_usd,
      total_steps: steps.length,
      extra: total?.extra,
    },
    extra: {
      ...source.about,
      step,
      ...lastFailures(source, events),
      voided: eventsOfType(source.events, 'voided')[0]?.message,
    },
  }
}

/** What the step's last grading found. Nobody approves edits to tests in a benchmark, so there what fails without them has failed. */
function lastFailures({ about }: TrajectorySource, events: RecordedEvent[]) {
  const hasAsked = eventsOfType(events, 'round-ended').at(-1)?.question !== undefined
  const verdict = hasAsked ? undefined : eventsOfType(events, 'graded').at(-1)?.verdict
  const withoutEdits = verdict?.needsApproval?.failures
  if (about) return { failures: withoutEdits ?? verdict?.failures }
  return { failures: verdict?.failures, failures_without_edits: withoutEdits }
}

function buildAgentSteps(transcript: string | undefined, claim: string | undefined, usage: Usage, prices?: Prices) {
  const read = parseTurns(transcript ?? '')
  const printed = plainText(transcript ?? '').trim()
  if (read.length === 0 && claim === undefined && !printed) return []
  const turns: ModelTurn[] = read.length > 0 ? read : [{ text: claim ?? '', reasoning: '', calls: [] }]
  const isCountedByTurn = turns.some((turn) => turn.usage)
  return turns.map(({ text, reasoning, calls, model, usage: own, within }, index) => {
    const whole = !isCountedByTurn && index === turns.length - 1 ? metricsOf(usage, prices) : undefined
    const results: object[] = calls.flatMap(({ id, result }) => {
      if (!result) return []
      const extra = { is_error: result.isError, exit_code: result.exitCode }
      return { source_call_id: id, content: result.content, extra }
    })
    if (read.length === 0 && printed && printed !== text.trim()) results.push({ content: printed })
    const toolCalls = calls.map(({ id, name, input }) => ({ tool_call_id: id, function_name: name, arguments: input }))
    return {
      source: 'agent',
      model_name: model,
      message: text,
      reasoning_content: reasoning || undefined,
      tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
      observation: results.length > 0 ? { results } : undefined,
      metrics: whole ? { ...whole, extra: { ...whole.extra, covers: 'round' } } : metricsOf(own ?? {}, prices),
      extra: within ? { within_tool_call_id: within } : undefined,
    }
  })
}

/** ATIF counts cached tokens among the prompt's. What the agent did not report stays out. */
function metricsOf(usage: Usage, prices: Prices | undefined) {
  const { input, cacheRead, cacheWrite, output } = usage
  const cost = costOf(usage, prices)
  if ([input, output, cost].every((value) => value === undefined)) return undefined
  return {
    prompt_tokens: input === undefined ? undefined : input + (cacheRead ?? 0) + (cacheWrite ?? 0),
    completion_tokens: output,
    cached_tokens: cacheRead,
    cost_usd: cost,
    extra: cacheWrite === undefined ? undefined : { cache_write_tokens: cacheWrite },
  }
}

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
