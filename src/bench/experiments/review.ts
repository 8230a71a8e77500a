import { group } from 'd3-array'
import type { ProgressOptions } from '../../engine/index.js'
import {
  keyOf,
  listGroups,
  type Review,
  type ReviewItem,
  readReview,
  reviewPath,
  type StepHistory,
  type StepRow,
} from '../../measures/index.js'
import { git, type Store } from '../../store/index.js'
import { clip, clipStart, hashOf, InputError, writeJson } from '../../support/index.js'
import {
  type AskSummary,
  askReviewer,
  type ExperimentDesign,
  loadReviewer,
  type ReviewerQuestion,
  reviewerIdentity,
} from './ask-reviewer.js'
import { withFinishedBenchmark } from './finished-benchmark.js'
import { fenced, parseChoice } from './prompt-format.js'

const longestDiff = 60_000
const longestReason = 2000

export interface ReviewDesign extends ExperimentDesign {
  items?: number
  seed?: number
}

/** Has an agent judge a balanced set of right and wrong work, and adds its verdicts to `review.json`. */
export async function runReview(
  path: string,
  design: ReviewDesign,
  options: ProgressOptions,
): Promise<AskSummary & { review: Review }> {
  const reviewer = await loadReviewer(design)
  return withFinishedBenchmark(path, reviewCandidates, async (finished) => {
    const { folder, store, selected } = finished
    const stored = readReview(folder)
    const { items: most = stored?.most ?? 100, seed = stored?.seed ?? 1 } = design
    const set = balancedSet(selected, most, seed)
    if (set.length === 0) {
      const lacking = selected.some(({ isRight }) => isRight) ? 'wrong' : 'right'
      throw new InputError(
        `${path} has no ${lacking} work to review, and the set needs both kinds. Add attempts or agents to the benchmark.`,
      )
    }
    const items = set.map(({ request: _, ...item }) => item)
    const review: Review = { format: 1, most, seed, items, judgements: stored?.judgements ?? [] }
    const identity = reviewerIdentity(reviewer)
    const earlier = review.judgements.filter(
      (each) => each.reviewer.agent === identity.agent && each.reviewer.model === identity.model && each.verdict,
    )
    const judged = new Set(earlier.map(({ item }) => item))
    const questionOn = (item: ReviewCandidate): ReviewerQuestion => ({
      ...item,
      prompt: () => buildPrompt(store, item),
      saveAnswer: (text) => {
        const verdict = parseChoice(text, 'verdict', ['accept', 'reject'])
        review.judgements.push({ item: item.id, reviewer: identity, verdict, reason: clipStart(text, longestReason) })
        writeJson(reviewPath(folder), review)
        return verdict !== null
      },
    })
    if (!design.dryRun) writeJson(reviewPath(folder), review)
    const questions = set.filter(({ id }) => !judged.has(id)).map(questionOn)
    return { ...(await askReviewer({ ...design, ...options, ...finished, reviewer }, questions)), review }
  })
}

/** It names no author, and leaves out what the author claimed. */
async function buildPrompt(store: Store, { request, base, tree }: ReviewCandidate): Promise<string> {
  const diff = await git(['diff-tree', '-r', '-p', '--find-renames', '--no-ext-diff', base, tree], store.options())
  return [
    'Review a change to the project in your working folder. It was made for this request:',
    fenced(request),
    `The change is already in the folder. This is ${diff.length > longestDiff ? 'the start of ' : ''}its diff:`,
    fenced(clip(diff, longestDiff)),
    'Decide whether it does all that was asked without breaking anything that worked before. You may read the code, run it, and run or write tests. Judge the change as it stands: nothing that you edit is kept.',
    'End your answer with a line of its own, either `VERDICT: ACCEPT` or `VERDICT: REJECT`.',
  ].join('\n\n')
}

type ReviewCandidate = ReviewItem & { request: string }

/** Each round's work, if the verdict speaks of that work alone: it changed something, on a sound tree, with no flaky test. */
function reviewCandidates(row: StepRow, { request, gradings }: StepHistory): ReviewCandidate[] {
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
    const everyAuthor = same.flatMap((each) => each.authors)
    const authors = listGroups(everyAuthor, ({ agent, model }) => keyOf(agent, model)).map(([author]) => author)
    return same.every(({ isRight }) => isRight === same[0].isRight) ? { ...same[0], authors } : []
  })
}
