import type { Heading, RootContent } from 'mdast'
import { parseBlocks } from '../../markdown/outline.js'
import { bareWords, withoutInvisible } from '../../markdown/typed-text.js'
import { saysFinished } from '../backlog.js'
import { asideName } from './patterns.js'

/** A top-level block, with the headings that it stands under. */
export interface MarkdownBlock {
  node: RootContent
  text: string
  under: MarkdownBlock[]
  /** Set on a heading such as "Notes" that names a part of the product. */
  isFeature?: boolean
}

/** Turns the bullets and boxes of word processors and quick typing into Markdown. Fenced code stays as it is. */
export function normaliseListMarks(lines: string[]): string {
  let fence: string | undefined
  const normalised = lines.map((line) => {
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1]
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark
    if (mark || fence) return line
    return line
      .replace(/^[^\p{L}]*/u, withoutInvisible)
      .replace(/^(\s*)(?:[•◦▪]\s*|[–—]\s+)/, '$1- ')
      .replace(/^(\s*)(?:[-*+]\s*)?([☐☑☒])\ufe0f?\s*/, (_, indent, tick) => `${indent}- [${tick === '☐' ? ' ' : 'x'}] `)
      .replace(/^(\s*)([-*+]?)(?=\[[ xX]?\](?![([:]))/, (_, indent, bullet) => `${indent}${bullet || '-'} `)
      .replace(/^(\s*(?:[-*+]|\d+[.)])\s+\[[xX]\])\s/, '$1 ')
      .replace(/^(#{2,6}|\d+[.)])(?=\p{Lu})/u, '$1 ')
  })
  const indent = indentOf(normalised)
  return normalised.map((line) => line.slice(indent)).join('\n')
}

export const indentOf = (lines: string[]) =>
  lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Number.POSITIVE_INFINITY)
export const sliceOf = (source: string, { position }: RootContent) =>
  source.slice(position?.start.offset, position?.end.offset)
export const depthOf = ({ node }: MarkdownBlock) => (node as Heading).depth
export const nameOf = ({ text }: MarkdownBlock) => text.replace(/^#+\s*|\s+#+\s*$|\n[-=\s]+$/g, '').trim()
export const isNamed = (pattern: RegExp) => (block: MarkdownBlock) => pattern.test(bareWords(nameOf(block)))
export const isAside = (heading: MarkdownBlock) => !heading.isFeature && isNamed(asideName)(heading)
export const isFinishedGroup = (heading: MarkdownBlock) => saysFinished(nameOf(heading))

export function readBlocks(source: string): MarkdownBlock[] {
  let under: MarkdownBlock[] = []
  return parseBlocks(source).children.map((node) => {
    if (node.type === 'heading') under = under.filter((heading) => depthOf(heading) < node.depth)
    const block = { node, text: sliceOf(source, node), under }
    if (node.type === 'heading') under = [...under, block]
    return block
  })
}
