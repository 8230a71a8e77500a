import type { ProbeComparison } from '../../../store/index.js'

/**
 * Why a change may surprise, the strongest reason first. It worked and now fails; it is an earlier step's input; the examiner
 * expected no change; the examiner did not say; the examiner expected a change; it failed and now works.
 */
export const surprises = ['now-fails', 'earlier-step', 'unexpected', 'unpredicted', 'expected', 'now-works'] as const
export type Surprise = (typeof surprises)[number]

export function isSurprising({ surprise }: { surprise: Surprise }): boolean {
  return surprise !== 'expected' && surprise !== 'now-works'
}

/** A step's changed results, the most surprising first. Equals keep the examiner's order. */
export function orderBySurprise(
  changed: ProbeComparison[],
  step: { id: string; request: string },
): (ProbeComparison & { surprise: Surprise })[] {
  const requested = wordsOf(step.request)
  const ranked = changed.map((comparison) => {
    const surprise = surpriseOf(comparison, step.id)
    const shared = surprise === 'unpredicted' ? wordsAbout(comparison).filter((word) => requested.has(word)).length : 0
    return { change: { ...comparison, surprise }, rank: surprises.indexOf(surprise), shared }
  })
  return ranked.sort((a, b) => a.rank - b.rank || a.shared - b.shared).map(({ change }) => change)
}

function surpriseOf({ failed, owner, expects }: ProbeComparison, step: string): Surprise {
  if (failed === 'after') return 'now-fails'
  if (owner !== step) return 'earlier-step'
  if (expects === 'same') return 'unexpected'
  if (failed === 'before') return 'now-works'
  return expects === 'change' ? 'expected' : 'unpredicted'
}

/** The words of the command, and those that came or went in its outcome. */
function wordsAbout({ command, before, after }: ProbeComparison): string[] {
  const [old, now] = [wordsOf(before), wordsOf(after)]
  const moved = [...old, ...now].filter((word) => old.has(word) !== now.has(word))
  return [...new Set([...wordsOf(command), ...moved])]
}

const commonWords = new Set('and are for from has import its not that the this when with'.split(' '))

/** `formatPrices`, `format_price` and "formatting prices" have the same words. */
function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase()
  const words = (spaced.match(/\p{L}{3,}/gu) ?? []).filter((word) => !commonWords.has(word))
  return new Set(words.map((word) => word.replace(/(?<=...)(ing|ed|es|e|s)$/, '').replace(/(.)\1$/, '$1')))
}
