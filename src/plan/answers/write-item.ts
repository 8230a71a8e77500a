import { isDeepStrictEqual } from 'node:util'
import { codeSpan } from '../../support/index.js'
import { type AnswerItem, readAnswerItems } from '../markdown/answer-sections.js'
import { fencedBlock } from '../markdown/code-spans.js'
import { tooDeepLine } from '../markdown/outline.js'
import { withoutInvisible } from '../markdown/typed-text.js'
import type { Answer } from './answer.js'
import { readItem } from './read-item.js'

/** Whether the plan's encoding has every character of a text. */
type CanEncode = (text: string) => boolean

interface Spelling {
  prose(text: string): string
  code(text: string): string
}

/** The ways to write an answer as the lines of a list item, the most readable first. Each reads back as that answer. */
export function spellItem(answer: Answer, canEncode: CanEncode): string[][] {
  const escaped = (text: string) => escapeText(text, /[\\`*_[|~]/g, canEncode)
  const tagged = (text: string) => `<code>${escaped(text)}</code>`
  const prose = (text: string) => lightlyEscaped(text, canEncode)
  const code = (text: string) => {
    if (!isVerbatim(text, canEncode)) return tagged(text)
    return /^\s|\n|\s$/.test(text) ? fencedBlock(text) : codeSpan(text)
  }
  const spellings = [
    { prose, code },
    { prose: escaped, code },
    { prose: escaped, code: tagged },
  ]
  return spellings.map((spelling) => writeItem(answer, spelling)).filter((lines) => readsBack(lines, answer))
}

function writeItem({ question, command, outcomes, words }: Answer, { prose, code }: Spelling): string[] {
  const results = outcomes.flatMap((text, index) => [index === 0 ? '→' : 'or', text ? code(text) : 'no output'])
  const example = [code(command), ...results].map((part) => (part.includes('\n') ? `\n${part}\n` : part))
  const parts = [
    question && prose(question).replace(/^(\d*)([-+#>=.)[~])/, '$1\\$2'),
    example.reduce((text, part) => (text.endsWith('\n') || part.startsWith('\n') ? text + part : `${text} ${part}`)),
    words && `In words: ${prose(words)}`,
  ]
  const lines = parts.flatMap((part) => (part ? part.replace(/^\n|\n$/g, '').split('\n') : []))
  return lines.map((line, index) => line && `${index === 0 ? '-' : ' '} ${line}`)
}

function readsBack(lines: string[], answer: Answer): boolean {
  const { items } = readAnswerItems(lines.map((text, index) => ({ number: index + 1, text, within: 'text' })))
  const read = ({ parts }: AnswerItem) => readItem(parts)
  return isDeepStrictEqual(items.map(read), [answer])
}

/** What reading a plan would drop, or a person could not see. */
const isHidden = (text: string) =>
  /[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\ufdd0\ufdd1]/u.test(text) || withoutInvisible(text) !== text

const isTooDeep = (text: string) => tooDeepLine(text.replace(/^/gm, '  ')) !== undefined

/** Code spans and fences have no escapes. tieoff finds its own comments in a plan wherever they stand. */
function isVerbatim(text: string, canEncode: CanEncode): boolean {
  return !isHidden(text) && canEncode(text) && !isTooDeep(text) && !/<!--\s*tieoff/i.test(text)
}

/** Keeps the code spans of prose as they are. */
function lightlyEscaped(text: string, canEncode: CanEncode): string {
  const parts = text.split(/(?<![`\\])(`[^`\n]+`)(?!`)/)
  const isKept = (part: string, index: number) => index % 2 === 1 && isVerbatim(part, canEncode)
  const marks = /[\\`]|\](?=[(:])/g
  return withVisibleEdges(
    parts.map((part, index) => (isKept(part, index) ? part : escapeInside(part, marks, canEncode))).join(''),
  )
}

function escapeText(text: string, marks: RegExp, canEncode: CanEncode): string {
  return withVisibleEdges(escapeInside(text, marks, canEncode))
}

const reference = (character: string) => `&#${character.codePointAt(0)};`

const withVisibleEdges = (text: string) => text.replace(/^\s|\s$/g, reference)

/** Markdown's own escapes, so that the text renders as it was, and stays on one line. */
function escapeInside(text: string, marks: RegExp, canEncode: CanEncode): string {
  const unnested = isTooDeep(text.replaceAll('\n', ' ')) ? /[[{]/ : undefined
  return text
    .replace(/&(?=#|\w+;)/g, '&amp;')
    .replace(/<(?! )/g, '&lt;')
    .replace(/[^ -~]|[[{]/gu, (character) => {
      if (character === '\n') return '<br>'
      return isHidden(character) || !canEncode(character) || unnested?.test(character)
        ? reference(character)
        : character
    })
    .replace(marks, '\\$&')
}
