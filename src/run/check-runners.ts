// What the engine and grading need of the tools above them. Each tool is loaded only when a plan asks for it.
import type { Adviser, StepExaminer } from '../engine/index.js'
import type { CheckRunners } from '../grading/index.js'
import type { Settings } from '../plan/index.js'
import type { SandboxChoice } from '../sandbox/index.js'

export const checkRunners: CheckRunners = {
  baseline: async () => (await import('../baseline/index.js')).baselineRunner,
  qa: async () => (await import('../qa/index.js')).qaRunner,
}

export const adviser: Adviser = async (...args) => (await import('../audit/index.js')).auditStep(...args)

/** The plan's examiner, if it names one. Throws if that is unknown or not installed. */
export async function loadExaminer(
  { examiner }: Settings,
  choice: SandboxChoice,
): Promise<(StepExaminer & Disposable) | undefined> {
  return examiner && (await import('../examiner/index.js')).createStepExaminer(examiner, choice)
}
