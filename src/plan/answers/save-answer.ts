import type { Answer } from './answer.js'

/**
 * Writes an answer into the plan, in place of the step's earlier one for the same command. No other byte changes. If the
 * plan would not read back with just that answer added, it is left as it was.
 */
export async function saveAnswer(root: string, planPath: string, step: string, answer: Answer): Promise<void> {
  throw new Error(`TODO(plan) ${[root, planPath, step, answer]}`)
}
