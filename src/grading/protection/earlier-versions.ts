import { changedPaths, type Files, suiteOwner, type TreeId, takeFrom, type Verdict } from '../../store/index.js'
import {
  filesOf,
  groupIds,
  hasProblem,
  listIds,
  requiredSuites,
  runTestsOn,
  selectTests,
  type TestRef,
  type TestsToRun,
} from '../../test-environment/index.js'
import type { Grading } from '../context.js'
import type { BranchRun } from '../delivered/run-branch.js'
import { findFlakyTests, prepareSuiteVersion, type VersionTrees } from '../delivered/suite-version.js'
import { runOrBlame } from '../failures/blame.js'
import { tamperingFailures } from '../failures/report-failures.js'
import { compareResults } from '../required/compare-results.js'
import type { RequiredRun } from '../required/run-required.js'

export type EarlierVersionsRun = Pick<Verdict, 'failures' | 'flaky' | 'pinned'>

/** The project's tests as one tree had them. */
interface TestVersion {
  tree: TreeId
  tests: TestRef[]
  /** The files that have moved since, in order. */
  moves: NonNullable<Verdict['moves']>
}

/**
 * The frozen test surface lacks what steps have added since. Those tests run as the step found them, and as any earlier
 * step found them that changed them without a person's approval. So no test is weakened in one step and broken in the next.
 */
export async function runEarlierVersions(run: RequiredRun, { delivered }: BranchRun): Promise<EarlierVersionsRun> {
  const found: EarlierVersionsRun = { failures: [], flaky: [] }
  // An approval settles the earlier versions by itself.
  if (!delivered || run.isReviewed) return found
  const { delivers, onBranch } = delivered
  const { grading, edits, earlier, trees } = run
  const { base, snapshot, frozen, exempt, mayWeaken, moves } = edits
  const isStillRequired = stillRequiredMatcher(run, delivers)
  const hasGrown = (await grading.surface.edits(base, frozen)).length > 0
  // A command that is judged as a whole may run any file.
  const isAsFrozen = (file: string) =>
    base.has(file) ? base.get(file) === (trees.sealed.get(file) ?? frozen.get(file)) : !hasGrown
  const hasRunFrozen = ({ id, file }: TestRef) => earlier.tests.has(id) && isAsFrozen(file)
  const added = [...earlier.delivered.values()].filter(
    (test) => isStillRequired(test) && !hasRunFrozen(test) && !onBranch.has(test.file),
  )
  const versions: TestVersion[] = earlier.pinned.map((pin) => ({
    tree: pin.tree,
    tests: listIds(pin.tests).filter(isStillRequired),
    moves: [...pin.moves, ...moves],
  }))
  if (edits.own.length > 0) versions.push({ tree: grading.base, tests: added, moves })

  for (const each of versions.filter(({ tests }) => tests.length > 0)) {
    const { files, tests } = afterMoves(await grading.runtime.store.files(each.tree), each)
    const version = takeFrom(files, snapshot, exempt)
    const { failures, flaky } = await runVersion(grading, { snapshot, version, onBranch }, tests)
    found.failures.push(...failures)
    found.flaky.push(...flaky)
  }
  if (mayWeaken.length === 0) return found
  // A helper, a fixture or a setting may bear on any test.
  const testFiles = filesOf(earlier.delivered.values())
  const touchesOnlyTests = mayWeaken.every((path) => testFiles.has(path))
  const affected = added.filter(({ file }) => mayWeaken.includes(file) || !base.has(file) || !touchesOnlyTests)
  return { ...found, pinned: { tree: grading.base, paths: mayWeaken, tests: groupIds(affected) } }
}

/** Runs those of `wanted` that are still required, as `version` has them. */
export async function runPinnedVersion(run: RequiredRun, { delivered }: BranchRun, version: Files, wanted: TestRef[]) {
  const tests = delivered ? wanted.filter(stillRequiredMatcher(run, delivered.delivers)) : wanted
  if (!delivered || tests.length === 0) return { tests, failures: [] }
  const trees = { snapshot: run.edits.snapshot, version, onBranch: delivered.onBranch }
  return { tests, failures: (await runVersion(run.grading, trees, tests)).failures }
}

function stillRequiredMatcher({ grading, edits, earlier }: RequiredRun, delivers: Files): (test: TestRef) => boolean {
  const brought = grading.step.files.map(({ to }) => to)
  return ({ id, file }) =>
    !edits.exempt.includes(file) && !delivers.has(file) && !(brought.includes(file) && earlier.isPlanned(id))
}

/** An earlier version follows a file that has moved, since the code that it tests may have moved with it. */
export function afterMoves(
  version: Files,
  { tests, moves }: Omit<TestVersion, 'tree'>,
): { files: Files; tests: TestRef[] } {
  const files = new Map(version)
  let moved = tests
  for (const { from, to, was, entry, holdsTests } of moves) {
    const old = files.get(from)
    if (!old) continue
    files.set(to, old === was ? entry : old)
    if (holdsTests) files.delete(from)
    moved = moved.map((test) => (test.file === from ? { id: test.id.replace(from, () => to), file: to } : test))
  }
  return { files, tests: moved }
}

async function runVersion(grading: Grading, trees: VersionTrees, tests: TestRef[]) {
  const result = await runOrBlame(grading, () => runTestsOfVersion(grading, trees, tests))
  return 'blamed' in result ? { failures: [result.blamed], flaky: [] } : result
}

async function runTestsOfVersion(given: Grading, trees: VersionTrees, tests: TestRef[]) {
  const version = await prepareSuiteVersion(given, trees)
  const { grading, prepared } = version
  // Inline tests that have moved to another file are for the delivered suite to find there.
  const sources = new Set(changedPaths(trees.version, trees.snapshot).filter((path) => !grading.surface.has(path)))
  const runAndCompare = async (wanted: TestsToRun) => {
    const results = await runTestsOn(prepared, wanted)
    const staying = tests
      .filter(({ id, file }) => results.tests.has(id) || !sources.has(file) || hasProblem(results, file))
      .map((test) => ({ ...test, owner: suiteOwner }))
    return compareResults({ tests: staying, oldProblems: 'all' }, results, grading.step.id)
  }
  const wanted = selectTests(prepared, [...filesOf(tests)])
  let unmet = await runAndCompare(wanted)
  // These tests passed in the whole suite, and may count on what others have left behind.
  if (unmet.length > 0 && !wanted.whole?.length) unmet = await runAndCompare({ whole: requiredSuites(grading) })
  const flaky = await findFlakyTests(version, unmet, trees.version)
  const failures = unmet.filter(({ test }) => !flaky.includes(test))
  return { failures: [...tamperingFailures(prepared, grading.step), ...failures], flaky }
}
