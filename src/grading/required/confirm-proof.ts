import type { Failure } from '../../store/index.js'
import { runTestsOn, type SuiteResults, type TestsToRun } from '../../test-environment/index.js'
import { createCheckContext } from '../checks/run-checks.js'
import type { Grading } from '../context.js'
import { checkFailures } from '../failures/report-failures.js'
import { prepareBaseTree, runOwnChecks, withRepeatableChecks } from '../preflight/probe.js'
import type { GradingTrees } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'

/**
 * Runs the checks that would verify a step once more, just as they ran when they failed before it. `wanted` is how the
 * tests of `proof` have passed already, beside the whole suite.
 */
export async function confirmProof(grading: Grading, trees: GradingTrees, wanted: TestsToRun, proof: string[]) {
  const step = withRepeatableChecks(grading.step)
  // Prepared anew, since the first run may have written to the dependencies.
  const prepared = await prepareForChecks(grading, trees)
  const alone = await runOwnChecks(grading, prepared, step, createCheckContext(grading, 'own', step.id))
  const failures = checkFailures(alone.checkResults, step).map(
    (failure): Failure => ({ ...failure, message: `passed once, and then failed:\n${failure.message}` }),
  )
  const passes = ({ tests }: SuiteResults, id: string) => tests.get(id)?.outcome === 'passed'
  const failedAlone = proof.filter((id) => !passes(alone.results, id))
  if (failedAlone.length === 0) return failures

  // A test that needs others to run before it is proof only if it failed beside them too.
  const withSuite = await runTestsOn(prepared, wanted)
  const beforeWork = await runTestsOn((await prepareBaseTree(grading)).prepared, wanted)
  const isUnsound = (id: string) =>
    withSuite.tests.has(id) ? passes(beforeWork, id) || !passes(withSuite, id) : alone.results.tests.has(id)
  for (const id of failedAlone.filter(isUnsound)) {
    const message = `passed beside the other tests, but fails when its file is run alone:\n${alone.results.tests.get(id)?.message ?? ''}`
    failures.push({ test: id, step: step.id, message: message.trim() })
  }
  return failures
}
