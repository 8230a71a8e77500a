import { basename } from 'node:path'
import { holdsSecrets } from '../../secrets/secret-files.js'
import { findShown, type SealedMatches } from './find-shown.js'
import { type HiddenFiles, type HistorySearch, isReadable } from './hidden-files.js'
import { findOldSecrets } from './old-secrets.js'
import { isDistinctive, trimmedLines } from './quotes.js'
import type { FileVersion } from './read-commits.js'

/** A line in files of more names than this is the project's boilerplate, such as an old licence header. */
const mostDrafts = 4

/** The earlier versions of other files that hold a sealed line or a secret, or are too large to be searched. */
export async function findPartialCopies(
  search: HistorySearch,
  versions: FileVersion[],
  hidden: HiddenFiles,
): Promise<string[]> {
  const sealedLines = new Set(hidden.sealedVersions.flatMap(({ text }) => trimmedLines(text).filter(isDistinctive)))
  const earlier = versions.filter(({ id }) => !search.shown.ids.has(id) && !hidden.ids.has(id))
  // Git stores a file's versions as differences from each other, so it is quickest to read them together.
  earlier.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
  const pathOf = new Map(earlier.map(({ id, path }) => [id, path]))
  const found = [...pathOf.keys()].filter((id) => !isReadable(search, id))
  const matches = new Map<string, SealedMatches>()
  const namesByLine = new Map<string, Set<string>>()
  for await (const [id, text] of search.repository.read([...pathOf.keys()].filter((id) => isReadable(search, id)))) {
    const path = pathOf.get(id) ?? ''
    if (holdsSecrets(path, text)) found.push(id)
    // A line that is cut from a text would keep all of that text in memory.
    const lines = structuredClone(trimmedLines(text).filter((line) => sealedLines.has(line)))
    for (const line of lines) namesByLine.set(line, (namesByLine.get(line) ?? new Set<string>()).add(basename(path)))
    const known = hidden.secrets.filter((secret) => text.includes(secret))
    matches.set(id, { lines, phrases: [...known, ...findOldSecrets(text, path)] })
  }
  const harmless = await findShown(search, [...matches.values()])
  for (const [line, names] of namesByLine) if (names.size > mostDrafts) harmless.add(line)
  for (const [id, { lines, phrases }] of matches)
    if (![...lines, ...phrases].every((match) => harmless.has(match))) found.push(id)
  return found
}
