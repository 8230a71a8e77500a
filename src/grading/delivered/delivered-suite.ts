import { hasTestName, inlineRustTestText, type ProjectFiles } from '../../runners/index.js'
import {
  changedPaths,
  type Failure,
  type Files,
  type StartResults,
  suiteOwner,
  type TestIds,
  type Verdict,
} from '../../store/index.js'
import {
  brokenFilesOf,
  filesOf,
  groupIds,
  idSet,
  listIds,
  type ReportedTest,
  type SuiteProblem,
  type SuiteResults,
  type TestRef,
  testsWith,
  titlesOf,
  viewTree,
} from '../../test-environment/index.js'
import type { GradeRequest, Grading, GradingContext } from '../context.js'
import { buildFailures, suiteFailure, tamperingFailures } from '../failures/report-failures.js'
import type { StepEdits } from '../protection/step-edits.js'
import {
  findAlteredFiles,
  findFilesWithFewerTests,
  findLostExamples,
  findRenamedTests,
  type TestChange,
} from '../protection/test-edits.js'
import { compareResults } from '../required/compare-results.js'
import type { RequiredRun } from '../required/run-required.js'
import { requiredAsDelivered } from './delivered-requirements.js'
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
  const treeFailures = [...buildFailures(prepared), ...tamperingFailures(prepared, step)]
  const staying = new Set([
    ...[...passed, ...testsWith(results, 'flaky', 'failed')].map(({ id }) => id),
    ...[...flaky, ...verdict.flaky].filter((id) => results.tests.has(id)),
  ])
  const ranBefore = filesOf(suite.values())
  const revealed = testsWith(results, 'failed').filter((test) => neverRan(test) && !ranBefore.has(test.file))
  return {
    failures: [...treeFailures, ...failures.filter((each) => !isLost(each))],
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

/** The last accepted step may have been graded without the project's own tests. What it left failing is no fault of the next. */
async function findFailingOnBase(grading: Grading, base: Files, results: SuiteResults) {
  const known = idSet(grading.startResults.failed)
  const last = grading.kept.at(-1)
  if (!last || last.verdict.suite || testsWith(results, 'failed').every(({ id }) => known.has(id))) return undefined
  const suite = await prepareSuiteVersion(grading, { snapshot: base, version: base, onBranch: new Map() })
  return groupIds(testsWith(await runWholeSuite(suite), 'failed'))
}

function withFailing(startResults: StartResults, failing: TestIds | undefined): StartResults {
  if (!failing) return startResults
  return { ...startResults, failed: groupIds([...listIds(startResults.failed), ...listIds(failing)]) }
}

/** The start results with what accepted steps have found since: files that their tests write to, and tests that fail. */
export function withLaterFindings({ startResults, kept }: Pick<GradeRequest, 'startResults' | 'kept'>): StartResults {
  let known = startResults
  for (const { red, rewritten = [] } of kept.flatMap(({ verdict }) => verdict.suite ?? []))
    known = { ...withFailing(known, red), rewritten: known.rewritten && [...known.rewritten, ...rewritten] }
  return known
}

/** A file that did not load at the start named none of its tests, so its text must tell which of them are old. */
async function createNeverRanMatcher({ grading, prepared }: SuiteVersion, results: SuiteResults) {
  const { runtime, startFiles, startResults } = grading
  const broken = brokenFilesOf(startResults)
  const wasDown = startResults.problems.some(({ file }) => file === undefined)
  const start = viewTree(runtime.store, startFiles)
  const texts = new Map<string, string | undefined>()
  for (const { file = '' } of [...testsWith(results, 'failed'), ...results.problems]) {
    const isSameFile = (old: string) => startFiles.has(old) && startFiles.get(old) === prepared.files.get(file)
    const movedFrom = broken.find((old) => isSameFile(old) && !prepared.files.has(old))
    const neverLoaded = broken.includes(file) || (wasDown && !Object.hasOwn(startResults.passed, file))
    if (movedFrom || neverLoaded) texts.set(file, await start.read(movedFrom ?? file))
  }
  return (test: TestRef) => {
    const title = test.id === test.file ? '' : (titlesOf(test).at(-1) ?? '').replace(/[[/].*/s, '')
    return texts.get(test.file)?.includes(title) ?? false
  }
}

/**
 * Losses that no run can show: an example that was edited in a source file, inline tests that changed as they moved, or a
 * test of a command that is judged as a whole. `absent` are the tests of `suite` that are no longer where they were.
 */
async function findLostInText(
  { surface, suites }: GradingContext,
  edits: StepEdits,
  suite: TestRef[],
  absent: TestRef[],
): Promise<Failure[]> {
  const testFiles = filesOf(suite)
  const sources = edits.changed.filter(
    (file) => testFiles.has(file) && !surface.has(file) && !edits.exempt.includes(file),
  )
  const isWhole = suites.some(({ name }) => suite.some(({ id }) => id.endsWith(name)))
  const unlisted = edits.mayWeaken.filter((file) => isWhole && hasTestName(file) && !testFiles.has(file))
  const rustSources = sources.filter((path) => path.endsWith('.rs') && absent.some(({ file }) => file === path))
  const files = [
    ...(await findLostExamples(edits.all, sources)),
    ...(await findFilesWithFewerTests(edits.all, unlisted)),
    ...(await findAlteredInlineTests(edits.all, rustSources)),
  ]
  return [...new Set(files)].map((test) => suiteFailure(test, 'has lost or changed a test'))
}

/** The test modules of `files` may have gone to any changed file, so they are looked for in all of those together. */
async function findAlteredInlineTests({ before, after, paths }: TestChange, files: string[]): Promise<string[]> {
  if (files.length === 0) return []
  const readTests = async ({ read }: ProjectFiles, path: string) => inlineRustTestText((await read(path)) ?? '')
  const now = await Promise.all(paths.filter((path) => path.endsWith('.rs')).map((path) => readTests(after, path)))
  return findAlteredFiles({
    before: { files, read: (path) => readTests(before, path) },
    after: { files, read: async () => now.join('\n') },
    paths: files,
  })
}
