import { readFileSync } from 'node:fs'
import { type Document, isNode, LineCounter, parseDocument } from 'yaml'
import type { z } from 'zod'
import { codeOf, decodeText, InputError, messageOf } from '../../support/index.js'

/** Reads YAML or JSON by a schema, which gets every scalar as text. Each fault is given with its line. */
export function parseConfig<T>(path: string, schema: z.ZodType<T>): T {
  const lineCounter = new LineCounter()
  // Every value stays text until its setting reads it, so that a model named 4.10 keeps its zero.
  const document = parseDocument(readConfigText(path), {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  })
  const fault = (offset: number, message: string) => `${path}:${lineCounter.linePos(offset).line}: ${message}`
  const [broken] = document.errors
  if (broken) throw new InputError(fault(broken.pos[0], `This is not valid YAML. ${broken.message}.`))
  const result = schema.safeParse(toPlainValues(document, path))
  if (result.success) return result.data
  const faults = result.error.issues.map((issue) => {
    const key = issue.path.findLast((part) => typeof part === 'string')
    const at = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0] ?? ''] : issue.path
    return fault(offsetOf(document, at), `${key ? `"${key}"` : 'The config'} ${issue.message}`)
  })
  throw new InputError(faults.join('\n'))
}

function toPlainValues(document: Document, path: string): unknown {
  try {
    // An alias may lead to a value that holds it.
    return JSON.parse(JSON.stringify(document.toJS() || {}))
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}. Put a value that starts with * in quotes.`)
  }
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = document.getIn(path, true)
  if (isNode(node) && node.range) return node.range[0]
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0
}

function readConfigText(path: string): string {
  try {
    return decodeText(readFileSync(path))
  } catch (error) {
    throw new InputError(
      codeOf(error) === 'ENOENT' ? `There is no config at ${path}.` : `Cannot read ${path}: ${messageOf(error)}`,
    )
  }
}
