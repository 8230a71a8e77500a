import { SetupFailed } from '../../environment/index.js'
import { type Failure, suiteOwner } from '../../store/index.js'
import { runTests } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { probe } from '../preflight/probe.js'
import { composeTrees, readBaseLayers } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'
import { redetectSuites } from '../trees/redetect-suites.js'
import { mayBlameTree, startsUnrunnable, unrunnableTests } from './unrunnable.js'

/** What worked on the tree that the step started from, and does not work now, is the snapshot's failure. */
export async function runOrBlame<T>(
  first: GradingContext,
  assignment: GradeRequest,
  run: () => Promise<T>,
): Promise<T | { blamed: Failure }> {
  try {
    return await run()
  } catch (error) {
    if (!mayBlameTree(error)) throw error
    const isSetup = error instanceof SetupFailed
    if (!startsUnrunnable(assignment)) await ensureBaseRuns(first, assignment, isSetup)
    const failure = isSetup
      ? { test: unrunnableTests.setup, message: error.failure.message }
      : { test: unrunnableTests.runner, message: error.message }
    return { blamed: { ...failure, step: suiteOwner } }
  }
}

async function ensureBaseRuns(first: GradingContext, assignment: GradeRequest, isSetup: boolean): Promise<void> {
  const grader = await redetectSuites(first, assignment.kept)
  const layout = await composeTrees(grader, await readBaseLayers(grader, assignment))
  const laid = await grader.installations.checkOut(layout.forSetup, layout.graded, { fresh: isSetup })
  if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
  if (isSetup) return
  await runTests(grader, await prepareForChecks(grader, layout, assignment.startResults), {
    whole: grader.suites.filter(({ required }) => required),
    files: [],
  })
  await probe(first, assignment)
}
