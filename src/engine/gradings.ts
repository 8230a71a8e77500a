import type { Assignment, Grader } from '../grading/assignment.js'
import { grade, type Work } from '../grading/grade.js'
import { preflight } from '../grading/preflight.js'
import { probe } from '../grading/probe.js'
import { repeatProbe } from '../grading/proof.js'
import type { Probe, Survey, Verdict } from '../store/verdict.js'
import type { Progress } from './progress.js'
import type { Project } from './project.js'

/** The questions that an attempt puts to its grader. A benchmark answers repeated ones from memory. */
export interface Gradings {
  survey(): Promise<Survey>
  probe(assignment: Assignment): Promise<Probe>
  /** Tries the checks that failed in a probe a few times more, until `stop`. A benchmark does without. */
  repeatProbe?(assignment: Assignment, probe: Probe, stop: AbortSignal): Promise<Probe>
  grade(assignment: Assignment, work: Work): Promise<{ verdict: Verdict; cached?: true }>
}

/** Runs the checks every time, and tries every step's on the start tree first, so that a mistake in a plan shows early. */
export function gradingsBy(grader: Grader, project: Project, tell: (progress: Progress) => void): Gradings {
  return {
    async survey() {
      const found = await preflight(grader)
      tell({ type: 'preflight', project, preflight: found })
      return found.survey
    },
    probe: (assignment) => probe(grader, assignment),
    repeatProbe: (assignment, probed, stop) => repeatProbe(grader, assignment, probed, stop),
    grade: async (assignment, work) => ({ verdict: await grade(grader, assignment, work) }),
  }
}
