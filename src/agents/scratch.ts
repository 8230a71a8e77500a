import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { z } from 'zod'
import { jsonAs, realPath, writeUnder } from '../support/index.js'
import type { AgentCall } from './agent.js'

const largestFile = 200_000_000

/** Writes a file for the agent in place of whatever it left there, and gives its path. */
export function writeScratch({ scratch }: AgentCall, name: string, text: string): string {
  return writeUnder(scratch, name, text)
}

/** Reads a JSON file that the agent wrote. One that does not fit is absent. */
export function readScratch<T>({ scratch }: AgentCall, name: string, schema: z.ZodType<T>): T | undefined {
  return withPlainFile(scratch, name, constants.O_RDONLY, (file) => jsonAs(readFileSync(file, 'utf8'), schema))
}

/** Opens a file in a folder that the agent may write, unless it is behind a link or is not a regular file. */
export function withPlainFile<T>(folder: string, name: string, flags: number, use: (file: number) => T): T | undefined {
  const path = join(realPath(folder), name)
  if (realPath(path) !== path) return undefined
  let file: number | undefined
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    file = openSync(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    const stats = fstatSync(file)
    return stats.isFile() && stats.size <= largestFile ? use(file) : undefined
  } catch {
    return undefined
  } finally {
    if (file !== undefined) closeSync(file)
  }
}
