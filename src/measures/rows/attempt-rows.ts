import { checkedSteps } from './checked.js'
import { callsOf, effortOf } from './effort.js'
import type { History, StepHistory } from './history.js'
import { type Annotated, type Checked, type Place, type Row, unchecked } from './row.js'

export type AttemptPlace = Omit<Place, 'step' | 'position'>

const unannotated: Annotated = { labelledDone: null, referenceBlocks: null, recalledBlocks: null }

/** `inherited` is the number of events that the attempt has from the one that it forked from. */
export function rowsOf(place: AttemptPlace, history: History, inherited: number): Row[] {
  const { limits, policy } = history.launch
  const checks = checkedSteps(history)
  const lastBegun = history.steps.findLastIndex(({ calling }) => calling.length > 0)
  return history.steps.map((step, index) => {
    const checked = checks.get(step.id)
    const status = statusOf(history, step, checked, index < lastBegun)
    const calls = callsOf(step.calling, limits.prices)
    return {
      ...place,
      step: step.id,
      position: index + 1,
      status,
      finished: history.isFinished,
      kept: step.isKept && status !== 'error',
      startsFrom: policy.startFrom,
      shared: calls.some(({ sequence }) => sequence < inherited),
      ...(checked && (status === 'passed' || status === 'failed') ? checked : unchecked),
      ...effortOf(step.calling, calls, limits),
      ...unannotated,
    }
  })
}

function statusOf(history: History, step: StepHistory, checked: Checked | undefined, isLeft: boolean): Row['status'] {
  const { isFinished, halted, voided } = history
  if (voided || (isFinished && halted?.step === step.id)) return 'error'
  if (!isFinished && !isLeft && !step.isKept) return 'pending'
  if (checked && (!checked.ownPassed || checked.regressed)) return 'failed'
  return checked && step.isKept ? 'passed' : 'blocked'
}

/** The rows of an attempt that has no journal: it has yet to begin, or could not. */
export function unbegunRows(place: AttemptPlace, steps: string[], hasFailed: boolean): Row[] {
  return steps.map((step, index) => ({
    ...place,
    step,
    position: index + 1,
    status: !hasFailed ? 'pending' : index === 0 ? 'error' : 'blocked',
    finished: hasFailed,
    kept: false,
    startsFrom: place.arm === 'reference' ? 'reference' : 'own',
    shared: false,
    ...unchecked,
    ...effortOf([], [], undefined),
    ...unannotated,
  }))
}
