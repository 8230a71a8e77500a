import type { PreStepResults, StartResults, Verdict } from '../store/index.js'
import type { GradeRequest, GradingContext } from './context.js'
import { grade, type SubmittedWork } from './grade.js'
import { type Preflight, preflight } from './preflight/preflight.js'
import { probe, repeatProbe } from './preflight/probe.js'

/** The questions that an attempt puts to its grader. A benchmark answers repeated ones from memory. */
export interface Grader {
  testStartTree(): Promise<StartResults>
  /** Runs a step's checks before the agent works. */
  probe(request: GradeRequest): Promise<PreStepResults>
  /** Tries the checks that failed in a probe a few times more, until `stop`. A benchmark does without. */
  repeatProbe?(request: GradeRequest, probe: PreStepResults, stop: AbortSignal): Promise<PreStepResults>
  grade(request: GradeRequest, work: SubmittedWork): Promise<{ verdict: Verdict; cached?: true }>
}

/** Runs the checks every time, and tries every step's on the start tree first, so that a mistake in a plan shows early. */
export function createGrader(context: GradingContext, onPreflight: (found: Preflight) => void): Grader {
  return {
    async testStartTree() {
      const found = await preflight(context)
      onPreflight(found)
      return found.startResults
    },
    probe: (request) => probe(context, request),
    repeatProbe: (request, probed, stop) => repeatProbe(context, request, probed, stop),
    grade: async (request, work) => ({ verdict: await grade(context, request, work) }),
  }
}
