import { type BenchmarkChain, rewardOf } from '../../store/index.js'
import { checkedSteps } from './checked.js'
import { effortColumns } from './effort.js'
import type { AttemptHistory, StepHistory } from './history.js'
import { blankRow, type CheckColumns, isGraded, type StepIdentity, type StepRow } from './row.js'

export type AttemptIdentity = Omit<StepIdentity, 'step' | 'position'>

/** `inherited` is the number of events that the attempt has from the one that it forked from. */
export function attemptRows(identity: AttemptIdentity, history: AttemptHistory, inherited: number): StepRow[] {
  const { limits, policy } = history.launch
  const checks = checkedSteps(history)
  const lastBegun = history.steps.findLastIndex(({ roundEvents }) => roundEvents.length > 0)
  return history.steps.map((step, index) => {
    const checked = checks.get(step.id)
    const status = stepStatus(history, step, checked, index < lastBegun)
    const { calls, timeoutMs = limits.timeoutMs } = step
    const row = Object.assign(blankRow(), identity, effortColumns(step.roundEvents, calls, { ...limits, timeoutMs }), {
      step: step.id,
      position: index + 1,
      status,
      finished: history.isFinished,
      kept: step.isKept && status !== 'error',
      startsFrom: policy.startFrom,
      shared: calls.some(({ sequence }) => sequence < inherited),
    })
    const rewards = step.gradings.at(-1)?.verdict.rewards
    return isGraded(row) ? Object.assign(row, checked, { reward: rewards ? rewardOf(rewards) : null }) : row
  })
}

function stepStatus(
  history: AttemptHistory,
  step: StepHistory,
  checked: CheckColumns | undefined,
  isPassedOver: boolean,
): StepRow['status'] {
  const { isFinished, halted, voided } = history
  if (voided || (isFinished && halted?.step === step.id)) return 'error'
  if (!isFinished && !isPassedOver && !step.isKept) return 'pending'
  if (checked && (!checked.ownPassed || checked.newFailures)) return 'failed'
  return checked && step.isKept ? 'passed' : 'blocked'
}

/** Adds how a task's attempt is scored to its rows. */
export function withTaskColumns(rows: StepRow[], task: BenchmarkChain['task']): StepRow[] {
  if (!task) return rows
  const { strategy, hostTools, cumulative = false } = task
  for (const row of rows) {
    const rewardWeight = strategy === 'mean' || row === rows.at(-1) ? 1 : 0
    Object.assign(row, { rewardWeight, cumulative, hostTools })
  }
  return rows
}

/** The rows of an attempt that has no journal: it has yet to begin, or could not. */
export function unbegunRows(
  identity: AttemptIdentity,
  steps: string[],
  startsFrom: StepRow['startsFrom'],
  hasFailed: boolean,
): StepRow[] {
  return steps.map((step, index) => {
    const status: StepRow['status'] = !hasFailed ? 'pending' : index === 0 ? 'error' : 'blocked'
    return Object.assign(blankRow(), identity, { step, position: index + 1, status, finished: hasFailed, startsFrom })
  })
}
