import type { Check } from '../chain/chain.js'
import type { Site } from '../runners/runner.js'
import type { Grader } from './assignment.js'
import type { Layout } from './layout.js'
import type { Stage } from './stage.js'

export interface CheckOutcome {
  /** Expected against actual. Absent when the check passed. */
  failure?: string
  /** Scores from 0 to 1. A check that gives them passes only with all at 1. */
  rewards?: Record<string, number>
}

/** Runs one kind of check. */
export interface Judge<Kind extends Check = Check> {
  /** The name that a failure goes by. It reaches the agent. */
  name(check: Kind): string
  run(check: Kind, site: Site, stage: Stage, grader: Grader): Promise<CheckOutcome>
  /** What the agent has changed of the things that decide the check. With any, a pass shows nothing. */
  changed?(check: Kind, layout: Layout, grader: Grader): Promise<string[]>
}
