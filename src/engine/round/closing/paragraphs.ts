// Splits an agent's message into the parts that rules can read: its own prose, without code, quotations and logs.

export interface Paragraph {
  kind: 'heading' | 'item' | 'text' | 'code' | 'quotation' | 'log'
  /** As written, without the sign of a heading or a list item. */
  text: string
  /** The index of its first line, and how far that is indented. */
  line: number
  indent: number
}

const fence = /^\s*(`{3,}|~{3,})[^`]*$/
const heading = /^\s*#{1,6}\s+/
const listItem = /^\s*(?:[-*+•]|\(?(?:\d{1,2}|[a-zA-Z])[.)])\s+/
const logLine = new RegExp(
  [
    /^\s*\[?\d{2,4}[-:/]\d\d[-:/]\d\d/,
    /^\s*(\[(?!QUESTION|ASSUMPTION)[\w .:/-]{2,20}\]|(TRACE|DEBUG|INFO|WARN(ING)?|ERROR|PASS(ED)?|FAIL(ED)?)\b|npm (warn|notice|error))(?!\()/,
    /^\s*([$✔✓✖✗ℹ?]+ |\{"|(not )?ok \d|# Subtest|={3,}|@@ |diff --git )/,
    /[[(]([yY]\/[nN]|yes\/no)[\])]:? +\w+\s*$/,
  ]
    .map(({ source }) => source)
    .join('|'),
)

/** Lines that were wrapped by hand are joined into one paragraph again. */
export function splitParagraphs(message: string): Paragraph[] {
  const paragraphs: Paragraph[] = []
  let openFence: string | undefined
  let wrapped: Paragraph | undefined
  const lines = message.split('\n')
  for (const [line, written] of lines.entries()) {
    const ticks = fence.exec(written)?.[1]
    const kind = openFence || ticks ? 'code' : kindOf(written)
    if (ticks) openFence = openFence === undefined ? ticks : ticks.startsWith(openFence) ? undefined : openFence
    const text = kind === 'code' ? written : written.replace(kind === 'heading' ? heading : listItem, '').trim()
    const indent = written.search(/\S/)
    if (indent === -1) wrapped = undefined
    else if (wrapped && kind === 'text' && continues(wrapped, lines[line - 1] ?? '', written))
      wrapped.text += `\n${text}`
    else {
      const paragraph = { kind, text, line, indent }
      paragraphs.push(paragraph)
      wrapped = kind === 'text' || kind === 'item' ? paragraph : undefined
    }
  }
  return paragraphs
}

function kindOf(line: string): Paragraph['kind'] {
  if (logLine.test(line)) return 'log'
  if (/^\s*>/.test(line)) return 'quotation'
  if (heading.test(line)) return 'heading'
  return listItem.test(line) ? 'item' : 'text'
}

function continues(paragraph: Paragraph, previous: string, line: string): boolean {
  if (paragraph.kind === 'item' && line.search(/\S/) > paragraph.indent) return true
  const isMidSentence = /[\p{L},`]$/u.test(previous.trimEnd()) && previous.trim().split(' ').length > 5
  return isMidSentence && /^\s*[\p{Ll}`(\d]/u.test(line)
}

export function isProse({ kind }: Paragraph): boolean {
  return kind === 'text' || kind === 'item' || kind === 'heading'
}

export function splitSentences(text: string): string[] {
  return text
    .split(/(?<=[.!?؟][*_)]{0,2})(?<!\b(?:e\.g|i\.e|vs|etc|cf)\.)\s+|(?<=[。！？])/u)
    .filter((each) => each.trim())
}

/** A sentence for rules to match: code, addresses and quoted text each become one plain word, and emphasis goes. */
export function plainWords(text: string): string {
  return text
    .replace(/`[^`]*`|"[^"\n]{0,300}"|“[^”\n]{0,300}”|\B'\b[^'\n]{0,300}'\B|\bhttps?:\/\/\S*[^\s.,)]/g, 'X')
    .replace(/\*+|\b_+|_+\b/g, '')
    .replaceAll('’', "'")
    .replace(/\s+/g, ' ')
    .trim()
}
