import { diffArrays } from 'diff'

/** One character of an outcome, as a person counts them. */
export interface Character {
  text: string
  /** Whether another outcome lacks it. */
  differs: boolean
  /** Whether it differs, or stands where another outcome has something more. It is then never folded away. */
  matters: boolean
}

const segmenter = new Intl.Segmenter()
const longestDiff = 1500

function charactersOf(text: string): string[] {
  if (/^[\n -~]*$/.test(text)) return [...text]
  // A carriage return and its line feed would count as one.
  return text.split(/(\n)/).flatMap((part) => [...segmenter.segment(part)].map(({ segment }) => segment))
}

/** A word or a number differs as a whole, which is easier to read than scattered letters. */
function wordsOf(text: string): string[] {
  const words: string[] = []
  const isShortWord = (word: string) => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]{1,20}$/u.test(word)
  for (const character of charactersOf(text)) {
    const joined = `${words.at(-1) ?? ' '}${character}`
    if (isShortWord(joined)) words[words.length - 1] = joined
    else words.push(character)
  }
  return words
}

interface Change {
  added: boolean
  removed: boolean
  count: number
}

/** Whether the two have most of the shorter one in common. */
function areVariants(changes: Change[]): boolean {
  const total = (kept: Change[]) => kept.reduce((sum, { count }) => sum + count, 0)
  const shared = total(changes.filter(({ added, removed }) => !added && !removed))
  return shared > Math.min(total(changes.filter(({ added }) => added)), total(changes.filter(({ removed }) => removed)))
}

/**
 * The characters of `outcome`, marked where it is unlike `others`. One that is wholly different, such as an error, is told
 * apart at a glance, and must not drown the small difference between two variants.
 */
export function markDifferences(outcome: string, others: string[]): Character[] {
  const words = wordsOf(outcome)
  const replaced = [{ added: false, removed: true, count: words.length }]
  const diffs = others.map((other) => diffArrays(words, wordsOf(other), { maxEditLength: longestDiff }) ?? replaced)
  const [differing, bordering] = [new Set<number>(), new Set<number>()]
  for (const changes of diffs.some(areVariants) ? diffs.filter(areVariants) : diffs) {
    let at = 0
    for (const { added, removed, count } of changes) {
      if (added && !differing.has(at - 1)) bordering.add(Math.min(at, words.length - 1))
      if (removed) for (let offset = 0; offset < count; offset++) differing.add(at + offset)
      if (!added) at += count
    }
  }
  return words.flatMap((word, at) =>
    charactersOf(word).map((text) => ({
      text,
      differs: differing.has(at),
      matters: differing.has(at) || bordering.has(at),
    })),
  )
}

/** What must be spelled out, because two of the outcomes would otherwise look the same. */
export interface Spelling {
  spaces: boolean
  nonAscii: boolean
}

export function chooseSpelling(outcomes: string[]): Spelling {
  const confuses = (blur: (text: string) => string) => new Set(outcomes.map(blur)).size < new Set(outcomes).size
  return { spaces: confuses((text) => text.replace(/\s/g, '')), nonAscii: confuses((text) => text.normalize('NFKC')) }
}
