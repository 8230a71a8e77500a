import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { escapeRegExp, InputError, messageOf } from '../support/index.js'
import { jsonLines, splitJsonLine } from './json-lines.js'

/** One part of what a case gave, such as its stdout, in the form in which it is compared. */
export interface OutputPart {
  lines: string[]
  /** Set where nothing may be masked: an exit code, a status or a digest. */
  isExact?: boolean
  /** What the user's masks hid. */
  hidden?: { mask: string; text: string }[]
}

/** When something ran. */
export interface TimeSpan {
  began: number
  ended: number
}

/** One run of one case. */
export interface Observation extends TimeSpan {
  name: string
  parts: Record<string, OutputPart>
  /** Set when there was no answer to compare. */
  trouble?: string
}

/** Texts that depend on where a program runs, each with its placeholder. */
export type Substitutions = [pattern: RegExp, name: string][]

export type OutputReader = (bytes: Buffer) => OutputPart

const longestText = 2_000_000

export function exactPart(text: string | number): OutputPart {
  return { lines: [String(text)], isExact: true }
}

export function createOutputReader(substitutions: Substitutions, masks: string[]): OutputReader {
  const given = masks.map((mask) => ({ mask, apply: compileUserMask(mask) }))
  return (bytes) => {
    const binary = describeIfBinary(bytes)
    if (binary) return exactPart(binary)
    const hidden: NonNullable<OutputPart['hidden']> = []
    const masked = (line: string) =>
      given.reduce((text, { mask, apply }) => apply(text, (found) => hidden.push({ mask, text: found })), line)
    const lines = linesOf(bytes.toString()).map((line) => masked(substitute(line, substitutions)))
    if (bytes.length <= longestText) return { lines, hidden }
    return { ...exactPart(`${lines.length} lines of text, ${digestOf(lines.join('\n'))}`), hidden }
  }
}

export function substitute(text: string, substitutions: Substitutions): string {
  return substitutions.reduce((rest, [pattern, name]) => rest.replace(pattern, name), text)
}

export function describeIfBinary(bytes: Buffer): string | undefined {
  return bytes.includes(0) || !isUtf8(bytes) ? `${bytes.length} bytes of binary data, ${digestOf(bytes)}` : undefined
}

function linesOf(text: string): string[] {
  if (text === '') return []
  const document = jsonLines(text)
  if (document) return document
  const lines = text.split('\n')
  if (lines.at(-1) === '') lines.pop()
  else lines.push('(no newline at the end)')
  return lines.flatMap((line) => {
    const values = jsonLines(line)
    return values ? ['(a line of JSON)', ...values] : line
  })
}

export function digestOf(content: Buffer | string): string {
  return `SHA-256 ${createHash('sha256').update(content).digest('hex')}`
}

/** A mask that a person gave. It replaces what it hides in a line, and tells `onHide` what that was. */
type UserMask = (line: string, onHide: (text: string) => void) => string

export const maskPlaceholder = '<masked>'

/** Reads a JSON path such as `$.items[*].id` or `$..id`, or else a regular expression. */
export function compileUserMask(typed: string): UserMask {
  return /^\$[.[]/.test(typed) ? pathMask(typed) : patternMask(typed)
}

function pathMask(typed: string): UserMask {
  const wild: Record<string, string> = { '..': '.*\\.', '[*]': '\\[\\d+\\]', '.*': '\\.[\\w-]+' }
  const steps = typed.split(/(\.\.|\[\*\]|\.\*)/).map((step, index) => (index % 2 ? wild[step] : escapeRegExp(step)))
  const named = new RegExp(`^${steps.join('')}($|[.[])`)
  return (line, onHide) => {
    const [path, value = ''] = splitJsonLine(line) ?? []
    if (!path || !named.test(path) || /^(null|\[\]|\{\})$/.test(value)) return line
    onHide(value)
    return `${path} = ${maskPlaceholder} ${value.startsWith('"') ? 'string' : /^[tf]/.test(value) ? 'boolean' : 'number'}`
  }
}

/** Where the expression has a group, only that is hidden. */
function patternMask(typed: string): UserMask {
  const pattern = compilePattern(typed)
  return (line, onHide) => {
    let [masked, end] = ['', 0]
    for (const { indices = [] } of line.matchAll(pattern)) {
      const [from, to] = indices[1] ?? indices[0] ?? [0, 0]
      if (from === to || from < end) continue
      onHide(line.slice(from, to))
      masked += line.slice(end, from) + maskPlaceholder
      end = to
    }
    return masked + line.slice(end)
  }
}

function compilePattern(typed: string): RegExp {
  try {
    return new RegExp(typed, 'gd')
  } catch (error) {
    throw new InputError(
      `--mask ${typed}: ${messageOf(error)}. Give a regular expression, or a JSON path such as $.id.`,
    )
  }
}
