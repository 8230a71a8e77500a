import { changedPaths, type Files } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { readTestVersions } from '../chain/test-tracker.js'
import type { DropReason } from '../drop-log.js'
import { failing, passing, type TreeResults, whyUnusable, withOutcome } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { type CommitRange, commitsBetween, filesHolding, readEnds, type StepSpan } from './commit-range.js'
import { confirmFailures, type SortedTests } from './confirm-failures.js'

export const testsDoNotRun = 'its tests do not run in this environment'
const noFailingTest = {
  kind: 'no test fails before it and passes after',
  detail: "its tests pass on the previous step's code",
}

/** One version of the tests, and how it ran on the base's code. */
interface TestsOnBase {
  tree: Files
  results: TreeResults
}

/** Decides whether the commits from `base` to `end` make a step, by running the end's tests on the code of both. */
export async function testSpan(range: CommitRange, base: Commit, end: Commit): Promise<StepSpan | DropReason> {
  const { trees, testRunner, paths } = range
  const [old, now] = await readEnds(trees, { base, end })
  if (!changedPaths(old, now).some(paths.isSource))
    return { kind: 'it changes no source', detail: 'since the previous step', awaitsSource: true }
  const original = { tree: old, results: await testRunner.run('finding', old) }
  const earlierOutcome = (id: string) => original.results.tests.get(id)?.outcome
  const { mixed, files, results: before } = await runOnBaseCode(range, original, now)
  const passesBefore = [...before.tests.values()].every(
    ({ id, outcome }) => outcome === 'passed' || (outcome === 'skipped' && earlierOutcome(id) === outcome),
  )
  if (passesBefore && before.problems.length === 0) return noFailingTest

  const after = await testRunner.run('finding', now)
  const reason = whyUnusable(after, paths)
  if (reason) return { kind: testsDoNotRun, detail: clip(oneLine(reason), 300), awaitsSource: true }
  // What passed at the last dropped commit is not new, even if its file no longer loads.
  const lastDropped = commitsBetween(range, { base, end }).findLast((commit) => commit.paths.some(paths.isTest))
  const versions: TestsOnBase[] = [original]
  if (lastDropped && before.problems.length > 0)
    versions.push(await runOnBaseCode(range, original, await trees.of(lastDropped)))
  const passingAfter = passing(after, paths).filter(({ file }) => files?.includes(file) ?? true)
  const { hiddenByLoadError, ...sorted } = await sortTests(range, now, before, versions, passingAfter)
  if (sorted.newFailing.length + sorted.unchangedFailing.length > 0) {
    const confirmed = await confirmFailures(range, { mixed, now, before, ...sorted })
    return 'kind' in confirmed ? confirmed : { base, end, hiddenByLoadError, ...confirmed }
  }
  if (hiddenByLoadError > 0) {
    const detail = `${hiddenByLoadError} unchanged tests fail to load beforehand`
    return { kind: 'it only changes what its tests import', detail }
  }
  const failsAfter = withOutcome(after, 'failed').some(({ id }) => earlierOutcome(id) !== 'failed')
  return failsAfter || after.problems.length > original.results.problems.length
    ? { ...noFailingTest, detail: 'its new tests fail on its own code too', awaitsSource: true }
    : noFailingTest
}

/** Runs the tests of `tree` on the base's code. */
async function runOnBaseCode(range: CommitRange, original: TestsOnBase, tree: Files) {
  const mixed = await range.paths.withTestsOf(original.tree, tree)
  const files = affectedTestFiles(range, original, tree)
  return { tree, mixed, files, results: await range.testRunner.run('finding', mixed, { files }) }
}

/** Sorts the tests that pass on the end's code by how they did on the base's. `versions` begins with the base's own tests. */
async function sortTests(
  range: CommitRange,
  now: Files,
  before: TreeResults,
  versions: TestsOnBase[],
  tests: TestRef[],
) {
  const { sourceIndex, paths } = range
  // Tests are compared by fingerprint, since one may have moved.
  const readFingerprints = async (some: TestsOnBase[], pick: typeof passing) => {
    const read = some.map(({ tree, results }) => readTestVersions(sourceIndex, tree, pick(results, paths)))
    return new Set((await Promise.all(read)).flat().map(({ fingerprint }) => fingerprint))
  }
  const passedEarlier = await readFingerprints(versions, passing)
  const failedEarlier = await readFingerprints(versions.slice(0, 1), failing)
  const sorted: SortedTests = { newFailing: [], unchangedFailing: [], newPassing: [] }
  let hiddenByLoadError = 0
  for (const { id, file, fingerprint } of await readTestVersions(sourceIndex, now, tests)) {
    const outcome = before.tests.get(id)?.outcome
    const hasLoaded = !before.problems.some((problem) => problem.file === file)
    if (outcome === 'passed' || outcome === 'flaky') {
      if (!passedEarlier.has(fingerprint)) sorted.newPassing.push({ id, file })
    } else if (!passedEarlier.has(fingerprint)) {
      const isKnownFailure = failedEarlier.has(fingerprint) && outcome === 'failed'
      sorted[isKnownFailure ? 'unchangedFailing' : 'newFailing'].push({ id, file })
    } else if (outcome === 'failed' && hasLoaded) sorted.unchangedFailing.push({ id, file })
    else hiddenByLoadError++
  }
  return { ...sorted, hiddenByLoadError }
}

/** The test files whose results can have improved since the base. Undefined for all of them. */
function affectedTestFiles({ paths }: CommitRange, { tree, results }: TestsOnBase, now: Files): string[] | undefined {
  const changed = changedPaths(tree, now).filter(paths.isTest)
  const failed = [...withOutcome(results, 'failed'), ...results.problems].map(({ file = '' }) => file)
  // A helper or a fixture may bring cases for any file.
  if (!changed.every(paths.holdsTests) || failed.includes('') || results.tests.size === 0) return undefined
  if (!filesHolding([...results.tests.values()])) return undefined
  return [...new Set([...changed, ...failed])].filter((file) => now.has(file) && paths.isTest(file))
}
