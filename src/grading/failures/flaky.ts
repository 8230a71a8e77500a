import type { Step } from '../../plan/index.js'
import type { Failure } from '../../store/index.js'
import { memoize } from '../../support/index.js'
import {
  type PreparedTree,
  runTestsOn,
  type SuiteResults,
  selectTests,
  type TestRef,
} from '../../test-environment/index.js'
import { type CheckResult, createCheckContext, hasFailed, runChecks } from '../checks/run-checks.js'
import type { Grading } from '../context.js'
import { prepareLayers, type TreeLayers } from '../trees/grading-trees.js'

/** What can be run again: a test, or a case of the check at that position in a step. */
type Rerun = { test: TestRef; isMissing: boolean } | { step: Step; index: number; name: string }

export interface RerunnableFailure extends Failure {
  /** Absent where a second try would show nothing. */
  rerun?: Rerun
}

type RerunOutcome = 'passed' | 'failed' | 'missing'

const runsOnBase = 5
const newRaceLead = 'failed once and passed on a rerun. It did not fail before this step, so look for a race:'

/** Whether a failure went away with nothing changed, and was never seen on the last accepted tree. */
export const isNewRace = ({ message }: Failure) => message.startsWith(newRaceLead)

/**
 * The failures that are no fault of the snapshot: those that pass on a rerun and also fail on the last accepted tree,
 * which `baseLayers` make, and tests whose ids change from run to run on that tree too. The others that pass on a rerun
 * get that added to their message.
 */
export async function findFlaky(
  grading: Grading,
  prepared: PreparedTree,
  failures: RerunnableFailure[],
  baseLayers: TreeLayers,
): Promise<RerunnableFailure[]> {
  const candidates = failures.flatMap(({ rerun }) => rerun ?? [])
  if (candidates.length === 0) return []
  const again = await runAgain(grading, prepared, candidates)
  const hasPassed = (rerun: Rerun) => again.get(rerun) === 'passed'
  const isStillMissing = (rerun: Rerun) => again.get(rerun) === 'missing' && 'test' in rerun && rerun.isMissing
  if (candidates.some(hasPassed)) grading.onFlake?.()
  let open = candidates.filter((rerun) => hasPassed(rerun) || isStillMissing(rerun))
  if (open.length === 0) return []

  const base = await prepareLayers(grading, baseLayers)
  const excused: Rerun[] = []
  for (let run = 0; run < runsOnBase && open.length > 0; run++) {
    const onBase = await runAgain(grading, base, open)
    const isExcused = (rerun: Rerun) => onBase.get(rerun) === (hasPassed(rerun) ? 'failed' : 'missing')
    excused.push(...open.filter(isExcused))
    open = open.filter((rerun) => !isExcused(rerun) && hasPassed(rerun))
  }
  for (const failure of failures)
    if (failure.rerun && open.includes(failure.rerun)) failure.message = `${newRaceLead}\n${failure.message}`
  return excused.flatMap((rerun) => failures.filter((failure) => failure.rerun === rerun))
}

async function runAgain(grading: Grading, prepared: PreparedTree, reruns: Rerun[]): Promise<Map<Rerun, RerunOutcome>> {
  const files = reruns.flatMap((rerun) => ('test' in rerun ? rerun.test.file : []))
  const results = await runTestsOn(prepared, selectTests(prepared, files))
  const runChecksOf = memoize((step: Step) =>
    runChecks(grading, prepared, step.checks, createCheckContext(grading, 'later', step.id)),
  )
  const outcomes = new Map<Rerun, RerunOutcome>()
  for (const rerun of reruns) {
    if ('test' in rerun) outcomes.set(rerun, testOutcome(results, rerun.test))
    else outcomes.set(rerun, caseOutcome(await runChecksOf(rerun.step), rerun))
  }
  return outcomes
}

function testOutcome(results: SuiteResults, { id, file }: TestRef): RerunOutcome {
  const outcome = results.tests.get(id)?.outcome
  if (outcome === 'passed') return 'passed'
  const ranWell = results.problems.length === 0 && [...results.tests.values()].some((test) => test.file === file)
  return outcome === undefined && ranWell ? 'missing' : 'failed'
}

function caseOutcome(results: CheckResult[], { index, name }: { index: number; name: string }): RerunOutcome {
  const found = results.find((result) => result.index === index)?.cases.find((each) => each.name === name)
  if (!found) return 'missing'
  return hasFailed(found) ? 'failed' : 'passed'
}
