import type { ProbeComparison } from '../store/index.js'
import { hashOf } from '../support/index.js'
import { type AttemptState, stateOfStep } from './state.js'

/** What `tieoff pin` calls the result of an input after a step. It changes with the result, so nothing unseen is pinned. */
export function resultIdOf(step: string, { command, after }: Pick<ProbeComparison, 'command' | 'after'>): string {
  return `${step}-${hashOf([command, after]).slice(0, 4)}`
}

/** What the inputs gave before and after a step's latest work. */
export function comparisonsOf(state: AttemptState, step: string): ProbeComparison[] {
  const { work, compared } = stateOfStep(state, step)
  return work && compared?.tree === work.tree && compared.base === work.base ? compared.results : []
}
