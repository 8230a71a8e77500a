import { replaceSuppressions } from '../../runners/index.js'
import {
  changedPaths,
  type EditToApprove,
  editKinds,
  type Failure,
  type Files,
  overlayFiles,
  takeFrom,
  type Verdict,
} from '../../store/index.js'
import { clip, groupBy } from '../../support/index.js'
import { namesTest, titlesOf, viewTree } from '../../test-environment/index.js'
import type { BranchRun } from '../delivered/run-branch.js'
import type { FilesBefore } from '../protection/revert-edits.js'
import { missingFromReport, wasSkipped } from '../required/compare-results.js'
import type { RequiredRun } from '../required/run-required.js'
import { withRenamesFollowed } from '../trees/renamed-modules.js'
import { drawEdits } from './draw-edits.js'
import { findRemainingEdits } from './remaining-edits.js'
import { findSurfaceEdits, type SurfaceEdit } from './surface-edits.js'

const longestDiff = 100_000

interface ApprovalFindings {
  /** What fails without the edits. */
  failures: Failure[]
  /** The scripts and settings that commands pass only with. */
  reverted: FilesBefore
  /** The edits of earlier steps that this one depends on. */
  earlierEdits: SurfaceEdit[]
}

/** What a person is asked to approve. */
export async function describeEdits(
  run: RequiredRun,
  branch: BranchRun,
  { failures, reverted, earlierEdits }: ApprovalFindings,
): Promise<NonNullable<Verdict['needsApproval']>> {
  const { grading, edits } = run
  const after = overlayFiles(edits.snapshot, branch.delivered?.delivers ?? new Map())
  const found = [...(await findOwnEdits(run, branch.lost, reverted, after)), ...earlierEdits]
  const remaining = await findRemainingEdits(run, found, {
    failures: failures.filter(({ message }) => !isGone(message)),
    reverted,
  })
  const drawn = await drawEdits(grading.runtime.store, [...found, ...remaining])

  const byKind = groupBy([...drawn, ...findGeneratedTests(run, failures, drawn)], ({ kind, path }) => `${kind} ${path}`)
  const changes = [...byKind.values()]
    .map((parts) => ({
      ...parts[0],
      tests: [...new Set(parts.flatMap(({ tests }) => tests))],
      diff: clip(parts.flatMap(({ diff }) => diff || []).join('\n'), longestDiff),
    }))
    .sort((a, b) => editKinds.indexOf(a.kind) - editKinds.indexOf(b.kind) || a.path.localeCompare(b.path))
  const byPath = groupBy(
    changes.filter(({ diff }) => diff),
    ({ path }) => path,
  )
  const diffs = [...byPath].flatMap(([path, parts]) => [
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}`,
    ...parts.map(({ diff }) => diff),
  ])
  return { paths: [...byPath.keys()], failures, diff: clip(diffs.join('\n'), longestDiff), changes }
}

const isGone = (message: string) => message === missingFromReport || message.startsWith(wasSkipped)

async function findOwnEdits(run: RequiredRun, lost: Failure[], reverted: FilesBefore, after: Files) {
  const { grading, edits } = run
  const asFound = await grading.surface.freeze(edits.snapshot, edits.base)
  const isMoved = (path: string) => edits.moves.some(({ from, to }) => path === from || path === to)
  const own = run.isReviewed || run.keepsFrozenTests ? edits.own.filter((path) => !isMoved(path)) : []
  // Tests may also be lost from a source file, which is no part of the surface, or to a sealed version of their file.
  const losers = changedPaths(edits.base, after).filter((path) => lost.some(({ test }) => test.startsWith(path)))
  const old = new Map([...reverted].flatMap(([path, entry]) => (entry ? [[path, entry] as const] : [])))
  const withReverted = takeFrom(takeFrom(after, edits.base, losers), old, reverted.keys())
  // A manifest may have edits of both sorts.
  const ownOfMixed = await grading.surface.freeze(withReverted, takeFrom(withReverted, asFound, own))
  const before = await withRenamesFollowed(grading, ownOfMixed, edits.snapshot)
  const found = await findSurfaceEdits(grading, before, after, [...own, ...losers, ...reverted.keys()])

  // Comments are no part of a test, but one that silences a tool must be seen.
  const readSuppressions = async (files: Files, path: string) => {
    const suppressions: string[] = []
    replaceSuppressions((await viewTree(grading.runtime.store, files).read(path)) ?? '', (each) =>
      String(suppressions.push(each)),
    )
    return suppressions
  }
  for (const path of [...old.keys()].filter((each) => !found.some((edit) => edit.path === each && !edit.unit))) {
    const [had, has] = await Promise.all([readSuppressions(old, path), readSuppressions(after, path)])
    if (has.length > had.length) found.push({ path, before: old.get(path), after: after.get(path) })
  }
  return found
}

/** Tests that are gone or skipped though nobody edited them, as when they are generated from the product's data. */
function findGeneratedTests({ earlier, edits }: RequiredRun, failures: Failure[], drawn: EditToApprove[]) {
  return failures.flatMap(({ test: id, message }): EditToApprove | [] => {
    const test = earlier.delivered.get(id) ?? earlier.tests.get(id)
    if (!test || !isGone(message)) return []
    const isShown = drawn.some(({ path, tests }) => path === test.file && tests.some((title) => namesTest(title, id)))
    if (isShown) return []
    const isDeleted =
      !edits.snapshot.has(test.file) || drawn.some(({ kind, path }) => kind === 'deleted' && path === test.file)
    const kind = message !== missingFromReport ? 'skipped' : isDeleted ? 'deleted' : 'parameters'
    return { kind, path: test.file, tests: [titlesOf(test).join(' > ')], diff: '' }
  })
}
