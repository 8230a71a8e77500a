// Finds sealed text in other files and in commit messages. All text is Latin-1.

const importLine = /^(import|from|use|using|package|#include)\s|^(const|let|var) .*\brequire\(/
const word = /[\w\x80-\xff]+/g
/** A word, a hyphenated name or a decimal. An issue's number is none. */
const token = /(?<![#\w])\w+(?:(?:-|(?<=\d)\.(?=\d))\w+)*/g
const codeLike = /\d|_|[a-z][A-Z]|[A-Z]{6}|-.*-/
const quotedSpan = /`([^`\n]{6,})`|"([^"\n]{6,})"|(?<!\w)'([^'\n]{6,})'(?!\w)/g
const wordsInQuote = 5

export function trimmedLines(text: string): string[] {
  return text.split('\n').map((line) => line.trim())
}

/** Whether two files are unlikely to share this line by chance. */
export function isDistinctive(line: string): boolean {
  return line.length >= (/\d/.test(line) ? 12 : 20) && /\w/.test(line) && !importLine.test(line)
}

/** Text that commit messages are searched for. */
export class QuotableText {
  readonly #text: string
  readonly #tokens: Set<string>
  readonly #wordRuns: Set<string>

  constructor(texts: string[]) {
    const lines = [...new Set(texts.flatMap(trimmedLines))]
    this.#text = lines.join('\n')
    this.#tokens = new Set(this.#text.match(token))
    this.#wordRuns = new Set(lines.flatMap(listWordRuns))
  }

  /** What a message repeats of this text: values and names from code, what it puts in quotes, and runs of words. */
  findQuotes(message: string, shortestToken = 4): string[] {
    const tokens = (message.match(token) ?? []).filter((found) => found.length >= shortestToken && codeLike.test(found))
    const spans = [...message.matchAll(quotedSpan)].map(([whole]) => whole.slice(1, -1))
    return [
      ...tokens.filter((found) => this.#tokens.has(found)),
      ...spans.filter((span) => this.#text.includes(span)),
      ...listWordRuns(message).filter((run) => this.#wordRuns.has(run)),
    ]
  }
}

function listWordRuns(text: string): string[] {
  const words = text.toLowerCase().match(word) ?? []
  return words.slice(wordsInQuote - 1).map((_, start) => words.slice(start, start + wordsInQuote).join(' '))
}
