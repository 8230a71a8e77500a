import type { Step } from '../../plan/index.js'
import { type PreparedTree, runTests, selectTests, type TestRef } from '../../test-environment/index.js'
import { type CheckResult, createCheckContext, runChecks } from '../checks/run-checks.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { composeTrees, type TreeLayers } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'

/** A failure of the suite or of an earlier step: a test, or a case of the check at that position in the step. */
export type FlakeCandidate = { test: TestRef; isMissing: boolean } | { step: Step; index: number; name: string }

type Seen = 'passed' | 'failed' | 'missing'

const runsOnBase = 5

/**
 * The suspects that are no fault of the snapshot: those that pass on a rerun and also fail on the last accepted tree,
 * and tests whose ids change from run to run on that tree too.
 */
export async function findFlaky(
  grader: GradingContext,
  assignment: GradeRequest,
  stage: PreparedTree,
  suspects: FlakeCandidate[],
  before: TreeLayers,
): Promise<FlakeCandidate[]> {
  if (suspects.length === 0) return []
  const rerun = await observe(grader, assignment, stage, suspects)
  let open = suspects.filter(
    (suspect) =>
      rerun.get(suspect) === 'passed' || (rerun.get(suspect) === 'missing' && 'test' in suspect && suspect.isMissing),
  )
  if ([...rerun.values()].includes('passed')) grader.onFlake?.()
  if (open.length === 0) return []

  const accepted = await prepareForChecks(grader, await composeTrees(grader, before), assignment.startResults)
  const flaky: FlakeCandidate[] = []
  for (let run = 0; run < runsOnBase && open.length > 0; run++) {
    const seen = await observe(grader, assignment, accepted, open)
    const isExcused = (suspect: FlakeCandidate) =>
      seen.get(suspect) === (rerun.get(suspect) === 'passed' ? 'failed' : 'missing')
    flaky.push(...open.filter(isExcused))
    open = open.filter((suspect) => !isExcused(suspect) && rerun.get(suspect) === 'passed')
  }
  return flaky
}

async function observe(
  grader: GradingContext,
  assignment: GradeRequest,
  stage: PreparedTree,
  suspects: FlakeCandidate[],
): Promise<Map<FlakeCandidate, Seen>> {
  const files = suspects.flatMap((suspect) => ('test' in suspect ? suspect.test.file : []))
  const results = await runTests(grader, stage, selectTests(stage, files))
  const judged = new Map<Step, CheckResult[]>()
  const seen = new Map<FlakeCandidate, Seen>()
  for (const suspect of suspects) {
    if ('test' in suspect) {
      const { id, file } = suspect.test
      const outcome = results.tests.get(id)?.outcome
      const ranWell = results.problems.length === 0 && [...results.tests.values()].some((test) => test.file === file)
      seen.set(suspect, outcome === 'passed' ? 'passed' : outcome === undefined && ranWell ? 'missing' : 'failed')
      continue
    }
    const { step, index, name } = suspect
    if (!judged.has(step))
      judged.set(step, await runChecks(grader, stage, step.checks, createCheckContext(assignment, 'later', step.id)))
    const cases = judged.get(step)?.find((each) => each.index === index)?.cases
    const outcome = cases?.find((each) => each.name === name)
    seen.set(suspect, outcome ? (outcome.failure === undefined ? 'passed' : 'failed') : 'missing')
  }
  return seen
}
