import type { ProbeComparison, SecretMask } from '../../store/index.js'
import { clip, plainText } from '../../support/index.js'

const longestStored = 4000

/** A comparison as it may be stored and shown: without secrets, and with each outcome at most `limit` characters long. */
export function showComparison(found: ProbeComparison, mask: SecretMask, limit = longestStored): ProbeComparison {
  const { command, expects, owner, questionId, isChanged, failed } = found
  // Masked first, since a secret that is cut in two would no longer be found.
  const [wholeBefore, wholeAfter] = [mask(plainText(found.before)), mask(plainText(found.after))]
  const from = startOfExcerpt(wholeBefore, wholeAfter, limit)
  const excerpt = (text: string) =>
    text.length <= limit ? text : clip(from > 0 ? `…${text.slice(from).replace(/^[\uDC00-\uDFFF]/, '')}` : text, limit)
  const whyUnusable =
    (found.whyUnusable && mask(found.whyUnusable)) ??
    (wholeAfter !== plainText(found.after) ? 'prints a secret' : undefined) ??
    (wholeAfter.length > limit ? `prints more than ${limit} characters` : undefined)
  const [before, after] = [excerpt(wholeBefore), excerpt(wholeAfter)]
  return { command, expects, owner, questionId, before, after, isChanged, failed, whyUnusable }
}

/** Long outcomes are shown from a little before their first difference, which might otherwise be cut off. */
function startOfExcerpt(before: string, after: string, limit: number): number {
  if (before === after) return 0
  let same = 0
  while (before[same] === after[same]) same++
  return same < limit / 2 ? 0 : same - Math.floor(limit / 8)
}
