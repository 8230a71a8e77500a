import { changedPaths, type Failure, type Files, type Verdict } from '../../store/index.js'
import { groupIds, idSet, listIds, namesTest } from '../../test-environment/index.js'
import type { BranchRun } from '../delivered/run-branch.js'
import { afterMoves, runPinnedVersion } from '../protection/earlier-versions.js'
import { type RequiredRun, runRequired } from '../required/run-required.js'
import type { GradedWork } from '../required/run-step-checks.js'
import { withRenamesFollowed } from '../trees/renamed-modules.js'
import { titleOf } from './compare-units.js'
import { findSurfaceEdits, type SurfaceEdit, takeBackEdits } from './surface-edits.js'

/** What an approval of a step's edits does about those of earlier steps, which nobody has approved. */
export interface SettledEdits {
  /** With the tests that the approval freezes, and the earlier versions that go on guarding. */
  verdict: Verdict
  /** The earlier edits that the step does not pass without. The approval covers them too. */
  needed: SurfaceEdit[]
}

/**
 * An approval freezes the agent's tests with the unapproved edits of earlier steps taken back, so those go on being guarded
 * against. Where the step does not pass so, the edits that may be why are added to the approval, the likeliest first.
 */
export async function settleEarlierEdits(run: RequiredRun, branch: BranchRun, work: GradedWork): Promise<SettledEdits> {
  const pins = await findUnapprovedEdits(run)
  const all = pins.flatMap(({ edits }) => edits)
  const needed = new Set<SurfaceEdit>(run.keepsFrozenTests ? all : [])
  while (needed.size < all.length) {
    const versions = await takeBack(run, pins, needed)
    if (needed.size === all.length) break
    const { verdict, failures } = await runWithoutEdits(run, branch, work, versions)
    if (failures.length === 0) return { verdict, needed: all.filter((edit) => needed.has(edit)) }
    const open = all.filter((edit) => !needed.has(edit))
    for (const edit of findSuspects(open, failures)) needed.add(edit)
  }
  return { verdict: run.verdict, needed: all }
}

/** The edits that one step made without approval, and the tests that it may have weakened. */
type UnapprovedEdits = Pick<NonNullable<Verdict['pinned']>, 'tests'> & { edits: SurfaceEdit[] }

/** For each pinned version, oldest first, the edits that lead from it to the next. */
async function findUnapprovedEdits({ grading, earlier, edits }: RequiredRun): Promise<UnapprovedEdits[]> {
  const found: UnapprovedEdits[] = []
  let next = afterMoves(edits.base, { tests: [], moves: edits.moves }).files
  for (const pin of earlier.pinned.toReversed()) {
    const moves = [...pin.moves, ...edits.moves]
    const version = afterMoves(await grading.runtime.store.files(pin.tree), { tests: listIds(pin.tests), moves })
    const pinnedPaths = pin.paths.map((path) => moves.reduce((at, { from, to }) => (at === from ? to : at), path))
    // A test may have moved to a new file as it changed.
    const newPaths = changedPaths(version.files, next).filter(
      (path) => !version.files.has(path) && grading.surface.has(path) && !earlier.isRetiredFile(path),
    )
    const paths = [...pinnedPaths, ...newPaths].filter((path) => !edits.exempt.includes(path))
    const follow = (files: Files) => withRenamesFollowed(grading, files, edits.snapshot)
    const [before, after] = await Promise.all([follow(await grading.surface.freeze(next, version.files)), follow(next)])
    const isLive = ({ unit }: SurfaceEdit) => !unit?.old?.isTest || unit.now !== undefined
    // A test that is gone was let go by a person or by the plan.
    const live = (await findSurfaceEdits(grading, before, after, paths)).filter(isLive)
    found.unshift({ tests: groupIds(version.tests), edits: live })
    next = version.files
  }
  return found
}

type VersionWithoutEdits = UnapprovedEdits & { files: Files }

/** The snapshot without each step's edits and those after them, oldest first. What cannot be taken back joins `needed`. */
async function takeBack({ grading, edits }: RequiredRun, pins: UnapprovedEdits[], needed: Set<SurfaceEdit>) {
  const versions: VersionWithoutEdits[] = []
  for (const pin of pins.toReversed()) {
    const open = pin.edits.filter((edit) => !needed.has(edit))
    const { files, stuck } = await takeBackEdits(grading, versions[0]?.files ?? edits.snapshot, open)
    for (const edit of stuck) needed.add(edit)
    const takenBack = open.filter((edit) => !needed.has(edit))
    if (takenBack.length > 0) versions.unshift({ tests: pin.tests, edits: takenBack, files })
  }
  return versions
}

async function runWithoutEdits(
  run: RequiredRun,
  branch: BranchRun,
  work: GradedWork,
  versions: VersionWithoutEdits[],
): Promise<{ verdict: Verdict; failures: Failure[] }> {
  const { grading, edits } = run
  const { store } = grading.runtime
  const adoptedFrom = await store.write(versions[0]?.files ?? edits.snapshot)
  const { verdict } = await runRequired({ ...grading, ...grading.asOpened }, work, edits, {
    isReviewed: true,
    adoptedFrom,
  })
  if (verdict.failures.length > 0) return { verdict, failures: verdict.failures }
  const gone = new Set([...branch.lost.map(({ test }) => test), ...verdict.retired])
  const frozen = new Set([...run.earlier.tests.keys(), ...idSet(verdict.joined)])
  const pins: NonNullable<Verdict['pins']> = []
  for (const version of versions) {
    const hasJustRun = (id: string) => version === versions[0] && frozen.has(id)
    const wanted = listIds(version.tests).filter(({ id }) => !gone.has(id) && !hasJustRun(id))
    const { failures, tests } = await runPinnedVersion(run, branch, version.files, wanted)
    if (failures.length > 0) return { verdict, failures }
    const paths = new Set(version.edits.flatMap(({ path, unit }) => [path, unit?.now?.path ?? path]))
    pins.push({ tree: await store.write(version.files), paths: [...paths], tests: groupIds(tests) })
  }
  return { verdict: { ...verdict, adoptedFrom, pins }, failures: [] }
}

/** Edits to the very tests that fail, or else to the rest of their files, or else to any helper or setting, or else all. */
function findSuspects(edits: SurfaceEdit[], failures: Failure[]): SurfaceEdit[] {
  const failingIn = ({ path }: SurfaceEdit) => failures.filter(({ test }) => test.startsWith(path))
  const isOfFailingTest = (edit: SurfaceEdit) => {
    const old = edit.unit?.old
    return old?.isTest === true && failingIn(edit).some(({ test }) => namesTest(titleOf(old), test))
  }
  const helpers = edits.filter(({ unit }) => !unit?.old?.isTest)
  const isInFailingFile = (edit: SurfaceEdit) => failingIn(edit).length > 0
  const ranks = [edits.filter(isOfFailingTest), helpers.filter(isInFailingFile), edits.filter(isInFailingFile), helpers]
  return ranks.find((suspects) => suspects.length > 0) ?? edits
}
