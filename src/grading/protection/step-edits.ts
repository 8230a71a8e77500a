import { posix } from 'node:path'
import { isCodeFile } from '../../runners/index.js'
import { changedPaths, type Files, overlayFiles, type TreeId, type Verdict } from '../../store/index.js'
import { filesOf, pathMatcher, readStoredText, viewTree, viewTreeUncached } from '../../test-environment/index.js'
import { type Grading, type GradingContext, stepsInForce } from '../context.js'
import { moduleNameOf } from '../imports/follow-renames.js'
import { findImporters } from '../imports/importers.js'
import { collectRequiredTests } from '../required/required-tests.js'
import { readFrozenTree } from '../trees/grading-trees.js'
import { renamesIn, withRenamesFollowed } from '../trees/renamed-modules.js'
import { findTestsOfNewPackages } from './new-packages.js'
import { findAlteredFiles, findMovedFiles, findReworkedFiles, type TestChange } from './test-edits.js'

/** Source of which a part is frozen: Rust's inline tests, and some macros of C's headers. */
const productSource = /\.(rs|h|hh|hpp|hxx|inc|inl|ipp)$/

/** What a snapshot has done to the test surface. */
export interface StepEdits {
  base: Files
  snapshot: Files
  /** The start tree, with what has been approved since. */
  frozen: Files
  /** Every path that the step has changed, and the same with their texts. */
  changed: string[]
  all: TestChange
  /** Where the surface differs from the frozen one, through this step or earlier ones. */
  unfrozen: string[]
  /** Paths at which the agent's version needs nobody's approval, since the plan replaces them or they are product code. */
  exempt: string[]
  moves: NonNullable<Verdict['moves']>
  /** The exempt and moved paths, and the tests of new packages, at which the agent's version becomes the frozen one. */
  allowed: string[]
  /** Where this step has changed the surface, apart from exempt paths. */
  own: string[]
  /** Those of them at which the change could weaken an existing test: all but new tests, new data and moves. */
  mayWeaken: string[]
  /** Existing files that have lost or changed something, for the summary. */
  altered: string[]
}

export async function findStepEdits(grading: Grading, tree: TreeId): Promise<StepEdits> {
  const { runtime, surface, startFiles, step, kept, startResults } = grading
  const { store } = runtime
  const [base, snapshot, frozen] = await Promise.all([
    store.files(grading.base),
    store.files(tree),
    readFrozenTree(grading),
  ])
  const [changed, unfrozen] = [changedPaths(base, snapshot), await surface.edits(snapshot, frozen)]
  const asFound = await surface.freeze(snapshot, base)
  const after = viewTree(store, snapshot)
  const asWritten = { before: viewTree(store, asFound), after, paths: changedPaths(asFound, snapshot) }

  const { delivered } = collectRequiredTests(startResults, kept, stepsInForce(grading))
  const testFiles = filesOf(delivered.values())
  const product = step.ledger ? [] : await findProductNamedLikeTests(grading, [startFiles, base, snapshot])
  const holdsTests = (path: string) => testFiles.has(path)
  const moved = grading.hiddenTestsOnly ? [] : await findMovedFiles(asWritten, holdsTests, renamesIn(grading, snapshot))
  // An import that follows a renamed module is no change to a test.
  const asMoved = new Map(moved.map(({ from, to }) => [from, snapshot.get(to) ?? '']))
  const viewFollowed = async (files: Files) =>
    viewTree(store, overlayFiles(await withRenamesFollowed(grading, files, snapshot), asMoved))
  const change = { ...asWritten, before: await viewFollowed(asFound) }
  // A runner objects to a snapshot whose test has gone.
  const isPartOfTest = (path: string) =>
    moved.some(
      ({ from }) => testFiles.has(from) && (path === from || posix.basename(path) === `${posix.basename(from)}.snap`),
    )
  const moves = moved.map(({ from, to }) => ({
    from,
    to,
    was: base.get(from) ?? '',
    entry: snapshot.get(to) ?? '',
    holdsTests: isPartOfTest(from),
  }))
  const isReplaced = pathMatcher(step.replaces.patterns)
  const replaced = [...unfrozen, ...change.paths].filter(isReplaced)
  const exempt = [...new Set([...product.filter((path) => !testFiles.has(path)), ...replaced])]
  // What earlier steps added to a file does not become frozen by moving.
  const frozenMoves = moves
    .filter(({ from, was }) => frozen.get(from) === was)
    .flatMap(({ from, to, holdsTests }) => (holdsTests ? [from, to] : to))

  const isSetting = (path: string) =>
    surface.isSetting(path) || (surface.isMixed(path) && !testFiles.has(path) && !productSource.test(path))
  const [lossy, reworked] = await Promise.all([findAlteredFiles(change), findReworkedFiles(change)])
  const own = change.paths.filter((path) => !exempt.includes(path))
  const ofNewPackages = await findTestsOfNewPackages(grading, base, snapshot, own)
  const isAltered = (path: string) => lossy.includes(path) || (isSetting(path) && base.has(path))
  const isRisky = (path: string) => isAltered(path) || isSetting(path) || reworked.includes(path)
  return {
    base,
    snapshot,
    frozen,
    changed,
    all: { before: await viewFollowed(base), after, paths: changed },
    unfrozen,
    exempt,
    moves,
    allowed: unfrozen.filter((path) => [exempt, frozenMoves, ofNewPackages].some((paths) => paths.includes(path))),
    own,
    altered: change.paths.filter((path) => isAltered(path) && !product.includes(path)),
    mayWeaken: own.filter(
      (path) => isRisky(path) && !ofNewPackages.includes(path) && !moves.some(({ from }) => from === path),
    ),
  }
}

const declaresTests =
  /^\s*(async )?def test|^\s*(await )?(test|it|describe)(\.\w+)*\(|['"]node:test['"]|^func Test|#\[test\]|TestCase|@Test/m

/**
 * The changed files that are only named like tests, such as `ab_test.py`: they hold no test, and the product imports them.
 * That is asked of the first of `trees` to have the file, so that an import added later frees no helper of the tests.
 */
async function findProductNamedLikeTests(
  { runtime: { store }, surface }: GradingContext,
  trees: [Files, Files, Files],
) {
  const [start, , snapshot] = trees
  const firstWith = (path: string) => trees.find((tree) => tree.has(path))
  const changed = changedPaths(start, snapshot).filter(
    (path) => surface.has(path) && !surface.isSetting(path) && isCodeFile(path),
  )
  if (changed.length === 0) return []
  const stems = new Set([...start.keys()].filter((path) => surface.has(path)).map(moduleNameOf))
  const candidates: string[] = []
  // A new `helpers.js` would be found before `helpers.ts`.
  for (const path of changed.filter((each) => start.has(each) || !stems.has(moduleNameOf(each))))
    if (!declaresTests.test(await readStoredText(store, firstWith(path)?.get(path) ?? ''))) candidates.push(path)
  const product: string[] = []
  for (const tree of new Set(trees)) {
    let open = candidates.filter((path) => firstWith(path) === tree)
    let importers = [...tree.keys()].filter((path) => isCodeFile(path) && !surface.has(path))
    while (open.length > 0 && importers.length > 0) {
      importers = [...(await findImporters(viewTreeUncached(store, tree), importers, open)).keys()]
      product.push(...importers)
      open = open.filter((path) => !product.includes(path))
    }
  }
  return product
}
