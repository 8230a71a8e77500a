import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { decodeText, jsonAs } from '../../support/index.js'

export interface Instruction {
  line: number
  /** In upper case. */
  name: string
  /** Such as `from` and `chown`. */
  flags: Record<string, string>
  rest: string
  documents: { name: string; text: string; isQuoted: boolean }[]
}

const isBlank = (line = '') => /^\s*(#|$)/.test(line)

/** The instructions that make the last stage of a folder's Dockerfile, with those of the stages that it starts from. */
export function readDockerfile(context: string): Instruction[] {
  const stages = new Map<string, Instruction[]>()
  let current: Instruction[] = []
  let preamble: Instruction[] | undefined
  for (const instruction of parse(decodeText(readFileSync(join(context, 'Dockerfile'))))) {
    if (instruction.name === 'FROM') {
      const [base = '', , alias = ''] = instruction.rest.toLowerCase().split(/\s+/)
      preamble ??= current
      current = [...(stages.get(base) ?? preamble)]
      stages.set(alias, current)
    } else current.push(instruction)
  }
  return current
}

function parse(text: string): Instruction[] {
  const lines = text.split(/\r?\n/)
  const instructions: Instruction[] = []
  for (let index = 0; index < lines.length; index++) {
    if (isBlank(lines[index])) continue
    const line = index + 1
    let whole = lines[index] ?? ''
    while (/\\\s*$/.test(whole) && ++index < lines.length)
      if (!isBlank(lines[index])) whole = whole.replace(/\\\s*$/, '') + lines[index]
    const [, word = '', options = '', rest = ''] = /^\s*(\S+)\s*((?:--\S+\s+)*)(.*?)\s*$/s.exec(whole) ?? []
    const name = word.toUpperCase()
    const marks = /^(RUN|COPY|ADD)$/.test(name)
      ? [...rest.matchAll(/(?<![<\w(])<<(-?)(["']?)([A-Za-z_][\w.-]*)\2/g)]
      : []
    const documents = marks.map(([, dash, quote, end = '']) => {
      const body: string[] = []
      const next = () => (dash ? lines[index]?.replace(/^\t+/, '') : lines[index])
      while (++index < lines.length && next() !== end) body.push(`${next()}\n`)
      return { name: end, text: body.join(''), isQuoted: quote !== '' }
    })
    const flags = [...options.matchAll(/--([\w-]+)=?(\S*)/g)].map(([, flag, value]) => [flag, value])
    instructions.push({ line, name, flags: Object.fromEntries(flags), rest, documents })
  }
  return instructions
}

/** The words of an instruction that is written as a JSON list. */
export function parseJsonList(rest: string): string[] | undefined {
  return jsonAs(rest, z.array(z.string()))
}

const escapeOrVariable = /\\([$"\\ ])|\$(?:\{(\w+)(?::?([-+])([^}]*))?\}|(\w+))/g

/** Fills in `$NAME`, `${NAME}`, `${NAME:-other}` and `${NAME:+other}`, and takes the backslash off an escape. */
export function expandArguments(text: string, env: Record<string, string>): string {
  return text.replace(escapeOrVariable, (_, escaped, braced, sign, other, bare) => {
    const value = env[braced ?? bare] ?? ''
    if (sign === '-') return value || expandArguments(other, env)
    if (sign === '+') return value && expandArguments(other, env)
    return escaped ?? value
  })
}

/** Splits at unquoted spaces, and fills the variables in. No shell parser fits: to Docker, `;`, `(` and `<<` are text. */
export function splitWords(rest: string, env: Record<string, string>): string[] {
  const part = /'([^']*)'|"((?:\\.|[^"\\])*)"|((?:\\.|[^\s'"\\])+)/g
  return (rest.match(new RegExp(`(?:${part.source})+`, 'g')) ?? []).map((word) =>
    word.replace(part, (_, single, double, bare) => single ?? expandArguments(double ?? bare, env)),
  )
}
