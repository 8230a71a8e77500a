import { changedPaths, type Failure, type Files, suiteOwner, type Verdict } from '../../store/index.js'
import {
  filesOf,
  groupIds,
  type ReportedTest,
  type SuiteProblem,
  type TestRef,
  testsWith,
} from '../../test-environment/index.js'
import type { Grading } from '../context.js'
import { buildFailures, tamperingFailures } from '../failures/report-failures.js'
import { findRenamedTests } from '../protection/test-edits.js'
import { compareResults } from '../required/compare-results.js'
import type { RequiredRun } from '../required/run-required.js'
import { createNeverRanMatcher, findFailingOnBase, withFailing } from './already-failing.js'
import { requiredAsDelivered } from './delivered-requirements.js'
import { findLostInText } from './lost-tests.js'
import { findSealedOnBranch } from './sealed-to-deliver.js'
import { findFlakyTests, prepareSuiteVersion, runWholeSuite, type SuiteVersion } from './suite-version.js'

/** What the project's own tests come to, as the branch will have them. */
export interface DeliveredSuite {
  failures: Failure[]
  /** Tests that the step has deleted, skipped or changed beyond recognition. Only a person may let them go. */
  lost: Failure[]
  flaky: string[]
  /** Tests that could not be run at the start, can now, and fail. They count as failing at the start. */
  revealed: string[]
  suite: NonNullable<Verdict['suite']>
  /** The sealed files that go onto the branch with the step, and all that the branch has beside the snapshot. */
  delivers: Files
  onBranch: Files
  /** With the suites that the delivered tree calls for. */
  grading: Grading
}

export async function runDeliveredSuite(run: RequiredRun): Promise<DeliveredSuite> {
  const { grading, edits, earlier, verdict } = run
  const { step, startResults } = grading
  const { snapshot, base } = edits
  const { delivers, onBranch } = await findSealedOnBranch(run)
  const version = await prepareSuiteVersion(grading, { snapshot, version: snapshot, onBranch })
  const results = reuseResults(run, version) ?? (await runWholeSuite(version))

  const isHidden = ({ file }: TestRef) => onBranch.has(file) && !delivers.has(file)
  // A step's sealed version of a file speaks for the tests that the old one had.
  const brought = new Set([...step.files.map(({ to }) => to), ...delivers.keys()])
  const isSpokenFor = ({ id, file }: TestRef) => brought.has(file) && earlier.isPlanned(id)
  const suite = new Map([...earlier.delivered].filter(([, test]) => !isHidden(test) && !isSpokenFor(test)))
  const failingOnBase = await findFailingOnBase(version.grading, base, results)
  const neverRan = await createNeverRanMatcher(version, results)
  const isOutOfSight = (test: TestRef) => isHidden(test) && run.results.tests.get(test.id)?.outcome !== 'passed'
  const inputs = { startResults: withFailing(startResults, failingOnBase), suite, neverRan, isOutOfSight }
  const { lost: absent, ...required } = requiredAsDelivered(inputs, results)

  const passed = testsWith(results, 'passed').filter((test) => !isHidden(test))
  const added = passed.filter(({ id }) => !earlier.delivered.has(id))
  const missing = absent.filter(({ id }) => !results.tests.has(id))
  const renamed = await findRenamedTests(edits.all, missing, added)
  const lost = absent.filter(({ id }) => !renamed.has(id)).map((test) => ({ ...test, owner: suiteOwner }))
  // What failed or was excused beside the sealed checks has been reported there.
  const reported = new Set([...verdict.flaky, ...verdict.failures.map(({ test }) => test)])
  const requirements = { ...required, tests: [...required.tests, ...lost] }
  const unmet = compareResults(requirements, results, step.id).filter(({ test }) => !reported.has(test))

  // A new test has no past in which to have been flaky, and an edited one is not the same test.
  const isOld = ({ id, file }: TestRef) =>
    suite.has(id) && base.get(file) === (delivers.get(file) ?? snapshot.get(file))
  const mayBeFlaky = unmet.filter(({ rerun }) => rerun && 'test' in rerun && isOld(rerun.test))
  const flaky = await findFlakyTests(version, mayBeFlaky, base)
  const failures = unmet.filter(({ test }) => !flaky.includes(test))
  const isLost = ({ test }: Failure) => lost.some(({ id }) => id === test)

  // A new test may write to a new file of its own.
  const { prepared } = version
  const rewritten = [...prepared.tampered].filter((path) => !base.has(path) && !onBranch.has(path))
  for (const path of rewritten) prepared.tampered.delete(path)
  const staying = new Set([
    ...[...passed, ...testsWith(results, 'flaky', 'failed')].map(({ id }) => id),
    ...[...flaky, ...verdict.flaky].filter((id) => results.tests.has(id)),
  ])
  const ranBefore = filesOf(suite.values())
  const revealed = testsWith(results, 'failed').filter((test) => neverRan(test) && !ranBefore.has(test.file))
  return {
    failures: [
      ...buildFailures(prepared),
      ...tamperingFailures(prepared, step),
      ...failures.filter((each) => !isLost(each)),
    ],
    lost: [...failures.filter(isLost), ...(await findLostInText(version.grading, edits, [...suite.values()], absent))],
    flaky,
    revealed: revealed.map(({ id }) => id),
    suite: {
      added: groupIds(added),
      removed: [...earlier.delivered.keys()].filter((id) => !staying.has(id)),
      ...(rewritten.length > 0 && { rewritten }),
      ...(failingOnBase && { red: failingOnBase }),
    },
    delivers,
    onBranch,
    grading: version.grading,
  }
}

/** The run beside the sealed checks serves, if their files were all that its tree had more. */
function reuseResults({ grading, trees, results, verdict }: RequiredRun, version: SuiteVersion) {
  const { files } = version.prepared
  const namesOf = ({ suites }: Grading) => suites.map(({ name, dir, required }) => [name, dir, required]).join()
  const isExtra = (path: string) => trees.sealed.has(path) && !files.has(path) && !grading.surface.isSetting(path)
  const extra = changedPaths(files, trees.graded)
  if (namesOf(grading) !== namesOf(version.grading) || !extra.every(isExtra)) return undefined
  // A report that names no files cannot tell a sealed test from the project's own.
  if (extra.length > 0 && Object.hasOwn(verdict.tests, '')) return undefined
  const isOwn = ({ file = '', suite }: ReportedTest | SuiteProblem) => suite.required && !extra.includes(file)
  const tests = new Map([...results.tests].filter(([, test]) => isOwn(test)))
  return { ...results, tests, problems: results.problems.filter(isOwn) }
}
