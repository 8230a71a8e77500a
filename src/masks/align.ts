import { isWord, tokensOf } from './tokens.js'

/** What each recording has at one place in a line. */
export type AlignedValues = string[]

export const varies = (column: AlignedValues) => column.some((value) => value !== column[0])

/** Lines up the recordings of one line, in pieces as small as can be. Undefined if they differ in their form. */
export function align(lines: string[]): AlignedValues[] | undefined {
  const chunks = columnsOf(lines.map((line) => chunksOf(tokensOf(line))))
  return chunks?.flatMap((versions) => {
    const columns = columnsOf(versions)
    if (!columns || isOneRandomValue(columns)) return trimmed(versions)
    return columns.every((column) => !varies(column) || column.every(isWord)) ? columns : trimmed(versions)
  })
}

/**
 * Base 64 can hold the same marks in every recording by chance. Unlike a separator, such a mark moves about within a
 * value of fixed length.
 */
function isOneRandomValue(columns: AlignedValues[]): boolean {
  const pieces = columns.slice(columns.findIndex(varies), columns.findLastIndex(varies) + 1)
  const wholes = (columnsOf(pieces) ?? []).map((tokens) => tokens.join(''))
  const lengthVaries = (column: AlignedValues) => column.some((value) => value.length !== column[0]?.length)
  // A word that comes twice is a real one, even if it has changed places.
  const words = pieces.flat().filter(isWord)
  const isNoise = new Set(words).size === words.length && /[a-z]/i.test(words.join(''))
  return isNoise && pieces.some(lengthVaries) && !lengthVaries(wholes)
}

export function columnsOf<T>(rows: T[][]): T[][] | undefined {
  const [first = []] = rows
  if (rows.some((row) => row.length !== first.length)) return undefined
  return first.map((_, index) => rows.map((row) => row[index] as T))
}

/** A random token may hold these marks anywhere, so the tokens that they join are kept together. */
function chunksOf(tokens: string[]): string[][] {
  const chunks: string[][] = []
  let isOpen = false
  for (const token of tokens) {
    const joins = isWord(token) || '_+/=%-'.includes(token)
    if (joins && isOpen) chunks.at(-1)?.push(token)
    else chunks.push([token])
    isOpen = joins
  }
  return chunks
}

/** The start and the end that the versions share, and the rest as one piece. */
function trimmed(versions: string[][]): AlignedValues[] {
  const shortest = Math.min(...versions.map(({ length }) => length))
  const isShared = (index: number) => !varies(versions.map((tokens) => tokens.at(index) ?? ''))
  let [start, end] = [0, 0]
  while (start < shortest - 1 && isShared(start)) start++
  while (start + end < shortest - 1 && isShared(-end - 1)) end++
  return [
    versions.map((tokens) => tokens.slice(0, start).join('')),
    versions.map((tokens) => tokens.slice(start, tokens.length - end).join('')),
    versions.map((tokens) => tokens.slice(tokens.length - end).join('')),
  ]
}
