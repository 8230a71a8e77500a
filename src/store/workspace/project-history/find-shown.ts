import { type HistorySearch, isReadable } from './hidden-files.js'
import { trimmedLines } from './quotes.js'

/** Sealed text that was found elsewhere. It gives nothing away if the start tree has it too. */
export interface SealedMatches {
  /** Whole lines of files. */
  lines: string[]
  phrases: string[]
}

/** Those of the matches that the start tree holds. In a huge tree the search ends early, and the rest count as sealed. */
export async function findShown(search: HistorySearch, matches: SealedMatches[]): Promise<Set<string>> {
  const { repository, shown, limits } = search
  const lines = new Set(matches.flatMap((match) => match.lines))
  const phrases = new Set(matches.flatMap((match) => match.phrases))
  const found = new Set<string>()
  if (lines.size + phrases.size === 0) return found
  await repository.measure([...shown.ids])
  let bytes = 0
  for await (const [, text] of repository.read([...shown.ids].filter((id) => isReadable(search, id)))) {
    if (lines.size > 0) for (const line of trimmedLines(text)) if (lines.delete(line)) found.add(line)
    for (const phrase of phrases) if (text.includes(phrase) && phrases.delete(phrase)) found.add(phrase)
    bytes += text.length
    if (lines.size + phrases.size === 0 || bytes > limits.bytes / 4) break
  }
  return found
}
