import { plainText } from '../../support/index.js'

const trailer =
  /^\s*([\w-]+-by|change-id|git-svn-id|refs?|see also|pr-url|resolves|closes|fixes):\s|^\s*(#? ?conflicts:|\(cherry picked|-{5,}$|this reverts commit|merge (pull request|branch|remote|tag)|🤖)/i
/** A reference to an issue, a pull request or a commit. */
const reference = [
  String.raw`(?:<?https?://\S*?/(?:pull|issues?|commits?|compare|merge_requests|browse|advisories)/[^\s)>]*>?)`,
  String.raw`(?::(?:issue|pr|pull|gh|commit|ghsa|cve):\x60[^\x60]*\x60)|(?:\{(?:issue|pr)\}\x60[^\x60]*\x60)`,
  String.raw`(?:(?:[\w.-]+/[\w.-]+)?(?<![&\w'"\x60/])#\d+\b)|(?:[\w.-]+/[\w.-]+#\d+)`,
  String.raw`(?:\b(?:gh|pr|issues?|pull request|bug|ticket)[ _-]?#?\d+\b)|(?:\bGHSA(?:-\w{4}){3})`,
  String.raw`(?:\b(?=[a-f]*\d)(?=\d*[a-f])[a-f\d]{7,40}\b(?![-'"\x60]))`,
].join('|')
const references = new RegExp(
  String.raw`(?:\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|see|refs?|from|in|for|by):? +)?(?:${reference})(?:,? *(?:and )?(?:${reference}))*`,
  'gi',
)

/** A reference that the sentence goes on after, outside brackets. */
const midSentence = new RegExp(
  String.raw`(?<![([][^()[\]]*)(?:${reference})(?:,? *(?:and )?(?:${reference}))*(?=,? [a-z]+\b(?! ?#))`,
  'gi',
)

/** A sentence would lose its subject or its object with the reference. */
function replaceReferences(sentence: string): string {
  return sentence.replace(midSentence, (found, ...rest) => {
    const words = /^(pr|pull|#0$|[a-f\d]{7})|\/(pull|commit)/i.test(found) ? 'an earlier change' : 'an issue'
    return rest.at(-2) === 0 ? `A${words.slice(1)}` : words
  })
}

/** A sentence that holds nothing but references, each of which has been replaced by NUL. */
const onlyReferences =
  /^(?=.*\0)(\W|\b(this|it|is|also|related|relates|to|should|will|partly|addresses|reported|as|discussed|follows?|up)\b)*$/i

const exampleOrWrap =
  /(^ *(```|~~~)[^`~\n]*\n[\s\S]*?^ *\2|^ *>>> .*(?:\n.+)*)|(?<=^.{49,}[^\s:;{]) *\n *(?!```)(?=[\p{L}`"(])/gmu

export interface Spoilers {
  /** The names of the step's tests and their files. */
  tests: string[]
  /** The lines that the solution adds. */
  code: Set<string>
  /** Whether an expression stands in the solution, and not in the tests. */
  isSolution(expression: string): boolean
  isCommit(word: string): boolean
}

/** Takes out of a text whatever leads to the answer: commit ids, issue and pull request numbers, tests and code. */
export function scrub(text: string, { tests, code, isSolution, isCommit }: Spoilers): string {
  const givesAway = (sentence: string) =>
    tests.some((name) => sentence.includes(name)) ||
    [...sentence.matchAll(/`+([^`]{6,})`+/g)].some(
      ([, span = '']) => / [-+*/%=<>!&|]+ |^[%*] |^(if|return|for) /.test(span) && isSolution(span),
    )
  const unquoted = (line: string) => line.replace(/^[+>]?\s*/, '').replace(/^`(.*)`$/, '$1')
  const isCode = (line: string) => code.has(unquoted(line).trim())
  // The subject may be all that there is, so it loses a test's name and not its sentence.
  const cut = (subject: string) =>
    subject.replace(/,? ?(?:(?:see|in|for) )?([^\s,]+)/g, (all, word) =>
      tests.some((name) => word.includes(name)) ? '' : all,
    )
  return (
    plainText(text)
      .replace(/^.*/, cut)
      .replace(/`?\b([a-f\d]{7,40})\b`?('s)?/g, (all, word) => (isCommit(word) ? '#0' : all))
      .replace(/`(#\d+) <[^>]*>`_+/g, '$1')
      .split('\n')
      .filter((line) => !trailer.test(line) && !isCode(line))
      .join('\n')
      // A sentence is kept or dropped whole, so wrapped lines are joined. An example keeps its lines.
      .replace(exampleOrWrap, (_, example) => example ?? ' ')
      .split('\n')
      .flatMap((line, index) => {
        const unlinked = line.replace(/\[([^\]]*)\]\(https?:[^)]*\)/g, '$1')
        const kept = unlinked
          .split(/(?<=[.!?] )/)
          .filter((sentence) => index === 0 || !givesAway(sentence))
          .filter((sentence) => !onlyReferences.test(sentence.replace(references, '\0')))
          .map((sentence) => (index === 0 ? sentence : replaceReferences(sentence)).replace(references, '\0'))
          .join('')
          .replace(/ ?[([][\s,;]*\0[^()[\]\n]{0,40}[)\]]|,? ?\0(?: ?: ?(?<=^\0 ?: ?)|:)?/g, '')
          .trimEnd()
        return line.trim() === '' || /[\p{L}\d`{}()[\]]|^ *~~~$/u.test(kept) ? kept : []
      })
      .join('\n')
      .replace(/^(```|~~~).*\n\s*\1$/gm, '')
      .replace(/\n{3,}/g, '\n\n')
      .trim()
  )
}
