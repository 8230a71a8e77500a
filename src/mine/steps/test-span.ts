import { changedPaths, type Files } from '../../store/index.js'
import { clip, oneLine } from '../../support/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { readTestVersions } from '../chain/test-tracker.js'
import type { DropReason } from '../drop-log.js'
import { failing, passes, passing, type TreeResults, whyUnusable, withOutcome } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { type CommitRange, commitsBetween, filesHolding, readEnds, type StepSpan } from './commit-range.js'

export const testsDoNotRun = 'its tests do not run in this environment'
export const failsByChance = 'its tests do not fail every time beforehand'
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

/** The tests that pass on a span's end, by how they did on the base's code. */
interface SortedTests {
  /** New or changed tests that failed. */
  newFailing: TestRef[]
  /** Unchanged tests that failed, which may only be flaky. */
  unchangedFailing: TestRef[]
  /** New or changed tests that passed, which may have been luck. */
  newPassing: TestRef[]
}

interface FirstRuns extends SortedTests {
  /** The base's code with the end's tests, and how that ran. */
  mixed: Files
  before: TreeResults
  now: Files
}

const seeds = [2, 3, 4, 5]
/** A failure for a name that the code lacks is the same under every seed. */
const lacksName =
  /^(ImportError|ModuleNotFoundError|AttributeError: (?!'NoneType')|TypeError: .* unexpected keyword argument)/

/** Runs the tests that went from failing to passing again, under other seeds and on their own. */
async function confirmFailures(
  { testRunner, paths }: CommitRange,
  { mixed, before, now, newFailing, unchangedFailing, newPassing }: FirstRuns,
): Promise<Pick<StepSpan, 'failToPass' | 'unreliable'> | DropReason> {
  const runAlone = (files: Files, tests: TestRef[], seed: number) =>
    testRunner.run('repeats', files, { files: filesHolding(tests), tests: tests.map(({ id }) => id), seed })
  const unreliable = new Map<string, string>()
  // With other runners a repeat here shows nothing that the proof's own second run of each side will not.
  const canVary = paths.suites.some(({ runner }) => runner?.variesRuns)
  // Code that does not load, or that hangs, does so under any seed.
  const couldVary = ({ id }: TestRef) =>
    before.tests.has(id) && !before.tests.get(id)?.message?.includes('within its time limit')
  const isLacking = ({ id }: TestRef) => lacksName.test(before.tests.get(id)?.message ?? '')

  // An unchanged test may fail for a new fixture or a known bug, which counts, or by chance or another test's side effect, which does not.
  // Where the step rests on such tests alone, a flaky one has one chance in 256 at most to get through the repeats.
  const schedule = [mixed, now].flatMap((tree) => seeds.map((seed) => [tree, seed] as const))
  let steady = unchangedFailing
  for (const [tree, seed] of newFailing.length > 0 ? schedule.slice(0, 1) : schedule) {
    const toRepeat = steady.filter((test) => couldVary(test) && (seed === seeds[0] || !isLacking(test)))
    if (toRepeat.length === 0) break
    const run = await runAlone(tree, toRepeat, seed)
    const flipped = toRepeat.filter(({ id }) => passes(run, id) !== (tree === now))
    steady = steady.filter((test) => !flipped.includes(test))
    // A test that passes as soon as it runs alone was failed by another test, and is not flaky itself.
    const isSideEffect = canVary && tree === mixed && seed === seeds[0]
    if (!isSideEffect) for (const { id } of flipped) unreliable.set(id, 'it passes and fails on the same code')
  }
  const tests = [...newFailing, ...steady]
  if (tests.length === 0)
    return { kind: failsByChance, detail: 'they are unchanged, and pass when run again', unreliable }

  if (!canVary) return { failToPass: tests, unreliable }

  const watched = [...tests.filter(couldVary), ...newPassing]
  const repeats: TreeResults[] = []
  const varies = () => repeats.some((run) => watched.some(({ id }) => passes(run, id) !== passes(before, id)))
  // Two seeds often agree by chance. New tests that pass beside ones that fail are the usual sign that the seed matters.
  const least = !newFailing.some(couldVary) || newFailing.some(isLacking) ? 0 : newPassing.length > 0 ? 2 : 1
  for (const seed of seeds) if (repeats.length < least || varies()) repeats.push(await runAlone(mixed, watched, seed))
  tests.push(...newPassing.filter(({ id }) => repeats.some((run) => run.tests.get(id)?.outcome === 'failed')))
  for (const seed of varies() ? seeds : seeds.slice(0, 1)) {
    const run = await runAlone(now, tests, seed)
    for (const { id } of tests)
      if (!passes(run, id)) unreliable.set(id, 'it does not pass on the reference alone and under every seed')
  }
  const failToPass = tests.filter(({ id }) => !unreliable.has(id))
  if (failToPass.length === 0) return { kind: 'its tests do not pass every time', detail: tests[0]?.id, unreliable }
  if (repeats.some((run) => failToPass.every(({ id }) => passes(run, id))))
    return { kind: failsByChance, detail: 'they pass under another seed, or alone' }
  return { failToPass, unreliable }
}
