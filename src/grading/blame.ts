import { SetupFailed } from '../environment/install.js'
import { type Failure, suiteOwner } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { layersBefore, layOut } from './layout.js'
import { probe } from './probe.js'
import { runTests } from './run-tests.js'
import { checkStage } from './stages.js'
import { graderAfter } from './succession.js'
import { mayBlameTree, startsUnrunnable, unrunnable } from './unrunnable.js'

/** What worked on the tree that the step started from, and does not work now, is the snapshot's failure. */
export async function blaming<T>(
  first: Grader,
  assignment: Assignment,
  run: () => Promise<T>,
): Promise<T | { blamed: Failure }> {
  try {
    return await run()
  } catch (error) {
    if (!mayBlameTree(error)) throw error
    const isSetup = error instanceof SetupFailed
    if (!startsUnrunnable(assignment)) await ensureBaseRuns(first, assignment, isSetup)
    const failure = isSetup
      ? { test: unrunnable.setup, message: error.failure.message }
      : { test: unrunnable.runner, message: error.message }
    return { blamed: { ...failure, step: suiteOwner } }
  }
}

async function ensureBaseRuns(first: Grader, assignment: Assignment, isSetup: boolean): Promise<void> {
  const grader = await graderAfter(first, assignment.kept)
  const layout = await layOut(grader, await layersBefore(grader, assignment))
  const laid = await grader.installations.lay(layout.source, layout.graded, { fresh: isSetup })
  if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
  if (isSetup) return
  await runTests(grader, await checkStage(grader, layout, assignment.survey), {
    whole: grader.suites.filter(({ required }) => required),
    files: [],
  })
  await probe(first, assignment)
}
