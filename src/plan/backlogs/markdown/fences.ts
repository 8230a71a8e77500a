interface Fence {
  /** Its index among the file's lines. */
  at: number
  indent: number
  mark: string
  /** A fence that names a language closes nothing. */
  language: string
  /** It follows a blank line or a colon, and text follows it, as is rare for a block's end. */
  looksLikeStart: boolean
}

export interface FencedLines {
  lines: string[]
  /** The indexes of the lines of code blocks, with their fences. */
  code: Set<number>
}

/**
 * Markdown ends a code block at the end of the first block inside it, and then makes code of the tasks that follow.
 * This gives the outer block the longer fence that its author meant.
 */
export function lengthenOuterFences(typed: string[]): FencedLines {
  const [lines, code] = [[...typed], new Set<number>()]
  let rest = typed.flatMap(readFence)
  for (let opener = rest.shift(); opener; opener = rest.shift()) {
    const { at, indent, mark } = opener
    const rivals = rest.filter((fence) => fence.mark.startsWith(mark) && fence.indent < indent + 4)
    const outer = findOuterCloser(opener, rivals, typed)
    const end = (outer ?? rivals.find(isBare))?.at ?? typed.length
    if (outer) {
      const length = rivals.reduce((most, fence) => (fence.at > end ? most : Math.max(most, fence.mark.length)), 0)
      const longer = mark.charAt(0).repeat(length + 1)
      for (const index of [at, end]) lines[index] = typed[index]?.replace(/`{3,}|~{3,}/, longer) ?? ''
    }
    for (let index = at; index <= end; index++) code.add(index)
    rest = rest.filter((fence) => fence.at > end)
  }
  return { lines, code }
}

/** A file that was copied from a chat may have its fence still around it. Every line keeps its number. */
export function withoutFence(text: string): string {
  if (!/^\s*```/.test(text)) return text
  const { lines } = lengthenOuterFences(text.split('\n'))
  const [, before, fence, inside] = /^(\s*)(`{3,})\w*(\n(?:(?!\2).*\n)*)\2\s*$/.exec(lines.join('\n')) ?? []
  return fence ? `${before}${inside}` : text
}

function readFence(line: string, at: number, lines: string[]): Fence[] {
  const [, before = '', mark, info = ''] = /^(\s*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? []
  if (!mark) return []
  const looksLikeStart = /^\s*$|:\**\s*$/.test(lines[at - 1] ?? '') && /^\s*(?!##|- \[)\S/.test(lines[at + 1] ?? '')
  return [{ at, indent: before.length, mark, language: info.trim(), looksLikeStart }]
}

const isBare = ({ language }: Fence) => language === ''

/** Of the fences after a block's first, the one that closes it, if it holds other blocks. */
function findOuterCloser(opener: Fence, fences: Fence[], lines: string[]): Fence | undefined {
  const open = [opener]
  const index = fences.findIndex((fence) => {
    const isInMarkdown = /^(md|markdown)\b/i.test(open.at(-1)?.language ?? '')
    if (!isBare(fence) || (isInMarkdown && fence.looksLikeStart)) open.push(fence)
    else open.pop()
    return open.length === 0
  })
  const closer = fences[index]
  if (!closer || index === 0) return undefined
  // A fence that is left over means that one was forgotten, and the block may have ended before the next task.
  const isPaired = (fences.length - index) % 2 === 1
  const gained = lines.slice(fences.find(isBare)?.at, closer.at)
  return isPaired || !gained.some((line) => /^(#+|[-*+]|\d+[.)]) /.test(line)) ? closer : undefined
}
