import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

/** The last `most` bytes of a file, as text. */
export function readTail(path: string, most: number): { text: string; isCut: boolean } {
  const file = openSync(path, 'r')
  try {
    const { size } = fstatSync(file)
    const bytes = Buffer.alloc(Math.min(size, most))
    readSync(file, bytes, 0, bytes.length, size - bytes.length)
    return { text: bytes.toString(), isCut: size > most }
  } finally {
    closeSync(file)
  }
}
