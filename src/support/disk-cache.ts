import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { z } from 'zod'
import { hashOf } from './hash.js'
import { readJson, writeJson } from './json.js'
import { listFolder, removePath } from './paths.js'

/** Where a computed value is kept. One in `memory` is forgotten with this cache, so the next command computes it again. */
export type Retention = 'disk' | 'memory' | 'none'

/** JSON values that are costly to compute, one file each. A key is any JSON data. A damaged entry counts as absent. */
export class DiskCache {
  readonly #computing = new Map<string, Promise<unknown>>()
  readonly #inMemory = new Map<string, unknown>()

  constructor(private readonly folder: string) {}

  get<T>(key: unknown, schema: z.ZodType<T>): T | undefined {
    return readJson(this.#pathOf(key), schema)
  }

  set(key: unknown, value: unknown): void {
    writeJson(this.#pathOf(key), value)
  }

  /** Callers with the same key take turns, so that the later ones find what the first has kept. */
  async getOrCompute<T>(
    key: unknown,
    schema: z.ZodType<T>,
    compute: () => Promise<T>,
    retentionOf: (value: T) => Retention = () => 'disk',
  ): Promise<T> {
    const path = this.#pathOf(key)
    while (this.#computing.has(path)) await this.#computing.get(path)?.catch(() => {})
    const known = (this.#inMemory.get(path) as T | undefined) ?? readJson(path, schema)
    if (known !== undefined) return known
    const computing = compute()
      .then((value) => {
        const retention = retentionOf(value)
        if (retention === 'disk') writeJson(path, value)
        if (retention === 'memory') this.#inMemory.set(path, value)
        return value
      })
      .finally(() => this.#computing.delete(path))
    this.#computing.set(path, computing)
    return computing
  }

  /** Removes all entries but the `count` that were written last. */
  keepNewest(count: number): void {
    const paths = listFolder(this.folder).map((name) => join(this.folder, name))
    const writtenAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
    for (const path of paths.sort((a, b) => writtenAt(b) - writtenAt(a)).slice(count)) removePath(path)
  }

  #pathOf(key: unknown): string {
    return join(this.folder, `${hashOf(key)}.json`)
  }
}
