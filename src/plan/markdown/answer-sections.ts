import type { ItemPart } from '../answers/read-item.js'
import type { MarkdownHeading, MarkdownLine, MarkdownOutline } from './outline.js'
import { answersLabelOf, stepLabelOf } from './sections.js'

export interface AnswerItem {
  line: number
  lastLine: number
  parts: ItemPart[]
  hasOpenFence?: boolean
}

/** A `## Answers for step 2` heading and everything under it. */
export interface AnswerSection {
  line: number
  /** The last line of the heading. */
  headingEnd: number
  /** What follows the word "step", as typed. */
  label: string
  items: AnswerItem[]
  /** The lines of text that belong to no item. */
  strays: MarkdownLine[]
}

export function findAnswerSections({ lines, headings }: MarkdownOutline): AnswerSection[] {
  return headings.flatMap((heading, index) => {
    const label = answersLabelOf(heading)
    if (label === undefined) return []
    const isEnd = (other: MarkdownHeading) =>
      other.depth <= heading.depth || stepLabelOf(other) || answersLabelOf(other)
    const next = headings.slice(index + 1).find(isEnd)
    const body = lines.slice(heading.lastLine, next && next.line - 1)
    return { line: heading.line, headingEnd: heading.lastLine, label, ...readAnswerItems(body) }
  })
}

const listMark = /^\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)/
const rule = /^\s*([-*_])(\s*\1){2,}\s*$/
const fenceOpening = /^(\s*)(`{3,}(?!.*`)|~{3,})/

/** Markdown's own parser would turn tabs in a fenced block into spaces, and it is strict about indentation. */
export function readAnswerItems(lines: MarkdownLine[]): Pick<AnswerSection, 'items' | 'strays'> {
  const items: AnswerItem[] = []
  const strays: MarkdownLine[] = []
  let item: AnswerItem | undefined
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]
    if (!line?.text.trim() || line.within === 'comment' || rule.test(line.text)) continue
    const text = line.text.replace(listMark, (mark) => ' '.repeat(mark.length))
    if (listMark.test(line.text)) {
      item = { line: line.number, lastLine: line.number, parts: [] }
      items.push(item)
    }
    const fence = readFence(text, lines, index)
    // After a blank line, only what is indented or fenced goes on with an item.
    if (item && !fence && !/^\s/.test(text) && line.number > item.lastLine + 1) item = undefined
    index = fence?.lastIndex ?? index
    if (!item) {
      strays.push(line)
      continue
    }
    item.parts.push(fence ? { code: fence.code } : { text })
    item.lastLine = lines[index]?.number ?? line.number
    if (fence && !fence.isClosed) item.hasOpenFence = true
  }
  return { items, strays }
}

/** The fenced block that `opening` starts, if it starts one. `opening` stands for the line at `index`. */
function readFence(opening: string, lines: MarkdownLine[], index: number) {
  const [, indent = '', mark] = fenceOpening.exec(opening) ?? []
  if (!mark) return undefined
  const closing = new RegExp(`^\\s*${mark}+\\s*$`)
  const end = lines.findIndex(({ text }, at) => at > index && closing.test(text))
  const lastIndex = end === -1 ? index : end
  const margin = new RegExp(`^[ \\t]{0,${indent.length}}`)
  const code = lines.slice(index + 1, lastIndex).map(({ text }) => text.replace(margin, ''))
  return { code: code.join('\n'), lastIndex, isClosed: end !== -1 }
}
