import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { z } from 'zod'
import { tryOrUndefined } from './errors.js'
import { readOrEmpty } from './files.js'

/** Undefined for text that is not JSON, or does not fit. */
export function jsonAs<T>(text: string, schema: z.ZodType<T>): T | undefined {
  return text === '' ? undefined : tryOrUndefined(() => schema.safeParse(JSON.parse(text)).data)
}

/** Reads a file that can be made again. One that is missing or does not fit counts as absent. */
export function readJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
  return jsonAs(readOrEmpty(path).toString(), schema)
}

/** Writes a file whole or not at all. */
export function writeJson(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(`${path}.new`, JSON.stringify(value))
  renameSync(`${path}.new`, path)
}
