import { gitBytes } from './git.js'
import type { Store } from './store.js'

/** Many blobs with one call of git, by their ids. One that is missing is left out. */
export async function readBlobs(store: Store, blobs: string[]): Promise<Map<string, Buffer>> {
  const output = await gitBytes(['cat-file', '--batch'], store.options({ input: `${blobs.join('\n')}\n` }))
  const read = new Map<string, Buffer>()
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1
    const [blob = '', , size] = output.toString('latin1', at, start - 1).split(' ')
    if (size !== undefined) read.set(blob, output.subarray(start, start + Number(size)))
    at = size === undefined ? start : start + Number(size) + 1
  }
  return read
}
