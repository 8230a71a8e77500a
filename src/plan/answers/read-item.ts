import { arrow } from '../checks/kinds/command.js'
import { span } from '../markdown/code-spans.js'
import { type Answer, tidyAnswer } from './answer.js'

/** A list item under an answers heading: its lines of text, and what its fenced blocks hold. */
export type ItemPart = { text: string } | { code: string }

// One pass from the left, as in Markdown, so that a backtick in an escape or a comment opens nothing.
const inlineMark = /\\.|<!--.*?-->|<code>(.*?)<\/code>|(?<!`)(`+)(?!`)(.+?)(?<!`)\2(?!`)|`+/g
const escapeOrCode =
  /\\([!-/:-@[-`{-~])|&#(\d{1,6}|x[\da-f]{1,5}|1[01]\d{5});|&(lt|gt|amp);|<br\s*\/?>|\ufdd0(\d+)\ufdd1/gi
const entities: Record<string, string> = { lt: '<', gt: '>', amp: '&' }

const outcome = `(?:${span}|no output)`
const outcomes = String.raw`${arrow}\s*${outcome}(?:,?\s+or\s+${outcome})*`
const inWords = String.raw`(?:${arrow}\s*)?[*_]*in words[*_]*:[*_]*\s(?<words>.*)`
const itemForm = new RegExp(
  String.raw`^(?<question>.*?)(?<command>${span})\s*(?<outcomes>${outcomes})?[.,;]?\s*(?:${inWords})?$`,
  'isu',
)
const example = new RegExp(String.raw`${span}\s*${arrow}`, 'u')

/** The answer that an item gives, or what is wrong with it. */
export function readItem(parts: ItemPart[]): Answer | { problem: string } {
  const codes: { typed: string; code: string }[] = []
  const hide = (typed: string, code: string) => `\ufdd0${codes.push({ typed, code }) - 1}\ufdd1`
  const decode = (text: string) =>
    text.replace(escapeOrCode, (_, escaped?: string, number?: string, name?: string, index?: string) => {
      if (index) return codes[Number(index)]?.typed ?? ''
      if (number) return String.fromCodePoint(Math.min(Number(`0${number}`), 0x10ffff))
      return escaped ?? entities[name?.toLowerCase() ?? ''] ?? '\n'
    })
  const maskLine = (text: string) =>
    text
      .replace(/[\ufdd0\ufdd1]/g, '')
      .replace(inlineMark, (typed, tagged?: string, _ticks?: string, code?: string) => {
        if (tagged !== undefined) return hide(typed, decode(tagged))
        if (code !== undefined) return hide(typed, code.replace(/^ (.*\S.*) $/, '$1'))
        return typed.startsWith('<!--') ? '' : typed
      })
  const masked = parts.map((part) => ('code' in part ? hide(part.code, part.code) : maskLine(part.text).trim()))
  const found = itemForm.exec(masked.filter(Boolean).join(' '))?.groups ?? {}
  const codeOf = (text = '') => codes[Number(/\d+/.exec(text)?.[0])]?.code ?? ''

  const { question = '', words = '' } = found
  const answer = tidyAnswer({
    question: decode(question.trim()),
    command: codeOf(found.command),
    outcomes: (found.outcomes?.match(new RegExp(outcome, 'gi')) ?? []).map(codeOf),
    words: decode(words.trim()),
  })
  if (!answer.command.trim() || (answer.outcomes.length === 0 && !answer.words)) {
    return {
      problem:
        'This answer cannot be read. End it with `command` → `outcome`, each in a code span or a fenced block, and "or" between outcomes. For words, write `command` In words: TEXT.',
    }
  }
  if (example.test(question))
    return { problem: 'This answer has more than one arrow. Give each command a list item of its own.' }
  return answer
}
