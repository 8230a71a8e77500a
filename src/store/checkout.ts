import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { removePath } from '../support/paths.js'
import { type Entry, type Files, filterFiles, foldersOf } from './files.js'
import type { Store } from './store.js'
import { stampAt, stampOf, walk } from './walk.js'

/** The stamp of each file that is not part of the tree but stays in the checkout. A folder's is empty. */
export type Extras = Record<string, string>

/** A folder that is reused for one tree after another, and rewritten only where it differs. */
export class Checkout {
  readonly #written = new Map<string, { entry: Entry; stamp: string | undefined }>()
  #extras: ReadonlyMap<string, string>

  constructor(
    private readonly store: Store,
    readonly folder: string,
    extras: Extras = {},
  ) {
    this.#extras = new Map(Object.entries(extras))
    mkdirSync(folder, { recursive: true })
  }

  /** Makes the folder hold exactly `files` and the extras. Returns false if an extra was changed or lost. */
  async reset(files: Files): Promise<boolean> {
    const folders = foldersOf(files.keys())
    const inPlace = new Set<string>()
    let extras = 0
    walk(this.folder, (path, stats) => {
      const stamp = stats.isDirectory() ? '' : stampOf(stats)
      const written = this.#written.get(path)
      const isExtra = this.#extras.get(path) === stamp && !files.has(path)
      if (isExtra) extras++
      else if (written?.stamp === stamp && written.entry === files.get(path)) inPlace.add(path)
      else if (!stats.isDirectory() || !folders.has(path)) {
        removePath(join(this.folder, path))
        return false
      }
      return true
    })
    const missing = filterFiles(files, (path) => !inPlace.has(path))
    await this.store.extract(missing, this.folder)
    for (const [path, entry] of missing) this.#written.set(path, { entry, stamp: stampAt(join(this.folder, path)) })
    return extras === this.#extras.size
  }

  /** From now on, keeps all that the folder holds beside `files`. */
  keepExtras(files: Files): Extras {
    const folders = foldersOf(files.keys())
    const extras = new Map<string, string>()
    walk(this.folder, (path, stats) => {
      if (!files.has(path) && !folders.has(path)) extras.set(path, stats.isDirectory() ? '' : stampOf(stats))
      return true
    })
    this.#extras = extras
    return Object.fromEntries(extras)
  }

  /** The stamp of all that the folder holds now, without looking inside the extras' folders. */
  mark(): Map<string, string> {
    const stamps = new Map<string, string>()
    walk(this.folder, (path, stats) => {
      stamps.set(path, stats.isDirectory() ? '' : stampOf(stats))
      return !this.#extras.has(path)
    })
    return stamps
  }

  /** Removes what has been added since a mark. Returns false if something older was changed or lost. */
  rollBack(mark: ReadonlyMap<string, string>): boolean {
    const now = this.mark()
    if ([...mark].some(([path, stamp]) => now.get(path) !== stamp)) return false
    for (const path of now.keys()) if (!mark.has(path)) removePath(join(this.folder, path))
    return true
  }

  /** Those of the tree's paths that something has written to or removed since the last reset. */
  touched(paths: Iterable<string>): string[] {
    return [...paths].filter((path) => this.#written.get(path)?.stamp !== stampAt(join(this.folder, path)))
  }
}
