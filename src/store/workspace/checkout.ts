import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { removePath } from '../../support/index.js'
import { type FileEntry, type Files, filterFiles, foldersOf } from '../git/files.js'
import type { Store } from '../git/store.js'
import { readStamp, stampOf, visitFolder } from './walk.js'

/** The stamp (see `stampOf`) of each file that is not part of the tree but stays in the checkout. A folder's is empty. */
export type ExtraStamps = Record<string, string>

/** The stamp of all that a checkout holds at one moment, without `.git` and what lies inside the extras' folders. */
export type CheckoutStamps = ReadonlyMap<string, string>

/** What each file was written from, and its stamp then. */
export type WrittenFiles = [string, { entry: FileEntry; stamp?: string }][]

/** Says whether to enter a folder. */
type Visit = (path: string, stamp: string) => boolean

/** A folder that is reused for one tree after another, and rewritten only where it differs. */
export class Checkout {
  readonly #written: Map<string, WrittenFiles[number][1]>
  #extras: ReadonlyMap<string, string>
  /** The stamps as the last reset left them, which saves reading them again. */
  stampsAtReset: CheckoutStamps = new Map()
  /** What `prescan` found, parents first. */
  #found: CheckoutStamps | undefined

  constructor(
    private readonly store: Store,
    readonly folder: string,
    extras: ExtraStamps = {},
    written: WrittenFiles = [],
  ) {
    this.#written = new Map(written)
    this.#extras = new Map(Object.entries(extras))
    mkdirSync(folder, { recursive: true })
  }

  /** Given to a later process, this saves it from writing every file again. */
  get written(): WrittenFiles {
    return [...this.#written].filter(([path]) => this.stampsAtReset.has(path))
  }

  /** Makes the folder hold exactly `files` and the extras. Returns false if an extra was changed or lost. */
  async reset(files: Files): Promise<boolean> {
    const folders = foldersOf(files.keys())
    const kept = new Map<string, string>()
    let extras = 0
    this.#revisit((path, stamp) => {
      const written = this.#written.get(path)
      const isExtra = this.#extras.get(path) === stamp && !files.has(path)
      if (isExtra) {
        extras++
        if (!this.#extras.has(dirname(path))) kept.set(path, stamp)
      } else if (written?.stamp === stamp && written.entry === files.get(path)) kept.set(path, stamp)
      else if (stamp !== '' || !folders.has(path)) {
        removePath(join(this.folder, path))
        return false
      }
      return true
    })
    const missing = filterFiles(files, (path) => !kept.has(path))
    await this.store.extract(missing, this.folder)
    for (const [path, entry] of missing) {
      const stamp = readStamp(join(this.folder, path))
      this.#written.set(path, { entry, stamp })
      if (stamp) kept.set(path, stamp)
    }
    for (const folder of folders) kept.set(folder, '')
    this.stampsAtReset = kept
    return extras === this.#extras.size
  }

  /** Makes the next reset's pass over the folder now. Nothing may write there until that reset. */
  prescan(): void {
    const found = new Map<string, string>()
    this.#found = undefined
    this.#walk((path, stamp) => Boolean(found.set(path, stamp)))
    this.#found = found
  }

  /** From now on, keeps all that the folder holds beside `files`. */
  keepExtras(files: Files): ExtraStamps {
    const folders = foldersOf(files.keys())
    const extras = new Map<string, string>()
    this.#walk((path, stamp) => {
      if (!files.has(path) && !folders.has(path)) extras.set(path, stamp)
      return true
    })
    this.#extras = extras
    return Object.fromEntries(extras)
  }

  /** The outermost of the extras. */
  listExtras(): string[] {
    return [...this.stampsAtReset.keys()].filter((path) => this.#extras.has(path))
  }

  readStamps(): CheckoutStamps {
    const stamps = new Map<string, string>()
    this.#walk((path, stamp) => {
      if (path === '.git') return false
      stamps.set(path, stamp)
      return !this.#extras.has(path)
    })
    return stamps
  }

  /** Removes what has been added since `readStamps` gave these. Returns false if something older was changed or lost. */
  rollBack(before: CheckoutStamps): boolean {
    const now = this.readStamps()
    if ([...before].some(([path, stamp]) => now.get(path) !== stamp)) return false
    for (const path of now.keys()) if (!before.has(path)) removePath(join(this.folder, path))
    return true
  }

  /** Those of the tree's paths that something has written to or removed since the last reset. */
  findTouched(paths: Iterable<string>): string[] {
    return [...paths].filter((path) => this.#written.get(path)?.stamp !== readStamp(join(this.folder, path)))
  }

  #walk(visit: Visit): void {
    visitFolder(this.folder, (path, stats) => visit(path, stats.isDirectory() ? '' : stampOf(stats)))
  }

  /** A walk, unless `prescan` has made it. */
  #revisit(visit: Visit): void {
    const found = this.#found
    this.#found = undefined
    if (!found) this.#walk(visit)
    let skipped: string | undefined
    for (const [path, stamp] of found ?? []) {
      if ((skipped === undefined || !path.startsWith(skipped)) && !visit(path, stamp)) skipped = `${path}/`
    }
  }
}
