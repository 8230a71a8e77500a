import { changedPaths, type Files } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { passes, passing, type TreeResults } from '../environment/results.js'
import { carryOver } from '../history/patches.js'
import { type CommitRange, endsOf, filesOf, type StepSpan } from '../steps/commit-range.js'
import { versionsOf } from './test-tracker.js'

/**
 * How a step's change fares when it is made on the start tree, with no step before it: its tests pass, or fail although
 * all of it applied, or fail with a part of it left out because it edits lines that have changed since the start.
 */
export type Alone = 'passes' | 'fails' | 'conflicts'

/** The test files that a step changes or is judged by. */
export async function filesInPlay({ dig, paths }: CommitRange, span: StepSpan): Promise<string[] | undefined> {
  const [old, now] = await endsOf(dig.trees, span)
  // A helper or a fixture may change what any test asks for.
  if (changedPaths(old, now).some((path) => paths.isTest(path) && !paths.holdsTests(path))) return undefined
  const own = filesOf(span.failToPass)
  return (
    own && [...new Set([...own, ...changedPaths(old, now).filter((path) => now.has(path) && paths.holdsTests(path))])]
  )
}

/** How a step's own tests, and the others that it adds, changes or mends, run when nothing at all has been done. */
export async function onStart(stretch: CommitRange, start: Files, span: StepSpan): Promise<TreeResults> {
  const { dig, lab, library, paths } = stretch
  const [old, now] = await endsOf(dig.trees, span)
  const passingOn = async (tree: Files) => versionsOf(library, tree, passing(await lab.run('finding', tree), paths))
  const known = new Set((await passingOn(old)).map(({ print }) => print))
  const tests = [...span.failToPass, ...(await passingOn(now)).filter(({ print }) => !known.has(print))]
  return lab.run('fairness', await paths.under(start, now), {
    files: await filesInPlay(stretch, span),
    tests: [...new Set(tests.map(({ id }) => id))],
  })
}

export async function appliedAlone({ dig, paths }: CommitRange, start: Files, span: StepSpan) {
  const [old, now] = await endsOf(dig.trees, span)
  return carryOver(dig.trees, old, now, start, paths.isSolution)
}

/** Makes a step's change on the start tree. Gives a way to tell how that went for any of its tests. */
export async function tryAlone(
  stretch: CommitRange,
  start: Files,
  span: StepSpan,
): Promise<(tests: TestRef[]) => Alone> {
  const { dig, lab, paths } = stretch
  if (changedPaths(start, await dig.trees.of(span.base)).length === 0) return () => 'passes'
  const { files, isClean } = await appliedAlone(stretch, start, span)
  const tree = await paths.under(files, await dig.trees.of(span.end))
  const wish = { files: filesOf(span.failToPass), tests: span.failToPass.map(({ id }) => id) }
  const run = files === start ? await onStart(stretch, start, span) : await lab.run('dependence', tree, wish)
  return (tests) => (tests.every(({ id }) => passes(run, id)) ? 'passes' : isClean ? 'fails' : 'conflicts')
}
