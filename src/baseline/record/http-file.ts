import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { readPathKind } from '../../plan/index.js'
import { decodeText, InputError, inputLimits, megabytes } from '../../support/index.js'
import type { RecordedRequest } from '../format.js'

const requestLine =
  /^(?:(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY) +)?((?:https?:\/\/|\/|\{\{|localhost\b).*?)(?: +HTTP\/[\d.]+)?$/i
const origin = /^(https?:\/\/[^/?]*|localhost[^/?]*|\{\{[^}]*\}\}[^/?]*)/i

type Variables = Map<string, string>
/** Makes the error for a line, which is counted from the start of its block. */
type Refuse = (offset: number, message: string) => Error

/** The requests of a `.http` file, as editors' REST clients write them. Each goes to the app, whatever host it names. */
export function readHttpFile(text: string, file: string): RecordedRequest[] {
  const variables = new Map<string, string>()
  const requests: RecordedRequest[] = []
  for (const [, name = '', value = ''] of text.matchAll(/^@([\w.-]+) *= *(.*)$/gm)) variables.set(name, value.trim())
  let line = 1
  for (const block of text.split(/^(?=###)/m)) {
    const refuse = (offset: number, message: string) => new InputError(`${file}:${line + offset}: ${message}`)
    const request = readBlock(block, file, variables, refuse)
    const labels = requests.map(({ label }) => label)
    const unknown = [...JSON.stringify(request ?? '').matchAll(/\{\{ *([\w$.-]+)[^{}"]*\}\}/g)].find(
      ([, name = '']) => !labels.includes(/^(.+)\.response\.(body|headers)\./.exec(name)?.[1] ?? ''),
    )
    if (unknown)
      throw refuse(
        0,
        `${unknown[0]} has no value. Add "@name = value", or "# @name" above an earlier request to use its response.`,
      )
    if (request) requests.push(request)
    line += block.split('\n').length - 1
  }
  return requests
}

function fill(text: string, variables: Variables, within: string[], refuse: Refuse): string {
  let added = 0
  return text.replace(/\{\{ *([\w$.-]+) *\}\}/g, (found, name: string) => {
    // Fixed now, so that every run sends the same.
    if (/^\$(guid|uuid|random\.uuid)$/.test(name)) return randomUUID()
    const value = variables.get(name)
    if (value === undefined) return found
    if (within.includes(name) || within.length > 8)
      throw refuse(0, `@${name} is defined by itself, or through too many other variables. Write its value out.`)
    const filled = fill(value, variables, [...within, name], refuse)
    added += Math.max(filled.length, found.length)
    if (added > inputLimits.typedBytes)
      throw refuse(0, `its variables come to more than ${megabytes(inputLimits.typedBytes)}. Shorten them.`)
    return filled
  })
}

function readBlock(block: string, file: string, variables: Variables, refuse: Refuse): RecordedRequest | undefined {
  const filled = (text: string) => fill(text, variables, [], refuse)
  const lines = block.replace(/^[<>] \{%[\s\S]*?%\}/gm, (script) => script.replace(/.+/g, '')).split('\n')
  const isComment = (line: string) => /^\s*(#|\/\/)/.test(line)
  const first = lines.findIndex((line) => line.trim() && !isComment(line) && !line.startsWith('@'))
  if (first === -1) return undefined
  const [, method = 'GET', target] = requestLine.exec(lines[first]?.trim() ?? '') ?? []
  if (!target) throw refuse(first, 'this is not a request. Write one such as "GET /orders", and ### between requests.')
  let path = filled(target).replace(origin, '').replace(/^\/?/, '/')
  const headers: RecordedRequest['headers'] = []
  let index = first + 1
  for (let line = lines[index]?.trim(); line; line = lines[++index]?.trim()) {
    const [, name, value = ''] = /^([\w-]+) *: *(.*)$/.exec(line) ?? []
    if (/^[?&]/.test(line)) path += filled(line)
    else if (name) headers.push([name, filled(value)])
    else if (!isComment(line))
      throw refuse(index, 'this is not a header. Put an empty line before a body, and ### before a request.')
  }
  const rest = lines.slice(index)
  const stray = rest.findIndex((line) => /^(GET|POST|PUT|PATCH|DELETE) +(\/|http|\{\{)/.test(line))
  if (stray !== -1)
    throw refuse(index + stray, 'this request would be sent as the body of the one above. Put ### before it.')
  while (rest.length > 0 && /^\s*($|#|\/\/|@[\w.-]+ *=)/.test(rest.at(-1) ?? '')) rest.pop()
  const body = rest
    .join('\n')
    .trim()
    .replace(/^<@? +([.\w][^\s<>]*)$/gm, (_, name: string) => {
      if (readPathKind(dirname(file), name) !== 'file') throw refuse(index, `there is no file ${name} for the body.`)
      return decodeText(readFileSync(resolve(dirname(file), name)))
    })
  const isMultipart = headers.some(([name, value]) => /^content-type$/i.test(name) && /^multipart/i.test(value))
  return {
    name: `${method.toUpperCase()} ${path}`,
    label: /^\s*(?:#|\/\/) *@name[ =]+([\w-]+)/m.exec(block)?.[1],
    method: method.toUpperCase(),
    path,
    headers,
    body: body ? filled(isMultipart ? body.replaceAll('\n', '\r\n') : body) : undefined,
  }
}
