import { readFileSync } from 'node:fs'
import { z } from 'zod'
import { decodeText, InputError, messageOf } from '../support/index.js'

/** Reads a file of results. One that does not fit is an error: passing over it would change the figures in silence. */
export function readValidated<T>(path: string, schema: z.ZodType<T>, advice: string): T {
  try {
    return schema.parse(JSON.parse(decodeText(readFileSync(path))))
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new InputError(`${path} cannot be read. ${advice}\n${cause}`)
  }
}
