import { SetupFailed } from '../../environment/index.js'
import { RunnerMissing } from '../../test-environment/index.js'
import type { GradeRequest } from '../context.js'

/** The failures of a tree on which no check can run. */
export const unrunnableTests = { setup: 'setup', runner: 'the test runner' }

/** Whether an error can be the fault of a tree, and not of the machine or a registry. */
export function mayBlameTree(error: unknown): error is SetupFailed | RunnerMissing {
  return (error instanceof SetupFailed && !error.failure.isOutage) || error instanceof RunnerMissing
}

/** A policy that carries on may keep such a tree. That is the agent's doing, and no error in the steps that follow. */
export function startsUnrunnable({ base, kept }: Pick<GradeRequest, 'base' | 'kept'>): boolean {
  const last = kept.at(-1)
  return last?.tree === base && last.verdict.failures.some(({ test }) => Object.values(unrunnableTests).includes(test))
}
