import { type Failure, type Files, modeOf, notRun } from '../../store/index.js'
import { replaceUnits, splitIntoUnits } from '../../support/index.js'
import { filesOf, namesTest, readStoredText } from '../../test-environment/index.js'
import type { FilesBefore } from '../protection/revert-edits.js'
import type { RequiredRun } from '../required/run-required.js'
import { withRenamesFollowed } from '../trees/renamed-modules.js'
import { titleOf } from './compare-units.js'
import type { SurfaceEdit } from './surface-edits.js'

/**
 * An edit that reads as harmless may still be why a test passes, as when a new test patches what an old one uses. So where
 * the edits that were `found` do not account for a failure, the rest of the agent's edits are shown too.
 */
export async function findRemainingEdits(
  run: RequiredRun,
  found: SurfaceEdit[],
  { failures, reverted }: { failures: Failure[]; reverted: FilesBefore },
): Promise<SurfaceEdit[]> {
  const { earlier, edits } = run
  if (found.length > 0 ? !(await failsUnedited(run, found, failures)) : failures.length === 0) return []
  if (found.length === 0 && reverted.size > 0)
    return [...reverted].map(([path, before]) => ({ path, before, after: edits.snapshot.get(path) }))

  const own = await findEditsBeside(run, found, edits.base, edits.own)
  const isFailing = ({ path }: SurfaceEdit) => failures.some(({ test }) => test.startsWith(path))
  // With no other edit to hide behind, the cause is most likely in the files that fail, unless those have moved.
  const failing = found.length === 0 ? own.filter(isFailing) : []
  if (failing.length > 0 && failing.every(({ after }) => after)) return failing

  const testFiles = filesOf(earlier.delivered.values())
  const ofEarlierSteps = edits.unfrozen.filter((path) => !edits.allowed.includes(path) && !edits.own.includes(path))
  const suspects = ofEarlierSteps.filter((path) => own.length === 0 || !testFiles.has(path))
  return [...own, ...(await findEditsBeside(run, found, edits.frozen, suspects))]
}

/** Whether a test fails without the agent's edits, though `found` has none to it, to the rest of its file or to a helper. */
async function failsUnedited({ grading, earlier, edits }: RequiredRun, found: SurfaceEdit[], failures: Failure[]) {
  const testFiles = filesOf(earlier.delivered.values())
  for (const { test: id } of failures.filter(({ message }) => message !== notRun)) {
    const file = earlier.delivered.get(id)?.file ?? ''
    const mayBeCause = ({ path, unit }: SurfaceEdit) =>
      unit?.old?.isTest ? path === file && namesTest(titleOf(unit.old), id) : path === file || !testFiles.has(path)
    const entry = edits.base.get(file)
    if (!entry || found.some(mayBeCause)) continue
    // A test whose title is computed cannot be told from the edited ones in its file.
    if (!found.some(({ path }) => path === file)) return true
    const units = splitIntoUnits(file, await readStoredText(grading.runtime.store, entry)) ?? []
    const isEdited = (name: string) => found.some(({ path, unit }) => path === file && unit?.old?.name === name)
    if (units.some(({ isTest, name }) => isTest && !isEdited(name) && namesTest(name, id))) return true
  }
  return false
}

/** How the snapshot differs from `version` at `paths`, beyond the edits that were `found`. */
async function findEditsBeside({ grading, edits }: RequiredRun, found: SurfaceEdit[], version: Files, paths: string[]) {
  const { store } = grading.runtime
  const old = await withRenamesFollowed(grading, await grading.surface.freeze(edits.snapshot, version), edits.snapshot)
  const remaining: SurfaceEdit[] = []
  for (const path of paths) {
    const shown = found.filter((edit) => edit.path === path)
    if (shown.some(({ unit }) => !unit)) continue
    let before = old.get(path)
    if (before && shown.length > 0) {
      const replacements = shown.map(({ unit }) => ({ find: unit?.old, put: unit?.now }))
      before = await store.add(
        replaceUnits(path, await readStoredText(store, before), replacements).text,
        modeOf(before),
      )
    }
    if (before !== edits.snapshot.get(path)) remaining.push({ path, before, after: edits.snapshot.get(path) })
  }
  return remaining
}
