import type { PreStepResults, StartResults, Verdict } from '../store/index.js'
import type { GradeRequest, GradingContext } from './context.js'
import { grade, type SubmittedWork } from './grade.js'
import { precheck, repeatPrecheck } from './preflight/precheck.js'
import { type Preflight, preflight } from './preflight/preflight.js'

/** The questions that an attempt puts to its grader. A benchmark answers repeated ones from memory. */
export interface Grader {
  testStartTree(): Promise<StartResults>
  /** Runs a step's checks before the agent works. */
  precheck(request: GradeRequest): Promise<PreStepResults>
  /** Tries the checks that failed in a precheck a few times more, until `stop`. A benchmark does without. */
  repeatPrecheck?(request: GradeRequest, precheck: PreStepResults, stop: AbortSignal): Promise<PreStepResults>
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
    precheck: (request) => precheck(context, request),
    repeatPrecheck: (request, prechecked, stop) => repeatPrecheck(context, request, prechecked, stop),
    grade: async (request, work) => ({ verdict: await grade(context, request, work) }),
  }
}
