import { type Files, layOver } from '../store/files.js'
import type { Failure } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import type { Unmet } from './compare-results.js'
import { findFlaky, type Suspect } from './flaky.js'
import { type Layers, layOut } from './layout.js'
import { type Results, runTests } from './run-tests.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'
import { withSuitesOf } from './succession.js'

/** A snapshot with one version of the project's own tests, and no sealed check but those that the branch has. */
export interface SuiteScene {
  grader: Grader
  stage: Stage
  layers: Layers
}

/** Tests run as that version's own settings say, since a step may have brought the project its first ones. */
export async function openSuite(
  first: Grader,
  { survey }: Assignment,
  { snapshot, version, onBranch }: { snapshot: Files; version: Files; onBranch: Files },
): Promise<SuiteScene> {
  const grader = await withSuitesOf(first, layOver(await first.surface.freeze(snapshot, version), onBranch))
  const layers = { snapshot, frozen: version, steps: [], held: Object.fromEntries(onBranch) }
  return { grader, layers, stage: await checkStage(grader, await layOut(grader, layers), survey) }
}

/** Takes out the failures that the last accepted tree has too, now and then, with its tests as `version` has them. */
export async function withoutFlaky(
  { grader, stage, layers }: SuiteScene,
  assignment: Assignment,
  { unmet, results, version }: { unmet: Unmet[]; results: Results; version: Files },
): Promise<{ failures: Failure[]; flaky: string[] }> {
  const suspects = new Map<Suspect, string>()
  for (const { subject } of results.timedOut ? [] : unmet) {
    if (subject) suspects.set({ test: subject, isMissing: !results.tests.has(subject.id) }, subject.id)
  }
  const accepted = { ...layers, snapshot: await grader.host.store.files(assignment.base), frozen: version }
  const excused = await findFlaky(grader, assignment, stage, [...suspects.keys()], accepted)
  const flaky = excused.flatMap((suspect) => suspects.get(suspect) ?? [])
  return { failures: unmet.filter(({ test }) => !flaky.includes(test)), flaky }
}

export async function runWhole({ grader, stage }: SuiteScene): Promise<Results> {
  const whole = grader.suites.filter(({ required }) => required)
  const known = [...stage.files.keys()].filter((file) => whole.some((suite) => suite.isTestFile(file)))
  return runTests(grader, stage, { whole, files: [], known })
}
