import { isTestName } from '../runners/usual-surface.js'
import { changedPaths, type Files, filterFiles, layOver } from '../store/files.js'
import { type Failure, suiteOwner, type Verdict } from '../store/verdict.js'
import type { Assignment } from './assignment.js'
import { compareResults } from './compare-results.js'
import { requiredAsDelivered } from './delivered-requirements.js'
import { buildFailure, type Examined, tampering } from './examine.js'
import { groupIds, idSet, type TestRef, titlesOf } from './ids.js'
import { projectOf } from './project.js'
import { type Results, runTests } from './run-tests.js'
import { sealedToDeliver } from './sealed-delivery.js'
import type { StepEdits } from './step-edits.js'
import { openSuite, type SuiteScene, withoutFlaky } from './suite-run.js'
import { filesWithFewerTests, filesWithLostExamples, renamedTests } from './test-edits.js'

/** What the project's own tests come to, as the branch will have them. */
export interface Delivered {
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
}

export async function gradeDelivered(assignment: Assignment, edits: StepEdits, examined: Examined): Promise<Delivered> {
  const { grader, layout, ledger } = examined
  const { snapshot, base } = edits
  const { survey } = assignment
  const delivers = await sealedToDeliver(grader, assignment, {
    snapshot,
    sealed: layout.sealed,
    results: examined.results,
  })
  const committed = filterFiles(
    layout.sealed,
    (path, entry) => grader.start.committed[path]?.slice(7) === entry.slice(7),
  )
  const onBranch = layOver(layOver(new Map(Object.entries(survey.held)), committed), delivers)
  const scene = await openSuite(grader, assignment, { snapshot, version: snapshot, onBranch })
  const results = reusable(examined, scene) ?? (await runWhole(scene))

  const isHidden = ({ file }: TestRef) => onBranch.has(file) && !delivers.has(file)
  // A step's sealed version of a file speaks for the tests that the old one had.
  const brought = new Set(assignment.step.files.map(({ to }) => to))
  const suite = new Map(
    [...ledger.delivered].filter(([, test]) => !isHidden(test) && !brought.has(test.file) && !delivers.has(test.file)),
  )
  const neverRan = await neverRanTest(scene, assignment, results)
  const isOutOfSight = (test: TestRef) => isHidden(test) && examined.results.tests.get(test.id)?.outcome !== 'passed'
  const { lost: absent, ...required } = requiredAsDelivered({ survey, suite, neverRan, isOutOfSight }, results)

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
  const isOld = ({ id, file }: TestRef) => suite.has(id) && base.get(file) === snapshot.get(file)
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
      ...buildFailure(grader, scene.stage),
      ...tampering(scene.stage, assignment.step.id),
      ...found.failures.filter((failure) => !isLost(failure)),
    ],
    lost: [...found.failures.filter(isLost), ...(await lostFromText(scene, edits, [...suite.values()]))],
    flaky: found.flaky,
    revealed: revealed.map(({ id }) => id),
    suite: {
      added: groupIds(added),
      removed: [...ledger.delivered.keys()].filter(
        (id) => !passing.has(id) && !isFlaky(id) && !results.tests.get(id)?.outcome.match(/flaky|failed/),
      ),
      ...(rewritten.length > 0 && { rewritten }),
    },
    delivers,
    onBranch,
  }
}

/** What no report shows: an example that was edited in a source file, or a test of a command that is judged as a whole. */
async function lostFromText({ grader }: SuiteScene, edits: StepEdits, suite: TestRef[]): Promise<Failure[]> {
  const holders = new Set(suite.map(({ file }) => file))
  const sources = edits.changed.filter((file) => holders.has(file) && !grader.surface.has(file))
  const isWhole = grader.suites.some(({ name }) => suite.some(({ id }) => id.endsWith(name)))
  const unlisted = edits.altered.filter(
    (file) => isWhole && isTestName(file) && !holders.has(file) && !edits.exempt.includes(file),
  )
  const files = [
    ...(await filesWithLostExamples(edits.all, sources)),
    ...(await filesWithFewerTests(edits.all, unlisted)),
  ]
  return files.map((test) => ({ test, step: suiteOwner, message: 'has lost a test, or an example that ran as one' }))
}

async function runWhole({ grader, stage }: SuiteScene): Promise<Results> {
  const whole = grader.suites.filter(({ required }) => required)
  const known = [...stage.files.keys()].filter((file) => whole.some((suite) => suite.isTestFile(file)))
  return runTests(grader, stage, { whole, files: [], known })
}

/** The run beside the sealed checks serves, if their files were all that its tree had more. */
function reusable({ grader, layout, results, verdict }: Examined, scene: SuiteScene): Results | undefined {
  const { files } = scene.stage
  const namesOf = ({ suites }: typeof grader) => suites.map(({ name, dir, required }) => [name, dir, required]).join()
  const isExtra = (path: string) => layout.sealed.has(path) && !files.has(path) && !grader.surface.isSetting(path)
  const extra = changedPaths(files, layout.graded)
  if (namesOf(grader) !== namesOf(scene.grader) || !extra.every(isExtra)) return undefined
  // A report that names no files cannot tell a sealed test from the project's own.
  if (extra.length > 0 && Object.hasOwn(verdict.tests, '')) return undefined
  const isOwn = ({ file = '', suite }: Results['problems'][number]) => suite.required && !extra.includes(file)
  return {
    ...results,
    tests: new Map([...results.tests].filter(([, test]) => isOwn({ ...test, message: '' }))),
    problems: results.problems.filter(isOwn),
  }
}

/** A file that did not load at the start named none of its tests, so its text must tell which of them are old. */
async function neverRanTest({ grader }: SuiteScene, { survey }: Assignment, results: Results) {
  const { store } = grader.host
  const start = projectOf(store, await store.files(grader.start.tree))
  const wasDown = survey.problems.some(({ file }) => file === undefined)
  const texts = new Map<string, string | undefined>()
  const troubled = [...[...results.tests.values()].filter(({ outcome }) => outcome === 'failed'), ...results.problems]
  for (const { file = '' } of troubled) {
    const isBroken = survey.problems.some((problem) => problem.file === file)
    if (isBroken || (wasDown && !Object.hasOwn(survey.passed, file))) texts.set(file, await start.read(file))
  }
  return (test: TestRef) => {
    const title = test.id === test.file ? '' : (titlesOf(test).at(-1) ?? '').replace(/[[/].*/s, '')
    return texts.get(test.file)?.includes(title) ?? false
  }
}
