import { type AttemptState, type StepStatus, stateOfStep, stepStatuses } from '../engine/index.js'
import type { AttendedRun } from '../run/index.js'
import { clip } from '../support/index.js'

/** The due round's prompt, with what the agent needs to know around it. */
export function requestText(run: AttendedRun, step: string): string {
  const { steps } = run.state.launch.outline
  const position = `${steps.findIndex(({ id }) => id === step) + 1} of ${steps.length}`
  return `tieoff: work on step ${step} (${position}), and nothing after it. Do not read or edit the plan or its checks.\n\n${run.handOutPrompt()}`
}

export function findStepStatus(state: AttemptState, step: string): StepStatus | undefined {
  return stepStatuses(state).find((each) => each.step.id === step)
}

/** What became of a step after which the run goes on. One that changed nothing is not accepted, and holds nothing back. */
export function passedText(state: AttemptState, step: string): string {
  const status = findStepStatus(state, step)?.status
  return status === 'waiting'
    ? `tieoff: step ${step} waits for a person to confirm it, and the run goes on.`
    : `tieoff: step ${step} is accepted (${status}).`
}

/** Why a run has no round for the agent. */
export function idleText(state: AttemptState): string {
  const trouble = state.voided ?? state.halted
  if (trouble) return `tieoff has halted, and the work since the last accepted step is unverified. ${trouble.message}`
  const stopped = stepStatuses(state).find(({ status }) => status === 'failed' || status === 'waiting')
  if (!stopped) return 'tieoff: every step is accepted.'
  const { id } = stopped.step
  if (stopped.status === 'waiting')
    return `tieoff: step ${id} waits for a person's decision. Do no further work until then.`
  const failures = stateOfStep(state, id).grading?.verdict.failures ?? []
  const names = failures.slice(0, 10).map(({ test }) => `- ${clip(test, 200)}`)
  const lead = `tieoff: step ${id} failed, and has no round left. Stop here, and report that it is not done. Still failing:`
  return [lead, ...names].join('\n')
}
