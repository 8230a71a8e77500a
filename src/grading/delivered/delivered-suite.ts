import {
  blobOf,
  changedPaths,
  type Failure,
  type Files,
  filterFiles,
  overlayFiles,
  suiteOwner,
  type Verdict,
} from '../../store/index.js'
import { groupIds, idSet, type SuiteResults, type TestRef } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { StepEdits } from '../protection/step-edits.js'
import { renamedTests } from '../protection/test-edits.js'
import { compareResults } from '../required/compare-results.js'
import { buildFailures, type RequiredRun, tamperingFailures } from '../required/run-required.js'
import { neverRanTest, redOnBase, withRed } from './already-failing.js'
import { requiredAsDelivered } from './delivered-requirements.js'
import { lostFromText } from './lost-tests.js'
import { sealedToDeliver } from './sealed-to-deliver.js'
import { prepareSuiteVersion, runWholeSuite, type SuiteVersion, withoutFlaky } from './suite-version.js'

/** What the project's own tests come to, as the branch will have them. */
export interface DeliveredSuite {
  failures: Failure[]
  /** Tests that the step has deleted, skipped or changed beyond recognition. Only a person may let them go. */
  lost: Failure[]
  flaky: string[]
  /** Tests that could not be run at the start, can now, and fail. They count as red at the start. */
  revealed: string[]
  suite: NonNullable<Verdict['suite']>
  /** The sealed files that go onto the branch with the step, and all that the branch has beside the snapshot. */
  delivers: Files
  onBranch: Files
  /** With the suites that the delivered tree calls for. */
  grader: GradingContext
}

export async function runDeliveredSuite(
  assignment: GradeRequest,
  edits: StepEdits,
  examined: RequiredRun,
): Promise<DeliveredSuite> {
  const { context: grader, trees: layout, earlier: ledger } = examined
  const { snapshot, base } = edits
  const { startResults: survey } = assignment
  const delivers = await sealedToDeliver(grader, assignment, {
    snapshot,
    sealed: layout.sealed,
    results: examined.results,
  })
  const committed = filterFiles(
    layout.sealed,
    (path, entry) => blobOf(grader.start.committed[path] ?? '') === blobOf(entry),
  )
  const onBranch = overlayFiles(overlayFiles(new Map(Object.entries(survey.held)), committed), delivers)
  const scene = await prepareSuiteVersion(grader, assignment, { snapshot, version: snapshot, onBranch })
  const results = reusable(examined, scene) ?? (await runWholeSuite(scene))

  const isHidden = ({ file }: TestRef) => onBranch.has(file) && !delivers.has(file)
  // A step's sealed version of a file speaks for the tests that the old one had.
  const brought = new Set([...assignment.step.files.map(({ to }) => to), ...delivers.keys()])
  const isSpokenFor = ({ id, file }: TestRef) => brought.has(file) && ledger.isPlanned(id)
  const suite = new Map([...ledger.delivered].filter(([, test]) => !isHidden(test) && !isSpokenFor(test)))
  const red = await redOnBase(scene, assignment, base, results)
  const neverRan = await neverRanTest(scene, assignment, results)
  const isOutOfSight = (test: TestRef) => isHidden(test) && examined.results.tests.get(test.id)?.outcome !== 'passed'
  const { lost: absent, ...required } = requiredAsDelivered(
    { startResults: withRed(survey, red), suite, neverRan, isOutOfSight },
    results,
  )

  const passed = [...results.tests.values()].filter((test) => test.outcome === 'passed' && !isHidden(test))
  const added = passed.filter(({ id }) => !ledger.delivered.has(id))
  const renamed = await renamedTests(
    edits.all,
    absent.filter(({ id }) => !results.tests.has(id)),
    added,
  )
  const lost = absent.filter(({ id }) => !renamed.has(id)).map((test) => ({ ...test, owner: suiteOwner }))
  const isSettled = ({ test }: Failure) =>
    !examined.verdict.flaky.includes(test) && !examined.verdict.failures.some((failure) => failure.test === test)
  const unmet = compareResults(
    { ...required, tests: [...required.tests, ...lost] },
    results,
    assignment.step.id,
  ).filter(isSettled)
  // A new test has no past in which to have been flaky, and an edited one is not the same test.
  const isOld = ({ id, file }: TestRef) =>
    suite.has(id) && base.get(file) === (delivers.get(file) ?? snapshot.get(file))
  const found = await withoutFlaky(scene, assignment, {
    unmet: unmet.map(({ subject, ...failure }) => (subject && isOld(subject) ? { ...failure, subject } : failure)),
    results,
    version: base,
  })

  const isLost = ({ test }: Failure) => lost.some(({ id }) => id === test)
  const rewritten = [...scene.stage.tampered].filter((path) => !base.has(path) && !onBranch.has(path))
  for (const path of rewritten) scene.stage.tampered.delete(path)
  const isFlaky = (id: string) => results.tests.has(id) && [...found.flaky, ...examined.verdict.flaky].includes(id)
  const passing = idSet(groupIds(passed))
  const ranBefore = new Set([...suite.values()].map(({ file }) => file))
  const revealed = [...results.tests.values()].filter(
    (test) => test.outcome === 'failed' && neverRan(test) && !ranBefore.has(test.file),
  )
  return {
    failures: [
      ...buildFailures(grader, scene.stage),
      ...tamperingFailures(scene.stage, assignment.step.id),
      ...found.failures.filter((failure) => !isLost(failure)),
    ],
    lost: [...found.failures.filter(isLost), ...(await lostFromText(scene.grader, edits, [...suite.values()], absent))],
    flaky: found.flaky,
    revealed: revealed.map(({ id }) => id),
    suite: {
      added: groupIds(added),
      removed: [...ledger.delivered.keys()].filter(
        (id) => !passing.has(id) && !isFlaky(id) && !results.tests.get(id)?.outcome.match(/flaky|failed/),
      ),
      ...(rewritten.length > 0 && { rewritten }),
      ...(red && { red }),
    },
    delivers,
    onBranch,
    grader: scene.grader,
  }
}

/** The run beside the sealed checks serves, if their files were all that its tree had more. */
function reusable(
  { context: grader, trees: layout, results, verdict }: RequiredRun,
  scene: SuiteVersion,
): SuiteResults | undefined {
  const { files } = scene.stage
  const namesOf = ({ suites }: typeof grader) => suites.map(({ name, dir, required }) => [name, dir, required]).join()
  const isExtra = (path: string) => layout.sealed.has(path) && !files.has(path) && !grader.surface.isSetting(path)
  const extra = changedPaths(files, layout.graded)
  if (namesOf(grader) !== namesOf(scene.grader) || !extra.every(isExtra)) return undefined
  // A report that names no files cannot tell a sealed test from the project's own.
  if (extra.length > 0 && Object.hasOwn(verdict.tests, '')) return undefined
  const isOwn = ({ file = '', suite }: SuiteResults['problems'][number]) => suite.required && !extra.includes(file)
  return {
    ...results,
    tests: new Map([...results.tests].filter(([, test]) => isOwn({ ...test, message: '' }))),
    problems: results.problems.filter(isOwn),
  }
}
