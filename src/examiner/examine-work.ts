import type { StepExaminer } from '../engine/index.js'
import type { ExaminerSetting } from '../plan/index.js'
import type { SandboxChoice } from '../sandbox/index.js'

/** The examiner that a plan names, which writes probes for the interface that a step has really built. */
export function createStepExaminer(setting: ExaminerSetting, choice: SandboxChoice): StepExaminer {
  throw new Error(`TODO(examiner) ${[setting, choice]}`)
}
