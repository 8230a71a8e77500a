import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { decodeText } from '../../support/index.js'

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
  try {
    return z.array(z.string()).parse(JSON.parse(rest))
  } catch {
    return undefined
  }
}

export function expandArguments(text: string, env: Record<string, string>): string {
  return text.replace(
    /\\([$"\\ ])|\$(?:\{(\w+)(?::?([-+])([^}]*))?\}|(\w+))/g,
    (_, kept, braced, sign, other, bare) => {
      const value = env[braced ?? bare] ?? ''
      return (
        kept ??
        (sign === '-'
          ? value || expandArguments(other, env)
          : sign === '+'
            ? value && expandArguments(other, env)
            : value)
      )
    },
  )
}

/** Splits as a shell would, and fills the variables in. */
export function splitWords(rest: string, env: Record<string, string>): string[] {
  const part = /'([^']*)'|"((?:\\.|[^"\\])*)"|((?:\\.|[^\s'"\\])+)/g
  return (rest.match(new RegExp(`(?:${part.source})+`, 'g')) ?? []).map((word) =>
    word.replace(part, (_, single, double, bare) => single ?? expandArguments(double ?? bare, env)),
  )
}
