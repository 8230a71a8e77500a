import { hasTestName } from '../../runners/index.js'
import { blobOf, type Files, filterFiles, overlayFiles } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import { idSet, type SuiteResults } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { stepsInForce, testFilesOf } from '../trees/grading-trees.js'

/** A sealed newer version of a tracked test goes onto the branch, where the old one would be red. */
export async function sealedToDeliver(
  grader: GradingContext,
  { step, kept, startResults: survey }: GradeRequest,
  { snapshot, sealed, results }: { snapshot: Files; sealed: Files; results: SuiteResults },
): Promise<Files> {
  const { runtime: host, start, surface, chain } = grader
  const first = await host.store.files(start.tree)
  const inForce = stepsInForce(grader, kept, step)
  const toCome = chain.steps.filter((other) => !inForce.includes(other)).flatMap(({ files }) => files)
  const red = idSet(survey.failed)
  const before = kept.at(-1)?.verdict.delivers ?? {}
  const isDue = (path: string, entry: string) => {
    const tracked = first.get(path) ?? start.committed[path]
    if (!tracked || blobOf(tracked) === blobOf(entry)) return false
    if (!surface.has(path) && !Object.hasOwn(start.committed, path)) return false
    // It would show a later step its check, or turn the branch red with the tests of one that was set aside.
    const isStillSealed = toCome.some(({ from, to }) => to === path && grader.sealed.get(from) === entry)
    const isRed = [...results.tests.values()].some(
      ({ id, file, outcome }) => file === path && outcome === 'failed' && !red.has(id),
    )
    return !isStillSealed && !isRed
  }
  const due = filterFiles(sealed, isDue)
  const checks = chain.steps.flatMap(testFilesOf)
  const isSupport = (path: string) =>
    surface.has(path) &&
    !first.has(path) &&
    !checks.includes(path) &&
    !hasTestName(path) &&
    !isWithin(path, chain.settings.checks)
  const support = filterFiles(sealed, (path) => due.size > 0 && isSupport(path))
  const all = overlayFiles(new Map(Object.entries(before)), overlayFiles(support, due))

  // Once an agent has been handed the new version, the file is its own again.
  const trees = all.size > 0 ? await Promise.all(kept.map(({ tree }) => host.store.files(tree))) : []
  const wasHandedOver = (path: string, entry: string) => trees.some((tree) => tree.get(path) === entry)
  return filterFiles(all, (path, entry) => !wasHandedOver(path, entry) && snapshot.get(path) !== entry)
}
