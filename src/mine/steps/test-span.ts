import { changedPaths, type Files } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { readTestVersions } from '../chain/test-tracker.js'
import { failing, passing, type TreeResults, whyUnusable } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange, DropReason, StepSpan } from './commit-range.js'
import { confirmFailures } from './confirm-failures.js'

export const testsDoNotRun = 'its tests do not run in this environment'

/** Runs the end's tests on the base's code and on its own. */
export async function testSpan(range: CommitRange, base: Commit, end: Commit): Promise<StepSpan | DropReason> {
  const { context, testRunner, paths } = range
  const [old, now] = await Promise.all([context.trees.of(base), context.trees.of(end)])
  const changed = changedPaths(old, now)
  if (!changed.some(paths.isSource))
    return { kind: 'it changes no source', detail: 'since the previous step', awaitsSource: true }
  const earlier = await testRunner.run('finding', old)
  const mixed = await paths.withTestsOf(old, now)
  const files = affectedTestFiles(range, changed, now, earlier)
  const before = await testRunner.run('finding', mixed, { files })
  const isGreen =
    before.problems.length === 0 &&
    [...before.tests.values()].every(
      ({ id, outcome }) =>
        outcome === 'passed' || (outcome === 'skipped' && earlier.tests.get(id)?.outcome === outcome),
    )
  const noFailure = {
    kind: 'no test fails before it and passes after',
    detail: "its tests pass on the previous step's code",
  }
  if (isGreen) return noFailure

  const after = await testRunner.run('finding', now)
  const whyBroken = whyUnusable(after, paths)
  if (whyBroken) return { kind: testsDoNotRun, detail: clip(oneLine(whyBroken), 300), awaitsSource: true }
  const onBase = [
    { tree: old, run: earlier },
    ...(before.problems.length > 0 ? await testLastCandidate(range, base, end, earlier) : []),
  ]
  const { newFailing, unchangedFailing, newPassing, hidden } = await sortTests(
    range,
    now,
    before,
    onBase,
    passing(after, paths).filter(({ file }) => files?.includes(file) ?? true),
  )
  if (newFailing.length + unchangedFailing.length === 0) {
    const isRed = [...after.tests.values()].some(
      ({ id, outcome }) => outcome === 'failed' && earlier.tests.get(id)?.outcome !== 'failed',
    )
    if (hidden > 0)
      return {
        kind: 'it only changes what its tests import',
        detail: `${hidden} unchanged tests fail to load beforehand`,
      }
    return isRed || after.problems.length > earlier.problems.length
      ? { ...noFailure, detail: 'its new tests fail on its own code too', awaitsSource: true }
      : noFailure
  }
  const found = await confirmFailures(range, { mixed, now, before, newFailing, unchangedFailing, newPassing })
  return 'kind' in found ? found : { base, end, hidden, ...found }
}

/** Some version of the tests, and how it ran on the base's code. */
interface TestsOnBase {
  tree: Files
  run: TreeResults
}

/** The tests of the span's last dropped candidate. What passed there is not new, even if its file no longer loads. */
async function testLastCandidate(
  range: CommitRange,
  base: Commit,
  end: Commit,
  earlier: TreeResults,
): Promise<TestsOnBase[]> {
  const { context, testRunner, paths, commits } = range
  const last = commits
    .slice(commits.indexOf(base) + 1, commits.indexOf(end))
    .findLast((commit) => commit.paths.some(paths.isTest))
  if (!last) return []
  const [old, tree] = await Promise.all([context.trees.of(base), context.trees.of(last)])
  const files = affectedTestFiles(range, changedPaths(old, tree), tree, earlier)
  return [{ tree, run: await testRunner.run('finding', await paths.withTestsOf(old, tree), { files }) }]
}

/** Sorts the tests that pass on the end's code by how they fared on the base's. */
async function sortTests(
  { sourceIndex, paths }: CommitRange,
  now: Files,
  before: TreeResults,
  onBase: TestsOnBase[],
  tests: TestRef[],
) {
  const sorted = {
    newFailing: [] as TestRef[],
    unchangedFailing: [] as TestRef[],
    newPassing: [] as TestRef[],
    hidden: 0,
  }
  // By title and text, since a test may have moved.
  const passed = await Promise.all(
    onBase.map(({ tree, run }) => readTestVersions(sourceIndex, tree, passing(run, paths))),
  )
  const fingerprints = new Set(passed.flat().map(({ fingerprint }) => fingerprint))
  const failed = await Promise.all(
    onBase.slice(0, 1).map(({ tree, run }) => readTestVersions(sourceIndex, tree, failing(run, paths))),
  )
  const wasRed = new Set(failed.flat().map(({ fingerprint }) => fingerprint))
  for (const { id, file, fingerprint } of await readTestVersions(sourceIndex, now, tests)) {
    const isSame = fingerprints.has(fingerprint)
    const outcome = before.tests.get(id)?.outcome
    if (outcome === 'passed' || outcome === 'flaky') {
      if (!isSame) sorted.newPassing.push({ id, file })
    } else if (!isSame && wasRed.has(fingerprint) && outcome === 'failed') sorted.unchangedFailing.push({ id, file })
    else if (!isSame) sorted.newFailing.push({ id, file })
    else if (outcome === 'failed' && !before.problems.some((problem) => problem.file === file))
      sorted.unchangedFailing.push({ id, file })
    else sorted.hidden++
  }
  return sorted
}

/** The test files whose results the span can have changed for the better. Undefined for all of them. */
function affectedTestFiles(
  { paths }: CommitRange,
  changed: string[],
  now: Files,
  earlier: TreeResults,
): string[] | undefined {
  const tests = changed.filter(paths.isTest)
  const red = [...[...earlier.tests.values()].filter(({ outcome }) => outcome === 'failed'), ...earlier.problems].map(
    ({ file }) => file,
  )
  // A helper or a fixture may bring cases for any file.
  if (!tests.every(paths.holdsTests) || red.some((file) => !file) || earlier.tests.size === 0) return undefined
  if ([...earlier.tests.values()].some(({ file }) => file === '')) return undefined
  return [...new Set([...tests, ...red])].flatMap((file) => (file && now.has(file) && paths.isTest(file) ? file : []))
}
