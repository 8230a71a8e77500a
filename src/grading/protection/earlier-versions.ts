import {
  changedPaths,
  type Failure,
  type Files,
  suiteOwner,
  type TreeId,
  takeFrom,
  type Verdict,
} from '../../store/index.js'
import { groupIds, listIds, runTests, selectTests, type TestRef } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { BranchResult } from '../delivered/run-branch.js'
import { prepareSuiteVersion, withoutFlaky } from '../delivered/suite-version.js'
import { runOrBlame } from '../failures/blame.js'
import { compareResults } from '../required/compare-results.js'
import { type RequiredRun, tamperingFailures } from '../required/run-required.js'
import type { StepEdits } from './step-edits.js'

interface Version {
  tree: TreeId
  tests: TestRef[]
  /** The files that have moved since, in order. */
  moves: NonNullable<Verdict['moves']>
}

/**
 * The frozen test surface lacks what steps have added since. Those tests run as the step found them, and as any earlier
 * step found them that changed them without a person's approval. So no test is weakened in one step and broken in the next.
 */
export async function runEarlierVersions(
  first: GradingContext,
  assignment: GradeRequest,
  edits: StepEdits,
  examined: RequiredRun,
  { delivered }: BranchResult,
): Promise<{ failures: Failure[]; flaky: string[]; pinned?: Verdict['pinned'] }> {
  if (!delivered) return { failures: [], flaky: [] }
  const { delivers, onBranch } = delivered
  const { context: grader, earlier: ledger, trees: layout } = examined
  const { base, snapshot, frozen, exempt, mayWeaken: unproven } = edits
  const brought = assignment.step.files.map(({ to }) => to)
  const isOpen = ({ id, file }: TestRef) =>
    !exempt.includes(file) && !delivers.has(file) && !(brought.includes(file) && ledger.isPlanned(id))
  const hasGrown = (await grader.surface.edits(base, frozen)).length > 0
  // A command that is judged as a whole may run any file.
  const isAsFrozen = (file: string) =>
    base.has(file) ? base.get(file) === (layout.sealed.get(file) ?? frozen.get(file)) : !hasGrown
  const isCovered = ({ id, file }: TestRef) => ledger.tests.has(id) && isAsFrozen(file)
  const grown = [...ledger.delivered.values()].filter(
    (test) => isOpen(test) && !isCovered(test) && !onBranch.has(test.file),
  )
  const versions: Version[] = [
    ...ledger.pinned.map(({ tree, tests, moves }) => ({
      tree,
      tests: listIds(tests).filter(isOpen),
      moves: [...moves, ...edits.moves],
    })),
    ...(edits.own.length > 0 ? [{ tree: assignment.base, tests: grown, moves: edits.moves }] : []),
  ]

  const found: { failures: Failure[]; flaky: string[] } = { failures: [], flaky: [] }
  for (const each of versions.filter(({ tests }) => tests.length > 0)) {
    const { files, tests } = afterMoves(await grader.runtime.store.files(each.tree), each)
    const version = takeFrom(files, snapshot, exempt)
    const run = await runOrBlame(first, assignment, () =>
      runVersion(assignment, examined, { snapshot, version, onBranch }, tests),
    )
    found.failures.push(...('blamed' in run ? [run.blamed] : run.failures))
    found.flaky.push(...('blamed' in run ? [] : run.flaky))
  }
  if (unproven.length === 0) return found
  // A helper, a fixture or a setting may bear on any test.
  const holders = new Set([...ledger.delivered.values()].map(({ file }) => file))
  const affected = grown.filter(
    ({ file }) => unproven.includes(file) || !base.has(file) || !unproven.every((path) => holders.has(path)),
  )
  return { ...found, pinned: { tree: assignment.base, paths: unproven, tests: groupIds(affected) } }
}

/** An earlier version follows a file that has moved, since the code that it tests may have moved with it. */
function afterMoves(version: Files, { tests, moves }: Version): { files: Files; tests: TestRef[] } {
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

async function runVersion(
  assignment: GradeRequest,
  { context: grader }: RequiredRun,
  trees: { snapshot: Files; version: Files; onBranch: Files },
  tests: TestRef[],
) {
  const scene = await prepareSuiteVersion(grader, assignment, trees)
  const required = {
    tests: tests.map((test) => ({ ...test, owner: suiteOwner })),
    files: [],
    mustLoad: new Map<string, string>(),
    oldProblems: 'all' as const,
  }
  // Inline tests that have moved to another file are for the delivered suite to find there.
  const moved = new Set(changedPaths(trees.version, trees.snapshot).filter((path) => !scene.grader.surface.has(path)))
  const run = async (files: string[]) => {
    const wanted = selectTests(scene.stage, files)
    const results = await runTests(scene.grader, scene.stage, wanted)
    const isBroken = (file: string) => results.problems.some((problem) => (problem.file ?? file) === file)
    const staying = required.tests.filter(({ id, file }) => results.tests.has(id) || !moved.has(file) || isBroken(file))
    return { wanted, results, unmet: compareResults({ ...required, tests: staying }, results, assignment.step.id) }
  }
  const part = await run(tests.map(({ file }) => file))
  // These tests passed in the whole suite, and may count on what others have left behind.
  const { results, unmet } = part.unmet.length > 0 && !part.wanted.whole?.length ? await run(['']) : part
  const { failures, flaky } = await withoutFlaky(scene, assignment, { unmet, results, version: trees.version })
  return { failures: [...tamperingFailures(scene.stage, assignment.step.id), ...failures], flaky }
}
