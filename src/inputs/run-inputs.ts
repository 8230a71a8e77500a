import type { PreparedTree } from '../test-environment/index.js'

/** What one input gave on one tree. */
export interface InputResult {
  command: string
  /** What people read and answers name: the output, and after a failure the error and `(exit N)`. */
  outcome: string
  /** Absent if it did not end by itself. */
  exitCode?: number
  /** All of stderr, for telling a name that is still to be written from an input that could never run. */
  stderr: string
  /** Why `outcome` is no whole, steady result. `message` completes a sentence that begins with "it". */
  trouble?: { kind: 'hangs' | 'too-long' | 'destructive' | 'unsteady'; message: string }
}

/** Runs each input once. None sees what another has written, to the tree or to a service. */
export async function runInputs(tree: PreparedTree, commands: string[]): Promise<InputResult[]> {
  throw new Error(`TODO(inputs) ${[tree, commands]}`)
}

/** Runs each input several times. What varies is masked in its outcome, as in `order <uuid> at <timestamp>`. */
export async function observeInputs(tree: PreparedTree, commands: string[]): Promise<InputResult[]> {
  return runInputs(tree, commands)
}
