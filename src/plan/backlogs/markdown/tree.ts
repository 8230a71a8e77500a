import type { List, RootContent } from 'mdast'
import { parseBlocks } from '../../markdown/outline.js'
import { bareWords } from '../../markdown/typed-text.js'
import { indentOf } from './list-marks.js'
import { type Marks, readMarks } from './marks.js'
import { readTicketRows, type TicketRow } from './ticket-table.js'

/** A heading with all that stands under it, an item with all that is nested in it, a ticket's row, or any other block. */
export interface Part extends Marks {
  kind: 'section' | 'item' | 'row' | 'text' | 'rule'
  /** Its first words, without markup. */
  name: string
  line: number
  /** The last line of a section's heading, or of an item's first paragraph. */
  headEnd: number
  lastLine: number
  parent?: Part
  children: Part[]
  /** A section's level. The document's own is 0. */
  depth?: number
  /** The list or table that it is in: its first line, and the line such as "Backend:" that leads into it. */
  list?: { line: number; label?: Part }
  /** An item's number, as it is typed. */
  number?: string
  row?: TicketRow
}

export const ancestorsOf = ({ parent }: Part): Part[] => (parent ? [...ancestorsOf(parent), parent] : [])
export const descendantsOf = ({ children }: Part): Part[] => children.flatMap((part) => [part, ...descendantsOf(part)])
export const contains = (outer: Part, inner: Part) => ancestorsOf(inner).includes(outer)
export const isWithin = (outers: Part[], inner: Part) => ancestorsOf(inner).some((part) => outers.includes(part))
export const isBox = ({ kind, tick }: Part) => kind === 'item' && tick !== undefined
export const isSubtaskOf = (parent: Part, { id }: Part) => Boolean(id?.startsWith(`${parent.id ?? parent.number}.`))

export function outermost(parts: Part[]): Part[] {
  const all = new Set(parts)
  return parts.filter((part) => !ancestorsOf(part).some((outer) => all.has(outer)))
}

export function buildTree(lines: string[]): Part {
  const root: Part = { ...createPart('section', '', 0, 0), depth: 0 }
  let section = root
  for (const node of parseBlocks(lines.join('\n')).children) {
    const [line, lastLine] = linesOf(node)
    const text = lines.slice(line - 1, lastLine).join('\n')
    // A rule right under a sentence or a table is meant as a rule, though Markdown makes a heading of it.
    if (node.type === 'heading' && (line === lastLine || !/[.|]\s*\n|:\*\*|\n.*\n/.test(text))) {
      while (section.parent && (section.depth ?? 0) >= node.depth) section = section.parent
      const head = text.replace(/^\s*#+\s*|\s+#+\s*$|\n[-=\s]+$/g, '').trim()
      section = append(section, { ...createPart('section', head, line, lastLine), depth: node.depth })
    } else if (node.type === 'list') addItems(section, node, lines)
    else if (node.type === 'thematicBreak')
      section.children.push({ ...createPart('rule', '', line, line), parent: section })
    else addBlock(section, lines, [line, lastLine], node.type !== 'code' && node.type !== 'html')
  }
  return root
}

const linesOf = ({ position }: RootContent) => [position?.start.line ?? 1, position?.end.line ?? 1] as const

function createPart(kind: Part['kind'], head: string, line: number, lastLine: number): Part {
  const marks = readMarks(head)
  return { ...marks, kind, name: bareWords(marks.words.slice(0, 300)), line, headEnd: lastLine, lastLine, children: [] }
}

function append(parent: Part, part: Part): Part {
  part.parent = parent
  parent.children.push(part)
  for (const outer of ancestorsOf(part)) outer.lastLine = Math.max(outer.lastLine, part.lastLine)
  return part
}

function addBlock(section: Part, lines: string[], [line, lastLine]: [number, number], isProse: boolean): void {
  const texts = lines.slice(line - 1, lastLine)
  const rows = isProse ? readTicketRows(texts, line) : []
  const addText = (first: number, last: number) => {
    const part = createPart('text', isProse ? (lines[first - 1] ?? '').trim() : '', first, last)
    if (first <= last) append(section, part)
  }
  // The header and the line under it are in each ticket's request as labels.
  addText(line, rows[0] ? rows[0].headerLine - 1 : lastLine)
  for (const row of rows)
    append(section, { ...createPart('row', row.title, row.line, row.line), row, list: { line: row.headerLine } })
  addText((rows.at(-1)?.line ?? lastLine) + 1, lastLine)
}

function addItems(parent: Part, { children, position }: List, lines: string[]): void {
  const before = parent.children.at(-1)
  const isLeadIn = before?.kind === 'text' && /(:\**|^\*\*[^*]+\*\*)\s*$/.test(lines[before.lastLine - 1] ?? '')
  const list = {
    line: position?.start.line ?? 1,
    label: isLeadIn && before.line === before.lastLine ? before : undefined,
  }
  for (const node of children) {
    const [line, lastLine] = linesOf(node)
    const first = (lines[line - 1] ?? '').slice((node.position?.start.column ?? 1) - 1)
    const [bullet = '', number] = /^\s*(?:[-*+]|(\d+)[.)])[ \t]*/.exec(first) ?? []
    const rest = lines.slice(line, lastLine)
    const end = rest.findIndex((text) => /^\s*($|[-*+>] |\d+[.)] |[#|]|```|~~~)/.test(text))
    const head = [first.slice(bullet.length), ...rest.slice(0, end < 0 ? undefined : end)]
    const item = createPart('item', head.map((text) => text.trim()).join(' '), line, lastLine)
    Object.assign(item, { list, number, headEnd: line + head.length - 1 })
    append(findParent(parent, item), item)
    for (const inner of node.children) if (inner.type === 'list') addItems(item, inner, lines)
  }
}

/** Subtask 1.1 belongs to task 1 even if it is not indented, and so does the text between them. */
function findParent(outer: Part, item: Part): Part {
  const at = outer.children.findLastIndex(({ kind }) => kind !== 'text')
  const before = outer.children[at]
  if (!before || !isBox(item) || before.kind !== 'item' || !isSubtaskOf(before, item)) return outer
  for (const text of outer.children.splice(at + 1)) append(before, text)
  return findParent(before, item)
}

/** What stands beneath a part's head, without the parts in `omitted`. */
export function bodyOf(part: Part, lines: string[], omitted: Part[] = []): string {
  const isKept = (line: number) => !omitted.some((other) => other.line <= line && line <= other.lastLine)
  const kept = lines.slice(part.headEnd, part.lastLine).filter((_, index) => isKept(part.headEnd + index + 1))
  const indent = part.kind === 'item' ? indentOf(kept) : 0
  return kept.map((text) => text.slice(indent)).join('\n')
}
