import { type CodeDiff, diffStep, openJournal, readRun } from '../../run/index.js'
import type { StepBehaviour } from './behaviour/step-behaviour.js'
import { createReportMask, summarizeMasked } from './mask.js'
import type { StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'

/** What `tieoff diff --json` prints: a step's change to the code, and to what the code does. */
export type StepDiff = CodeDiff & Pick<StepBehaviour, 'changes' | 'probes' | 'examinerQuestions'>

export async function readStepDiff(
  folder: string,
  typed: string,
): Promise<{ diff: StepDiff; summary: Summary; step: StepSummary }> {
  const run = readRun(folder)
  const code = await diffStep(run, typed, createReportMask(folder, openJournal(folder).events))
  const summary = summarizeMasked(run)
  const step = summary.steps[run.state.launch.outline.steps.findIndex(({ id }) => id === code.step)] as StepSummary
  const { changes, probes, examinerQuestions } = step
  return { diff: { ...code, changes, probes, examinerQuestions }, summary, step }
}
