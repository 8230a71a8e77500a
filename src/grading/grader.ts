import type { Progress } from '../engine/index.js'
import type { Project } from '../project/index.js'
import type { PreStepResults, StartResults, Verdict } from '../store/index.js'
import type { GradeRequest, GradingContext } from './context.js'
import { grade, type SubmittedWork } from './grade.js'
import { preflight } from './preflight/preflight.js'
import { probe } from './preflight/probe.js'
import { repeatProbe } from './required/confirm-proof.js'

/** The questions that an attempt puts to its grader. A benchmark answers repeated ones from memory. */
export interface Grader {
  testStartTree(): Promise<StartResults>
  probe(assignment: GradeRequest): Promise<PreStepResults>
  /** Tries the checks that failed in a probe a few times more, until `stop`. A benchmark does without. */
  repeatProbe?(assignment: GradeRequest, probe: PreStepResults, stop: AbortSignal): Promise<PreStepResults>
  grade(assignment: GradeRequest, work: SubmittedWork): Promise<{ verdict: Verdict; cached?: true }>
}

/** Runs the checks every time, and tries every step's on the start tree first, so that a mistake in a plan shows early. */
export function createGrader(grader: GradingContext, project: Project, tell: (progress: Progress) => void): Grader {
  return {
    async testStartTree() {
      const found = await preflight(grader)
      tell({ type: 'preflight', project, preflight: found })
      return found.startResults
    },
    probe: (assignment) => probe(grader, assignment),
    repeatProbe: (assignment, probed, stop) => repeatProbe(grader, assignment, probed, stop),
    grade: async (assignment, work) => ({ verdict: await grade(grader, assignment, work) }),
  }
}
