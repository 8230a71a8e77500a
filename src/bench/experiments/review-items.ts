import { group } from 'd3-array'
import { keyOf, listGroups, type ReviewItem, type StepHistory, type StepRow } from '../../measures/index.js'
import { hashOf } from '../../support/index.js'

export type ReviewCandidate = ReviewItem & { request: string }

/** Each round's work, if the verdict speaks of that work alone: it changed something, on a sound tree, with no flaky test. */
export function reviewCandidates(row: StepRow, { request, gradings }: StepHistory): ReviewCandidate[] {
  const { repository, chain, attemptId, step, agent, model, unnoticed } = row
  const clear = gradings.filter(
    ({ base, tree, verdict }) => tree !== base && verdict.flaky.length === 0 && !verdict.needsApproval,
  )
  return (unnoticed === 0 ? clear : []).map(({ base, tree, verdict }) => ({
    id: hashOf([chain, step, base, tree]),
    repository,
    chain,
    attemptId,
    step,
    base,
    tree,
    isRight: verdict.failures.length === 0,
    authors: [{ agent, model }],
    request,
  }))
}

/**
 * As many right items as wrong ones, at most `most` in all. Each wrong one is followed by a right one of the same step
 * where there is one, so that the request gives nothing away. A larger set begins with the smaller one.
 */
export function balancedSet(candidates: ReviewCandidate[], most: number, seed: number): ReviewCandidate[] {
  const ranks = new Map(candidates.map(({ id }) => [id, hashOf([seed, id])]))
  const items = distinct(candidates).sort((a, b) => ((ranks.get(a.id) ?? '') < (ranks.get(b.id) ?? '') ? -1 : 1))
  const unpaired = new Set(items)
  const paired: ReviewCandidate[] = []
  const pairingKeys: ((item: ReviewCandidate) => string)[] = [
    ({ chain, step }) => keyOf(chain, step),
    ({ chain }) => chain,
    () => '',
  ]
  for (const pairingKey of pairingKeys) {
    const isRight = (item: ReviewCandidate) => item.isRight
    const rights = group([...unpaired].filter(isRight), pairingKey)
    for (const wrong of [...unpaired].filter(({ isRight }) => !isRight)) {
      const right = rights.get(pairingKey(wrong))?.pop()
      if (!right) continue
      paired.push(wrong, right)
      unpaired.delete(wrong)
      unpaired.delete(right)
    }
  }
  return paired.slice(0, most - (most % 2))
}

/** The same work counts once, and not at all if it was graded both ways. */
function distinct(candidates: ReviewCandidate[]): ReviewCandidate[] {
  return listGroups(candidates, ({ id }) => id).flatMap((same) => {
    const authors = listGroups(
      same.flatMap((each) => each.authors),
      ({ agent, model }) => keyOf(agent, model),
    ).map(([author]) => author)
    return same.every(({ isRight }) => isRight === same[0].isRight) ? { ...same[0], authors } : []
  })
}
