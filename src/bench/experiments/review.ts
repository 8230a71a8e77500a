import type { ProgressOptions } from '../../engine/index.js'
import { type Review, readReview, reviewPath } from '../../measures/index.js'
import { git, type Store } from '../../store/index.js'
import { clip, clipStart, InputError, writeJson } from '../../support/index.js'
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
import { balancedSet, type ReviewCandidate, reviewCandidates } from './review-items.js'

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
