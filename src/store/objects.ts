import { createHash, randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deflateSync, inflateSync } from 'node:zlib'

/** Larger objects are left to git, which streams them. */
export const largestObject = 4_000_000

/** A folder of git's loose objects. A step touches a handful, and starting git for each would cost more than the step. */
export class Objects {
  constructor(readonly folder: string) {}

  write(type: 'blob' | 'tree' | 'commit', content: Uint8Array): string {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content])
    const id = createHash('sha1').update(object).digest('hex')
    if (!existsSync(this.#pathOf(id))) this.#put(id, deflateSync(object, { level: 1 }))
    return id
  }

  /** Undefined for an object that is packed, borrowed or large. */
  read(id: string): Buffer | undefined {
    const stored = this.#stored(id)
    const object = stored && inflateSync(stored)
    return object?.subarray(object.indexOf(0) + 1)
  }

  /** Copies an object that `read` could give, and says whether it did. */
  copyTo(other: Objects, id: string): boolean {
    const stored = this.#stored(id)
    if (stored && !existsSync(other.#pathOf(id))) other.#put(id, stored)
    return stored !== undefined
  }

  #stored(id: string): Buffer | undefined {
    const size = statSync(this.#pathOf(id), { throwIfNoEntry: false })?.size
    return size && size <= largestObject ? readFileSync(this.#pathOf(id)) : undefined
  }

  #put(id: string, stored: Buffer): void {
    const draft = join(dirname(this.#pathOf(id)), `tmp_obj_${randomUUID()}`)
    mkdirSync(dirname(draft), { recursive: true })
    writeFileSync(draft, stored, { mode: 0o444 })
    renameSync(draft, this.#pathOf(id))
  }

  #pathOf(id: string): string {
    return join(this.folder, id.slice(0, 2), id.slice(2))
  }
}
