import { join } from 'node:path'
import { z } from 'zod'
import { hashOf, readJson, writeJson } from '../support/index.js'

/** Results that took a test run or an agent to get, kept from one call of `tieoff mine` to the next. */
export class Cache {
  readonly #pending = new Map<string, Promise<unknown>>()

  constructor(private readonly folder: string) {}

  async through<T>(key: unknown, schema: z.ZodType<T>, make: () => Promise<T>): Promise<T> {
    const name = hashOf(key)
    const path = join(this.folder, `${name}.json`)
    const stored = readJson(path, z.object({ format: z.literal(1), value: schema }))
    if (stored) return stored.value
    const making =
      (this.#pending.get(name) as Promise<T> | undefined) ??
      make()
        .then((value) => {
          writeJson(path, { format: 1, value })
          return value
        })
        .finally(() => this.#pending.delete(name))
    this.#pending.set(name, making)
    return making
  }
}
