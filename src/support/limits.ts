import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { InputError } from './errors.js'

/** How much tieoff reads. Each is far above what people bring, and far below where memory or the stack would run out. */
export const inputLimits = {
  /** Of a plan, a backlog or a `.http` file. */
  typedBytes: 10_000_000,
  /** Of a test report or a HAR file. */
  reportBytes: 250_000_000,
  steps: 2000,
  depth: 100,
}

export const megabytes = (bytes: number) => `${bytes / 1_000_000} MB`

/** Reads a file, a pipe or a device, and gives up with nothing once it is known to hold more than `limit` bytes. */
export function readAtMost(path: string, limit: number): Buffer | undefined {
  const file = openSync(path, 'r')
  try {
    const { size } = fstatSync(file)
    const chunks: Buffer[] = []
    for (let total = 0; Math.max(size, total) <= limit; ) {
      const chunk = Buffer.allocUnsafe(Math.max(size - total, 65_536))
      const length = readSync(file, chunk)
      if (length === 0) return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)
      chunks.push(chunk.subarray(0, length))
      total += length
    }
    return undefined
  } finally {
    closeSync(file)
  }
}

/** Reads a file that the user named. `advice` says how to make it smaller. */
export function readOrRefuse(path: string, limit: number, advice: string): Buffer {
  const bytes = readAtMost(path, limit)
  if (!bytes) throw new InputError(`${path} is larger than ${megabytes(limit)}, the most that tieoff reads. ${advice}`)
  return bytes
}
