import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { deflateSync, inflateSync } from 'node:zlib'
import { tryOrUndefined } from '../../support/index.js'

/** Larger objects are left to git, which streams them. */
export const largestObject = 4_000_000

const flushedAtOnce = 64

/**
 * A folder of git's loose objects, read and written without starting git. Together with the tree writer and the index
 * encoder, that saves about a quarter of the time of a step that changes a few files: see docs/figures.md.
 */
export class LooseObjects {
  /** Objects that this process has written, or has found intact. */
  readonly #intact = new Set<string>()
  readonly #unflushed = new Set<string>()
  readonly #openedAt = Date.now()
  #flushing: Promise<void> = Promise.resolve()

  constructor(readonly folder: string) {}

  /** The object survives a loss of power only after `flush`. */
  write(type: 'blob' | 'tree' | 'commit' | 'tag', content: Uint8Array): string {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content])
    const id = createHash('sha1').update(object).digest('hex')
    if (this.#intact.has(id)) return id
    if (!this.#readInflated(id)?.equals(object)) this.#put(id, deflateSync(object, { level: 1 }))
    this.#intact.add(id)
    // Even one that was there: the process that wrote it may have been killed before it flushed.
    for (const path of [this.#pathOf(id), dirname(this.#pathOf(id)), this.folder]) this.#unflushed.add(path)
    return id
  }

  /** Syncs all that was written to the disk. Many at once cost little more than one. */
  flush(): Promise<void> {
    const flushAll = async () => {
      while (this.#unflushed.size > 0) {
        const paths: string[] = []
        for (const path of this.#unflushed) if (paths.push(path) === flushedAtOnce) break
        for (const path of paths) this.#unflushed.delete(path)
        await Promise.all(paths.map(flushPath))
      }
    }
    this.#flushing = this.#flushing.then(flushAll, flushAll)
    return this.#flushing
  }

  /** Undefined for an object that is packed, in an alternate, large or cut short. */
  read(id: string): Buffer | undefined {
    const object = this.#readInflated(id)
    return object?.subarray(object.indexOf(0) + 1)
  }

  /**
   * Removes an object that a crash left empty or cut short, and says whether it did. Git would take it for intact.
   * One that git has made since the folder was opened is not read.
   */
  removeIfTorn(id: string): boolean {
    const stats = this.#intact.has(id) ? undefined : statSync(this.#pathOf(id), { throwIfNoEntry: false })
    if (!stats || stats.size > largestObject || Math.floor(stats.birthtimeMs) > this.#openedAt) return false
    const isTorn = !this.#readInflated(id)
    if (isTorn) rmSync(this.#pathOf(id), { force: true })
    return isTorn
  }

  /** Copies an object that `read` could give, and says whether it did. */
  copyTo(other: LooseObjects, id: string): boolean {
    const stored = this.#readStored(id)
    if (stored && !other.#readStored(id)?.equals(stored)) other.#put(id, stored)
    return stored !== undefined
  }

  #readInflated(id: string): Buffer | undefined {
    const stored = this.#readStored(id)
    return stored && tryOrUndefined(() => inflateSync(stored))
  }

  #readStored(id: string): Buffer | undefined {
    const size = statSync(this.#pathOf(id), { throwIfNoEntry: false })?.size
    return size !== undefined && size <= largestObject ? readFileSync(this.#pathOf(id)) : undefined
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

async function flushPath(path: string): Promise<void> {
  const handle = await open(path)
  await handle.sync().finally(() => handle.close())
}
