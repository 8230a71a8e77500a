import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { z } from 'zod'
import { inputLimits } from '../../support/index.js'
import { nestingAdvice } from '../markdown/nesting.js'
import { BacklogError } from './backlog.js'

export const words = z.union([z.string(), z.number().transform(String)], 'expected text')
export const optionalWords = words.nullish().transform((text) => text ?? undefined)
/** One value may stand for a list of one. */
export const wordList = z
  .union([z.array(words), words.transform((text) => [text])], 'expected a list of texts')
  .nullish()
  .transform((list) => list ?? undefined)

/** Allows comments and trailing commas. */
export function parseJson(text: string): unknown {
  const enter = (_offset: number, _length: number, line: number, _column: number, path: () => unknown[]) => {
    if (path().length >= inputLimits.depth) throw new BacklogError(nestingAdvice, line + 1)
  }
  visit(text, { onObjectBegin: enter, onArrayBegin: enter })
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [first] = errors
  if (!first) return value
  const fault = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()
  const line = text.slice(0, first.offset).split('\n').length
  throw new BacklogError(`This is not valid JSON: ${fault}. Correct it, or export the file again.`, line)
}

export function parseShape<T>(schema: z.ZodType<T>, value: unknown, format: string): T {
  const { data, error } = schema.safeParse(value)
  const [issue] = error?.issues ?? []
  if (!issue) return data as T
  throw new BacklogError(
    `This looks like ${format}, but ${z.core.toDotPath(issue.path)} does not fit (${issue.message}). Correct it.`,
  )
}

export function hasKey(value: unknown, key: string): boolean {
  return typeof value === 'object' && value !== null && key in value
}
