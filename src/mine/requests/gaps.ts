import { passes, type TreeResults } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { applyChange } from '../history/patches.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'

export interface SortedGaps {
  /** Gaps without which the step's tests fail. */
  needed: Commit[]
  /** Gaps that cannot be taken out, since later changes edit their lines. The tests may need them. */
  entangled: Commit[]
  /** Gaps that no request has asked for yet. */
  unasked: Commit[]
  /** How the step's test files run on the reference without those. */
  withoutUnasked?: TreeResults
}

/**
 * A gap is a commit that changes the source and ends no step. This takes the gaps out of the reference, to learn
 * which of them the step's tests need. `gaps` are all that are still unasked, oldest first.
 */
export async function sortGaps(
  range: CommitRange,
  span: StepSpan,
  gaps: Commit[],
  files: string[] | undefined,
): Promise<SortedGaps> {
  const { trees, testRunner, paths } = range
  const now = await trees.of(span.end)
  const tryWithout = async (commits: Commit[]) => {
    let withoutGaps = now
    const removed: Commit[] = []
    for (const commit of commits.toReversed()) {
      const [before, after] = await trees.around(commit)
      const undone = await applyChange(trees, after, before, withoutGaps, paths.isSolution)
      if (!undone.isClean) continue
      withoutGaps = undone.files
      removed.unshift(commit)
    }
    const run = withoutGaps === now ? undefined : await testRunner.run('fairness', withoutGaps, { files })
    return { run, removed, isEnough: !run || span.failToPass.every(({ id }) => passes(run, id)) }
  }
  /** Adds to `removedSoFar` as many of the commits as the tests can do without. */
  const findRemovable = async (removedSoFar: Commit[], commits: Commit[]): Promise<Commit[]> => {
    const tried = await tryWithout(gaps.filter((gap) => removedSoFar.includes(gap) || commits.includes(gap)))
    if (tried.isEnough) return tried.removed
    const removable = commits.filter((commit) => tried.removed.includes(commit))
    if (removable.length <= 1) return removedSoFar
    const half = Math.ceil(removable.length / 2)
    return findRemovable(await findRemovable(removedSoFar, removable.slice(half)), removable.slice(0, half))
  }
  const unasked = await findRemovable([], gaps)
  const [{ run }, { removed }] = [await tryWithout(unasked), await tryWithout(gaps)]
  const left = gaps.filter((gap) => !unasked.includes(gap))
  return {
    needed: left.filter((gap) => removed.includes(gap)),
    entangled: left.filter((gap) => !removed.includes(gap)),
    unasked,
    withoutUnasked: run,
  }
}
