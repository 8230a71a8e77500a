import type { Nodes, Root } from 'mdast'
import { fromMarkdown } from 'mdast-util-from-markdown'
import { inputLimits } from '../../support/index.js'
import { withoutInvisible } from './typed-text.js'

export interface MarkdownLine {
  number: number
  text: string
  /** `code` is inside a fence or an indented block. */
  within: 'text' | 'code' | 'comment'
}

export interface MarkdownHeading {
  line: number
  /** Differs from `line` when the heading is underlined. */
  lastLine: number
  depth: number
  text: string
}

interface Fence {
  line: number
  lastLine: number
  closed: boolean
}

/** The block structure of a plan. Tables are read in `table.ts`, which is more lenient than Markdown. */
export interface MarkdownOutline {
  lines: MarkdownLine[]
  headings: MarkdownHeading[]
  fences: Fence[]
  /** The line of a comment that never ends. */
  openComment?: number
}

// Only blocks, comments and code matter here, and marks inside a paragraph can take quadratic time.
const inlineMarks = ['attention', 'characterReference', 'labelEnd', 'labelStartImage', 'labelStartLink']

export function parseBlocks(source: string): Root {
  return fromMarkdown(source, { extensions: [{ disable: { null: inlineMarks } }] })
}

export function readOutline(texts: string[]): MarkdownOutline {
  const lines = texts.map((text, index): MarkdownLine => ({ number: index + 1, text, within: 'text' }))
  const outline: MarkdownOutline = { lines, headings: [], fences: [] }
  const cleaned = texts.map((text) => withoutInvisible(text).replace(/^(#{2,6})(?=step\b)/i, '$1 '))
  const source = cleaned.join('\n')
  const root = parseBlocks(source)
  const topLevel = new Set<Nodes>(root.children)
  const nodes: Nodes[] = [root]
  for (const node of nodes) {
    if ('children' in node) for (const child of node.children) nodes.push(child)
    if (!node.position) continue
    const { start, end } = node.position
    if (node.type === 'heading' && topLevel.has(node)) addHeading(outline, cleaned, start.line, end.line, node.depth)
    if (node.type === 'html') markComments(outline, cleaned, source.slice(start.offset, end.offset), start.line)
    if (node.type === 'code') {
      for (const line of lines.slice(start.line - 1, end.line)) line.within = 'code'
      const mark = /^(```|~~~)/.exec(source.slice(start.offset, end.offset))?.[0]
      const closed = end.line > start.line && /^[\s>]*(`{3,}|~{3,})\s*$/.test(cleaned[end.line - 1] ?? '')
      if (mark) outline.fences.push({ line: start.line, lastLine: end.line, closed })
    }
  }
  return outline
}

function addHeading(outline: MarkdownOutline, texts: string[], line: number, lastLine: number, depth: number): void {
  const typed = (texts[line - 1] ?? '').trim()
  // A rule right under a sentence or a table is meant as a rule, though Markdown makes a heading of it.
  if (lastLine > line + 1 || (lastLine > line && /[.|]$/.test(typed))) return
  const text = lastLine > line ? typed : typed.replace(/^#+\s*|\s+#+$/g, '')
  outline.headings.push({ line, lastLine, depth, text })
}

/** Marks the lines that hold nothing but comment. */
function markComments(outline: MarkdownOutline, texts: string[], html: string, firstLine: number): void {
  for (const { 0: comment, index } of html.matchAll(/<!--.*?(-->|$)/gs)) {
    const start = firstLine + html.slice(0, index).split('\n').length - 1
    if (!comment.endsWith('-->')) outline.openComment ??= start
    comment.split('\n').forEach((part, offset) => {
      const line = outline.lines[start + offset - 1]
      const rest = (texts[start + offset - 1] ?? '').replace(part, '')
      if (line && /^[\s>]*$/.test(rest)) line.within = 'comment'
    })
  }
}

const containers = /^(?:[ \t>]|[-*+] |\d{1,9}[.)] )*/
const pairs = [
  ['[', ']'],
  ['{', '}'],
  ['<!--', '-->'],
] as const

export const nestingAdvice = `This is nested more than ${inputLimits.depth} deep, the most that tieoff reads. Flatten it.`

/** The first line of Markdown or YAML that is nested too deeply. Their parsers slow to a halt on such a one. */
export function tooDeepLine(text: string): number | undefined {
  const index = text.split('\n').findIndex((line) => line.length > inputLimits.depth && isTooDeep(line))
  return index === -1 ? undefined : index + 1
}

function isTooDeep(line: string): boolean {
  const [prefix = ''] = containers.exec(line.slice(0, 10 * inputLimits.depth)) ?? []
  const marks = prefix.match(/>|\S /g)?.length ?? 0
  // A level of a list is indented by up to four spaces.
  if (marks > inputLimits.depth || (marks > 0 && prefix.length > 4 * inputLimits.depth)) return true
  return pairs.some(([opener, closer]) => depthOf(line, opener, closer) > inputLimits.depth)
}

function depthOf(line: string, opener: string, closer: string): number {
  let [depth, deepest] = [0, 0]
  for (const part of line.split(opener).slice(1)) {
    deepest = Math.max(deepest, ++depth)
    depth = Math.max(0, depth - part.split(closer).length + 1)
  }
  return deepest
}
