import type { ProgressOptions } from '../engine/index.js'
import type { Plan } from '../plan/index.js'
import type { GivenFlags } from '../project/index.js'
import type { Usage } from '../store/index.js'

export type AskFlags = Pick<
  GivenFlags,
  'noSandbox' | 'agent' | 'agentCmd' | 'model' | 'agentArgs' | 'timeoutMs' | 'budget'
> & { jobs?: number }

export interface PlanExamination {
  /** The steps for which the examiner was called this time. */
  examined: string[]
  /** Questions and probes that were of no use. `reason` completes "discarded, because …". */
  discarded: { step: string; command: string; reason: string }[]
  /** The steps that still have no examination, each with a sentence that says why and what to do. */
  unexamined: { step: string; message: string }[]
  usage: Usage
}

/** Has the examiner write questions and probes for each step whose request is new or has changed, and stores them. */
export async function examinePlan(
  root: string,
  plan: Plan,
  flags: AskFlags,
  progress: ProgressOptions,
): Promise<PlanExamination> {
  throw new Error(`TODO(examiner) ${[root, plan, flags, progress]}`)
}
