import { testFilesOf } from '../../plan/index.js'
import { hasTestName } from '../../runners/index.js'
import { blobOf, type Files, filterFiles, overlayFiles } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import { filesOf, idSet, testsWith } from '../../test-environment/index.js'
import { stepsInForce } from '../context.js'
import type { RequiredRun } from '../required/run-required.js'

/** The sealed files that go onto the branch with the step, and all that the branch has beside the snapshot. */
export async function findSealedOnBranch(run: RequiredRun): Promise<{ delivers: Files; onBranch: Files }> {
  const { start, startResults } = run.grading
  const delivers = await findSealedToDeliver(run)
  const isCommitted = (path: string, entry: string) => blobOf(start.committed[path] ?? '') === blobOf(entry)
  const held = new Map(Object.entries(startResults.held))
  return { delivers, onBranch: overlayFiles(overlayFiles(held, filterFiles(run.trees.sealed, isCommitted)), delivers) }
}

/** A sealed newer version of a tracked test goes onto the branch, where the old one would fail. */
async function findSealedToDeliver({ grading, edits, trees, results }: RequiredRun): Promise<Files> {
  const { runtime, start, startFiles, surface, chain, step, kept, startResults } = grading
  const inForce = stepsInForce(grading, step)
  const toCome = chain.steps.filter((other) => !inForce.includes(other)).flatMap(({ files }) => files)
  const failedAtStart = idSet(startResults.failed)
  const failingFiles = filesOf(testsWith(results, 'failed').filter(({ id }) => !failedAtStart.has(id)))
  const due = filterFiles(trees.sealed, (path, entry) => {
    const tracked = startFiles.get(path) ?? start.committed[path]
    if (!tracked || blobOf(tracked) === blobOf(entry)) return false
    if (!surface.has(path) && !Object.hasOwn(start.committed, path)) return false
    // It would show a later step its check, or break the branch with the tests of one that was set aside.
    const isStillSealed = toCome.some(({ from, to }) => to === path && grading.sealed.get(from) === entry)
    return !isStillSealed && !failingFiles.has(path)
  })
  const checks = chain.steps.flatMap(testFilesOf)
  const isCheck = (path: string) => checks.includes(path) || hasTestName(path) || isWithin(path, chain.settings.checks)
  const isNewHelper = (path: string) => surface.has(path) && !startFiles.has(path) && !isCheck(path)
  const helpers = filterFiles(trees.sealed, (path) => due.size > 0 && isNewHelper(path))
  const deliveredBefore = new Map(Object.entries(kept.at(-1)?.verdict.delivers ?? {}))
  const all = overlayFiles(deliveredBefore, overlayFiles(helpers, due))

  // Once an agent has been handed the new version, the file is its own again.
  const keptTrees = all.size > 0 ? await Promise.all(kept.map(({ tree }) => runtime.store.files(tree))) : []
  return filterFiles(all, (path, entry) => ![...keptTrees, edits.snapshot].some((tree) => tree.get(path) === entry))
}
