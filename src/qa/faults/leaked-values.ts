import { clip } from '../../support/index.js'
import type { LeakedValue } from '../browser/view.js'
import type { PageFault } from './fault.js'

// `undefined` and `NaN` are also words that a page may mean to say, so each is judged by where it stands.

const word = String.raw`(?:(?<![A-Za-z])(?:undefined)+(?![a-z])|(?<![A-Za-z])(?:NaN)+(?=(?:k?[gmB]|px|h|min)?(?![A-Za-z]))|\[object Object\]|Invalid Date)`
const pattern = (source: string) => new RegExp(source.replaceAll('WORD', word), 'u')

const anywhere = pattern('WORD')
const quoted = pattern(`["'“‘«\`]WORD[.,]?["'”’»\`]`)
/** No sentence has it stuck to a currency, a unit or itself. */
const glued = pattern(
  String.raw`[$€£¥₹#@]\s?-?WORD|WORD\s?[%€°]|NaN(?:k?[gmB]|px|h|min)\b|WORD[-/:.,]?WORD|undefined undefined|NaNNaN|undefinedundefined`,
)
/** Where a value belongs: after a label or a greeting, before a unit, or between separators. */
const slots = [
  String.raw`^[^:]{1,40}:\s*WORD(?:$|[.!,;)]|\s*[·|•(]|\s+\S+$)`,
  String.raw`(?:^|[·|•—–(]\s*|\s-\s)WORD\s*(?:$|[·|•—–)]|-\s)`,
  String.raw`(?:Hello|Hi|Hey|Welcome|back|Dear|Thanks|Thank you|morning|afternoon|evening|in as|\b[Bb]y|\bsince|\b[Dd]ue|\b(?:[Uu]pdated|[Cc]reated|[Pp]osted|[Jj]oined)(?: on| at)?),? WORD(?:$|[.!,]| (?:on|at|in|for|from|with) )`,
  String.raw`(?:^|[·|•—–(:]\s*|\b(?:have|has|of|in|Showing|Page|Total) )WORD (?:of \d|out of|left|remaining|in stock|(?:new |unread )?(?:item|result|day|hour|minute|second|point|star|review|comment|message|task|seat|word|page)s?\b)`,
  String.raw`\d (?:of|/|×|x) WORD`,
].map(pattern)
const onTopic =
  /javascript|typescript|typeof|ECMAScript|IEEE|not a number|floating.point|glossary|\bJSON\b|toString|data ?frame|divi(?:de|sion|ded|ding) by|\bnull\b|\bprimitive|\bvariable|\bdefin(?:ed|ition)|slope|denominator|adjective|dictionary/i

interface Page {
  text: string
  headings?: string[]
  /** The words of all that the server sent, if that is known. */
  sources?: string
}

/** Text as a run of words, so that a phrase is found whatever markup or escapes lay between them. */
function wordsOf(text: string): string {
  const plain = text.replace(/<\/?[a-z][^<>]*>|&#?\w+;|\\u[\da-f]{4}|\\[nrt]/gi, ' ')
  return ` ${plain.replace(/[^\p{L}\p{N}]+/gu, ' ').trim()} `
}

export function leakedValueFaults(places: LeakedValue[], page: Page): PageFault[] {
  const found = places.filter(({ line }) => anywhere.test(line))
  const isMention = ({ line, isQuoted }: LeakedValue) => isQuoted || quoted.test(line)
  // One such word may be no more than a button that says "Export JSON".
  const topics = new Set(page.text.toLowerCase().match(new RegExp(onTopic, 'gi')))
  const near = [...(page.headings ?? []), ...found.flatMap(({ line, row }) => [line, row])].join(' ')
  const isDiscussed =
    topics.size > 1 || onTopic.test(near) || found.some((place) => isMention(place) && !glued.test(place.line))
  const faults = found.flatMap((place) => {
    const value = anywhere.exec(place.line)?.[0].replace(/^(undefined|NaN).*/, '$1') ?? ''
    const isComputed = page.sources !== undefined && isUnwritten(place.line, page.sources)
    const isSlot = glued.test(place.line) || (!isDiscussed && standsForValue(place, value))
    const isSure = !isMention(place) && (isComputed || isSlot)
    const isLongSentence = place.line.split(' ').length > 12
    const seemsMeant = (isDiscussed && !standsForValue(place, value)) || isMention(place) || isLongSentence
    if (!isSure && seemsMeant) return []
    return {
      kind: 'junk' as const,
      key: `${value} in ${place.shape}`,
      title: `The page shows "${value}" in place of a value`,
      actual: `It reads: ${around(place.line)}`,
      doubt: isSure ? undefined : 'The page may mean to say this word.',
      line: place.line,
    }
  })
  const intended = found.filter(({ line }) => !faults.some((fault) => fault.line === line && !fault.doubt))
  return faults.map((fault) => {
    const except = intended.filter(({ shape }) => fault.key.endsWith(` in ${shape}`)).map(({ line }) => line)
    return fault.doubt || except.length === 0 ? fault : { ...fault, except }
  })
}

function standsForValue({ line, isTerm }: LeakedValue, value: string): boolean {
  if (value === '[object Object]') return line.split(' ').length <= 8 && !line.endsWith('?')
  // Alone, it may be the name of an entry, or a form's own complaint about a date.
  if (line === value) return !isTerm && value !== 'Invalid Date'
  if (isTerm && line.startsWith(value) && !/^\S+ \S+( \S+)?$/.test(line)) return false
  return slots.some((slot) => slot.test(line)) && !/error|please|enter/i.test(line)
}

/** Whether the word stands beside neighbours that it has nowhere in what the server sent. Then a script put it there. */
function isUnwritten(line: string, sources: string): boolean {
  const match = anywhere.exec(line)
  if (!match) return false
  const value = wordsOf(match[0])
  // A string that holds just the word may be data, such as the title of a note.
  if (sources.includes(` QUOTED${value}`)) return false
  const left = wordsOf(line.slice(0, match.index)).trim().split(' ').at(-1)
  const right = wordsOf(line.slice(match.index + match[0].length))
    .trim()
    .split(' ')[0]
  const phrases = [left && ` ${left}${value}`, right && `${value}${right} `].filter(Boolean) as string[]
  const lower = sources.toLowerCase()
  return !phrases.some((phrase) => lower.includes(phrase.toLowerCase()))
}

/** The words of a response, with a flag before each string or element that holds only a word such as `undefined`. */
export function sourceWords(body: string): string {
  const alone =
    /(?<!<(?:code|kbd|samp|var))(?<!(?:==|typeof \S+ ?[<>]) ?)(["'`>]|#+ )\s*(undefined|NaN|\[object Object\]|Invalid Date)(?=\s*["'`<]|\\n|\n)(?!["'] ?[!=]=)/g
  return wordsOf(body.replace(alone, '$1 QUOTED $2'))
}

function around(line: string): string {
  const start = Math.max(0, (anywhere.exec(line)?.index ?? 0) - 60)
  return `${start > 0 ? '…' : ''}${clip(line.slice(start), 160)}`
}
