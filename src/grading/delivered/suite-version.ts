import { type Failure, type Files, overlayFiles } from '../../store/index.js'
import { type PreparedTree, runTests, type SuiteResults } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { type FlakeCandidate, findFlaky } from '../failures/flaky.js'
import type { Unmet } from '../required/compare-results.js'
import { composeTrees, type TreeLayers } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'
import { detectSuitesOfTree } from '../trees/redetect-suites.js'

/** A snapshot with one version of the project's own tests, and no sealed check but those that the branch has. */
export interface SuiteVersion {
  grader: GradingContext
  stage: PreparedTree
  layers: TreeLayers
}

/** Tests run as that version's own settings say, since a step may have brought the project its first ones. */
export async function prepareSuiteVersion(
  first: GradingContext,
  { startResults: survey }: GradeRequest,
  { snapshot, version, onBranch }: { snapshot: Files; version: Files; onBranch: Files },
): Promise<SuiteVersion> {
  const grader = await detectSuitesOfTree(first, overlayFiles(await first.surface.freeze(snapshot, version), onBranch))
  const layers = { snapshot, frozen: version, steps: [], extraSealed: Object.fromEntries(onBranch) }
  return { grader, layers, stage: await prepareForChecks(grader, await composeTrees(grader, layers), survey) }
}

/** Takes out the failures that the last accepted tree has too, now and then, with its tests as `version` has them. */
export async function withoutFlaky(
  { grader, stage, layers }: SuiteVersion,
  assignment: GradeRequest,
  { unmet, results, version }: { unmet: Unmet[]; results: SuiteResults; version: Files },
): Promise<{ failures: Failure[]; flaky: string[] }> {
  const suspects = new Map<FlakeCandidate, string>()
  for (const { subject } of results.timedOut ? [] : unmet) {
    if (subject) suspects.set({ test: subject, isMissing: !results.tests.has(subject.id) }, subject.id)
  }
  const accepted = { ...layers, snapshot: await grader.runtime.store.files(assignment.base), frozen: version }
  const excused = await findFlaky(grader, assignment, stage, [...suspects.keys()], accepted)
  const flaky = excused.flatMap((suspect) => suspects.get(suspect) ?? [])
  return { failures: unmet.filter(({ test }) => !flaky.includes(test)), flaky }
}

export async function runWholeSuite({ grader, stage }: SuiteVersion): Promise<SuiteResults> {
  const whole = grader.suites.filter(({ required }) => required)
  const known = [...stage.files.keys()].filter((file) => whole.some((suite) => suite.isTestFile(file)))
  return runTests(grader, stage, { whole, files: [], known })
}
