import { join } from 'node:path'
import { z } from 'zod'
import { chooseClusters } from './analysis/clusters.js'
import { readExperiment, reviewerSchema } from './annotations.js'
import { keyOf, listGroups } from './group-by.js'
import type { Estimate, IntervalScope, Measure } from './results.js'
import { Bootstrap } from './statistics/bootstrap.js'

const text = z.string()

const item = z.object({
  /** A hash of the step, the tree that it began on and the tree that it left. */
  id: text,
  repository: text,
  chain: text,
  /** The first attempt that made it. */
  attemptId: text,
  step: text,
  base: text,
  tree: text,
  isRight: z.boolean(),
  authors: z.array(reviewerSchema.omit({ scripted: true })),
})
/** An implementation of one request, which the checks found right or wrong. */
export type ReviewItem = z.infer<typeof item>

const judgement = z.object({
  item: text,
  reviewer: reviewerSchema,
  /** Null when the reviewer gave none. */
  verdict: z.enum(['accept', 'reject']).nullable(),
  reason: text,
})
type Judgement = z.infer<typeof judgement>

const review = z.object({
  format: z.literal(1),
  /** How the set was drawn, so that the next reviewer gets the same one. */
  most: z.number(),
  seed: z.number(),
  items: z.array(item),
  judgements: z.array(judgement),
})
/** What `review.json` holds: the latest set of items, and every judgement so far. */
export type Review = z.infer<typeof review>

export const reviewPath = (folder: string) => join(folder, 'review.json')
export const readReview = (folder: string) => readExperiment(reviewPath(folder), review)

export interface ReviewerResult extends z.infer<typeof reviewerSchema> {
  scope: IntervalScope
  judged: number
  /** Items that got no verdict. They count against accuracy, and as neither accepted nor rejected. */
  unanswered: number
  accuracy: Measure
  wrongAccepted: Measure
  rightRejected: Measure
  ownWrongAccepted: Measure
  othersWrongAccepted: Measure
  /** The first of those two, less the second. */
  leniency: Measure
}

export function measureReviewers({ items, judgements, seed }: Review): ReviewerResult[] {
  const bootstrap = new Bootstrap(seed)
  return listGroups(judgements, ({ reviewer }) => keyOf(reviewer.agent, reviewer.model)).map((own) => {
    const [{ reviewer }] = own
    // An item that got no verdict is asked again, and the later judgement stands.
    const verdicts = new Map(own.map((each) => [each.item, each.verdict]))
    const judged = items.filter(({ id }) => verdicts.has(id))
    const { scope, overAttempts } = chooseClusters(judged, bootstrap)
    const share = (some: ReviewItem[], verdict: Judgement['verdict']) =>
      overAttempts.rate(some, ({ id }) => verdicts.get(id) === verdict)
    const right = judged.filter(({ isRight }) => isRight)
    const wrong = judged.filter(({ isRight }) => !isRight)
    const isOwn = ({ authors }: ReviewItem) =>
      authors.some(({ agent, model }) => model === reviewer.model && (model !== null || agent === reviewer.agent))
    const isOthers = (item: ReviewItem) => !isOwn(item)
    const ownWrongAccepted = share(wrong.filter(isOwn), 'accept')
    const othersWrongAccepted = share(wrong.filter(isOthers), 'accept')
    return {
      ...reviewer,
      scope,
      judged: judged.length,
      unanswered: judged.filter(({ id }) => verdicts.get(id) === null).length,
      accuracy: overAttempts.rate(judged, ({ id, isRight }) => verdicts.get(id) === (isRight ? 'accept' : 'reject')),
      wrongAccepted: share(wrong, 'accept'),
      rightRejected: share(right, 'reject'),
      ownWrongAccepted,
      othersWrongAccepted,
      leniency: ownWrongAccepted && othersWrongAccepted && rateDifference(ownWrongAccepted, othersWrongAccepted),
    }
  })
}

/** Newcombe's interval for the difference of two rates over different items. */
function rateDifference(a: Estimate, b: Estimate): Estimate {
  const [value, n] = [a.value - b.value, a.n + b.n]
  if (a.low === null || a.high === null || b.low === null || b.high === null) return { value, low: null, high: null, n }
  const low = value - Math.hypot(a.value - a.low, b.high - b.value)
  return { value, low, high: value + Math.hypot(a.high - a.value, b.value - b.low), n }
}
