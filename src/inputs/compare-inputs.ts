import type { Comparison } from '../store/index.js'
import type { PreparedTree } from '../test-environment/index.js'

export type InputComparison = Omit<Comparison, 'owner' | 'expects' | 'questionId'>

/** A tree that is prepared only if an input has yet to run on it. Results are remembered under `key`. */
export interface TreeToCompare {
  key: string
  prepare(): Promise<PreparedTree>
}

/** Runs inputs on two trees, and says for each, in order, whether the outcomes differ by more than noise. */
export async function compareInputs(
  commands: string[],
  before: TreeToCompare,
  after: TreeToCompare,
): Promise<InputComparison[]> {
  throw new Error(`TODO(inputs) ${[commands, before, after]}`)
}
