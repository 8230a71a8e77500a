import { SetupFailed } from '../../environment/index.js'
import type { Failure } from '../../store/index.js'
import { type PreparedTree, RunnerMissing, requiredSuites, runTestsOn } from '../../test-environment/index.js'
import type { Grading } from '../context.js'
import { precheck } from '../preflight/precheck.js'
import { composeTrees, prepareForChecks, prepareLayers, readBaseLayers } from '../trees/grading-trees.js'
import { redetectSuites } from '../trees/redetect-suites.js'
import { suiteFailure } from './report-failures.js'
import { ensureServed, startsUnrunnable, unrunnableTests } from './unrunnable.js'

/** Where `setup` or a runner worked on the tree that the step started from, and does not now, the step has failed. */
export async function runOrBlame<T>(grading: Grading, run: () => Promise<T>): Promise<T | { blamed: Failure }> {
  try {
    return await run()
  } catch (error) {
    // An outage is the fault of the machine or a registry.
    const isSetup = error instanceof SetupFailed && !error.failure.isOutage
    if (!isSetup && !(error instanceof RunnerMissing)) throw error
    if (!startsUnrunnable(grading)) await ensureBaseRuns({ ...grading, ...grading.asOpened }, isSetup)
    if (isSetup) return { blamed: suiteFailure(unrunnableTests.setup, error.failure.message) }
    return { blamed: suiteFailure(unrunnableTests.runner, error.message) }
  }
}

async function ensureBaseRuns(asOpened: Grading, isSetup: boolean): Promise<void> {
  const grading = await redetectSuites(asOpened)
  const trees = await composeTrees(grading, await readBaseLayers(grading))
  const checkedOut = await grading.installations.checkOut(trees.forSetup, trees.graded, { fresh: isSetup })
  if (checkedOut.kind === 'failed') throw new SetupFailed(checkedOut.failure)
  if (isSetup) return
  await runTestsOn(await prepareForChecks(grading, trees), { whole: requiredSuites(grading) })
  await precheck(asOpened, asOpened)
}

/** Sorts the services that are down on a snapshot into those that it broke, and those that nobody has written. */
export async function blameDownServices(grading: Grading, prepared: PreparedTree) {
  const down = [...prepared.downServices.values()]
  if (down.length === 0) return { broken: [], unwritten: [] }
  const before = await prepareLayers(grading, await readBaseLayers(grading))
  await before.start()
  ensureServed(before, grading)
  const unwritten = down.filter(({ name, isUnwritten }) => isUnwritten && before.downServices.has(name))
  return { broken: down.filter((each) => !unwritten.includes(each)), unwritten }
}
