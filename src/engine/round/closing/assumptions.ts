import { clip } from '../../../support/index.js'
import { isProse, type Paragraph, plainWords, splitParagraphs, splitSentences } from './paragraphs.js'
import { none } from './question-phrases.js'

const mostAssumptions = 100
const longestAssumption = 32_000

/** `ASSUMPTION: …`, as the brief asks, in any case and emphasis. */
const label =
  /^[*_`[]*(?:(?:my|key|one) )?assumptions?(?: \d+| made| I made)?[*_` ]*(?:[:\]]|[-–—] )[*_`]*\s*(?=[^\s*_`]|(?<=\s)\S)/i
const inlineMarker = /(?<=\s)(?=[*_`]*ASSUMPTION[*_`]*:)/
const title = /^(\w+ ){0,3}assum(ptions?|ed)( [\w']+){0,4}:?$|\b(assumptions|assumed( the following| that| these)?):$/i
const statement =
  /\b(I|we)('ve| have|'m| am| also| therefore| just)* assum(e|ed|ing)\b|^assum(ed|ing)\b|\bthis assumes\b|\b(my|on the|under the|made (the|an|one)) assumption\b/i
const elaboration = /^(if|otherwise|that|this|it|so|because|since)\b/i

/** What an agent says that it assumed, each in its own words and in full. */
export function findAssumptions(message: string): string[] {
  if (!/assum/i.test(message)) return []
  const paragraphs = splitParagraphs(message)
  const found: string[] = []
  let listedUntil = 0
  for (const [index, paragraph] of paragraphs.entries()) {
    if (index < listedUntil || !isProse(paragraph) || !/assum/i.test(paragraph.text)) continue
    const leadsList = isTitle(paragraph) || paragraph.text.endsWith(':')
    const listed = leadsList ? listedUnder(paragraph, paragraphs.slice(index + 1)) : []
    const stated = isTitle(paragraph) ? joinNested(listed) : withList(statedIn(paragraph.text), joinNested(listed))
    if (stated.length > 0) listedUntil = index + 1 + listed.length
    found.push(...stated)
  }
  const texts = found
    .map((text) => text.replace(label, '').trim())
    .filter((text) => text && !none.test(plainWords(text)))
  return [...new Set(texts)].slice(0, mostAssumptions).map((text) => clip(text, longestAssumption))
}

function isTitle({ text }: Paragraph): boolean {
  const words = plainWords(text)
  return (
    title.test(words) && !/\bno assum/i.test(words) && (words.endsWith(':') || /assumptions?\b|assumed$/i.test(words))
  )
}

/** A list lasts for as long as its items do. Under a heading, paragraphs last until the next heading. */
function listedUnder(lead: Paragraph, following: Paragraph[]): Paragraph[] {
  const [first] = following
  if (!first || first.kind === 'heading') return []
  if (first.kind !== 'item' && lead.kind !== 'heading') return isProse(first) ? [first] : []
  const belongs = ({ kind, indent, text }: Paragraph) => {
    if (first.kind !== 'item') return kind !== 'heading' && kind !== 'log' && !/^\W*QUESTION/.test(text)
    const isBesideLead = lead.kind === 'item' && indent <= lead.indent
    return !isBesideLead && (kind === 'item' || indent > first.indent)
  }
  const end = following.findIndex((paragraph) => !belongs(paragraph))
  return end === -1 ? following : following.slice(0, end)
}

/** What is indented under an item, and code, belong to what stands before them. */
function joinNested(listed: Paragraph[]): string[] {
  const items: string[] = []
  for (const { kind, text, indent } of listed) {
    const isNested = items.length > 0 && (kind === 'code' || indent > (listed[0]?.indent ?? 0))
    items.push(isNested ? `${items.pop()}\n${kind === 'item' ? '- ' : ''}${text}` : text)
  }
  return items
}

/** "I assumed these limits:" is nothing without its list. */
function withList(stated: string[], items: string[]): string[] {
  return stated.map((text) => (text.endsWith(':') ? [text, ...items].join('\n- ') : text))
}

function statedIn(paragraph: string): string[] {
  return paragraph.split(inlineMarker).flatMap((text) => {
    if (label.test(text)) return text
    const stated: string[] = []
    let isOpen = false
    for (const sentence of splitSentences(text)) {
      const isNew = label.test(sentence) || statement.test(plainWords(sentence))
      isOpen = isNew || (isOpen && elaboration.test(sentence))
      if (isOpen) stated.push(isNew ? sentence : `${stated.pop()} ${sentence}`)
    }
    return stated
  })
}
