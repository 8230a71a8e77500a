import {
  type AttemptResult,
  analyse,
  type BenchResults,
  measuredFailures,
  readStudy,
  type StepHistory,
  summariseAttempts,
} from '../../measures/index.js'
import type { Failure, SecretMask } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import { createReportMask } from '../model/mask.js'
import { claimGist } from '../model/wording.js'
import { agentShortener } from './ranking.js'

/** What a page tells of one step of one attempt, besides its row. */
export interface StepNote {
  request: string
  claim: string
  /** How many failures its last grading blamed on it, the names of the first few, and the first's message. */
  failures: number
  tests: string[]
  message: string
}

export interface BenchReport {
  folder: string
  results: BenchResults
  attempts: AttemptResult[]
  /** By the attempt's id. One that has not begun has none. */
  notes: Map<string, { steps: StepNote[]; error?: string }>
}

const longest = 400

/** Reads a benchmark in one pass over its journals. */
export function readBench(folder: string): BenchReport {
  const notes: BenchReport['notes'] = new Map()
  const mask = createReportMask(folder, [])
  const study = readStudy(folder, ([first], history) => {
    const { steps, halted, voided } = history
    const failures = measuredFailures(history)
    const error = (voided ?? halted)?.message
    if (first) notes.set(first.attemptId, { steps: steps.map((step) => toStepNote(step, failures, mask)), error })
  })
  for (const { id, error } of study.benchmark.attempts) if (error && !notes.has(id)) notes.set(id, { steps: [], error })
  const results = analyse(study)
  return { folder, results, attempts: summariseAttempts(study.rows).map(agentShortener(results.groups)), notes }
}

function toStepNote(
  { request, roundEvents, gradings }: StepHistory,
  measured: Map<number, Failure[]>,
  mask: SecretMask,
): StepNote {
  const failures = measured.get(gradings.at(-1)?.sequence ?? -1)?.filter(({ inherited }) => !inherited) ?? []
  return {
    request: clip(oneLine(request.split('\n\n')[0] ?? ''), longest),
    claim: clip(claimGist(roundEvents.findLast((event) => event.type === 'round-ended')), longest),
    failures: failures.length,
    tests: failures.slice(0, 3).map(({ test }) => clip(oneLine(mask(test)), 200)),
    message: clip(failures[0]?.message.trim() ?? '', longest),
  }
}
