import { changedPaths, type Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { passes, passing, type TreeResults } from '../environment/results.js'
import { applyChange } from '../history/patches.js'
import { type CommitRange, filesHolding, readEnds, type StepSpan } from '../steps/commit-range.js'
import { readTestVersions } from './test-tracker.js'

/**
 * What happens when a step's change is made on the start tree, with no step before it: its tests pass, or fail although
 * all of it applied, or fail with a part of it left out because it edits lines that have changed since the start.
 */
export type OutcomeOnStart = 'passes' | 'fails' | 'conflicts'

/** The test files that a step changes or is graded by. Undefined for all of them. */
export async function findStepTestFiles({ trees, paths }: CommitRange, span: StepSpan): Promise<string[] | undefined> {
  const [old, now] = await readEnds(trees, span)
  const changed = changedPaths(old, now).filter(paths.isTest)
  const own = filesHolding(span.failToPass)
  // A helper or a fixture may change what any test asks for.
  if (!own || !changed.every(paths.holdsTests)) return undefined
  return [...new Set([...own, ...changed.filter((path) => now.has(path))])]
}

/** Runs a step's own tests, and the others that it adds, changes or repairs, on the untouched start tree. */
export async function runOnStartTree(range: CommitRange, start: Files, span: StepSpan): Promise<TreeResults> {
  const { trees, testRunner, paths } = range
  const [old, now] = await readEnds(trees, span)
  const known = new Set((await readPassingTests(range, old)).map(({ fingerprint }) => fingerprint))
  const added = (await readPassingTests(range, now)).filter(({ fingerprint }) => !known.has(fingerprint))
  return testRunner.run('fairness', await paths.withTestsOf(start, now), {
    files: await findStepTestFiles(range, span),
    tests: [...new Set([...span.failToPass, ...added].map(({ id }) => id))],
  })
}

export async function readPassingTests({ testRunner, sourceIndex, paths }: CommitRange, tree: Files) {
  return readTestVersions(sourceIndex, tree, passing(await testRunner.run('finding', tree), paths))
}

export async function applyOnStartTree({ trees, paths }: CommitRange, start: Files, span: StepSpan) {
  const [old, now] = await readEnds(trees, span)
  return applyChange(trees, old, now, start, paths.isSolution)
}

/** Makes a step's change on the start tree and runs its tests. Gives a function that tells the outcome for any of them. */
export async function testWithoutEarlierSteps(range: CommitRange, start: Files, span: StepSpan) {
  const { trees, testRunner, paths } = range
  const [old, now] = await readEnds(trees, span)
  if (changedPaths(start, old).length === 0) return (): OutcomeOnStart => 'passes'
  const { files, isClean } = await applyOnStartTree(range, start, span)
  const tree = await paths.withTestsOf(files, now)
  const selection = { files: filesHolding(span.failToPass), tests: span.failToPass.map(({ id }) => id) }
  const running = files === start ? runOnStartTree(range, start, span) : testRunner.run('dependence', tree, selection)
  const results = await running
  return (tests: TestRef[]): OutcomeOnStart =>
    tests.every(({ id }) => passes(results, id)) ? 'passes' : isClean ? 'fails' : 'conflicts'
}
