import { changedPaths, type Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { passes, passing, type TreeResults } from '../environment/results.js'
import { applyChange } from '../history/patches.js'
import { type CommitRange, filesHolding, readEnds, type StepSpan } from '../steps/commit-range.js'
import { readTestVersions } from './test-tracker.js'

/**
 * How a step's change fares when it is made on the start tree, with no step before it: its tests pass, or fail although
 * all of it applied, or fail with a part of it left out because it edits lines that have changed since the start.
 */
export type ResultWithoutEarlierSteps = 'passes' | 'fails' | 'conflicts'

/** The test files that a step changes or is judged by. */
export async function relevantTestFiles(
  { context, paths }: CommitRange,
  span: StepSpan,
): Promise<string[] | undefined> {
  const [old, now] = await readEnds(context.trees, span)
  // A helper or a fixture may change what any test asks for.
  if (changedPaths(old, now).some((path) => paths.isTest(path) && !paths.holdsTests(path))) return undefined
  const own = filesHolding(span.failToPass)
  return (
    own && [...new Set([...own, ...changedPaths(old, now).filter((path) => now.has(path) && paths.holdsTests(path))])]
  )
}

/** How a step's own tests, and the others that it adds, changes or mends, run when nothing at all has been done. */
export async function onStartTree(range: CommitRange, start: Files, span: StepSpan): Promise<TreeResults> {
  const { context, testRunner, sourceIndex, paths } = range
  const [old, now] = await readEnds(context.trees, span)
  const passingOn = async (tree: Files) =>
    readTestVersions(sourceIndex, tree, passing(await testRunner.run('finding', tree), paths))
  const known = new Set((await passingOn(old)).map(({ fingerprint }) => fingerprint))
  const tests = [...span.failToPass, ...(await passingOn(now)).filter(({ fingerprint }) => !known.has(fingerprint))]
  return testRunner.run('fairness', await paths.withTestsOf(start, now), {
    files: await relevantTestFiles(range, span),
    tests: [...new Set(tests.map(({ id }) => id))],
  })
}

export async function applyOnStartTree({ context, paths }: CommitRange, start: Files, span: StepSpan) {
  const [old, now] = await readEnds(context.trees, span)
  return applyChange(context.trees, old, now, start, paths.isSolution)
}

/** Makes a step's change on the start tree. Gives a way to tell how that went for any of its tests. */
export async function testOnStartTree(
  range: CommitRange,
  start: Files,
  span: StepSpan,
): Promise<(tests: TestRef[]) => ResultWithoutEarlierSteps> {
  const { context, testRunner, paths } = range
  if (changedPaths(start, await context.trees.of(span.base)).length === 0) return () => 'passes'
  const { files, isClean } = await applyOnStartTree(range, start, span)
  const tree = await paths.withTestsOf(files, await context.trees.of(span.end))
  const wish = { files: filesHolding(span.failToPass), tests: span.failToPass.map(({ id }) => id) }
  const run = files === start ? await onStartTree(range, start, span) : await testRunner.run('dependence', tree, wish)
  return (tests) => (tests.every(({ id }) => passes(run, id)) ? 'passes' : isClean ? 'fails' : 'conflicts')
}
