import picomatch from 'picomatch'
import type { MixedFile, Surface } from '../runners/index.js'
import { changedPaths, type FileEntry, type Files, isLink, type Store, takeFrom } from '../store/index.js'
import { memoize } from '../support/index.js'

/** The test surface of all of a project's suites. */
export class TestSurface {
  readonly isSetting: (path: string) => boolean
  readonly #isTest: (path: string) => boolean
  readonly #mixed: [(path: string) => boolean, MixedFile][]

  constructor(
    private readonly surfaces: Surface[],
    private readonly store: Store,
  ) {
    const matcher = (globs: string[]) => {
      const isMatch = picomatch(globs, { dot: true })
      return memoize((path) => isMatch(path))
    }
    this.isSetting = matcher(surfaces.flatMap(({ settings }) => settings))
    this.#isTest = matcher(surfaces.flatMap(({ tests }) => tests))
    this.#mixed = surfaces.flatMap(({ mixed }) => mixed).map((mixed) => [matcher([mixed.glob]), mixed])
  }

  joinedWith(more: Surface[]): TestSurface {
    return new TestSurface([...this.surfaces, ...more], this.store)
  }

  /** Whether the whole of a file belongs to the surface. */
  has(path: string): boolean {
    return this.#isTest(path) || this.isSetting(path)
  }

  /** Whether a part of a file does. */
  isMixed(path: string): boolean {
    return !this.has(path) && this.#mixed.some(([isMatch]) => isMatch(path))
  }

  /** `files` with its surface as `frozen` has it. */
  async freeze(files: Files, frozen: Files): Promise<Files> {
    const entries = new Map<string, FileEntry>()
    const paths: string[] = []
    for (const path of changedPaths(frozen, files)) {
      const entry = this.has(path) ? frozen.get(path) : await this.#freezeMixed(path, frozen.get(path), files.get(path))
      if (entry === files.get(path)) continue
      paths.push(path)
      if (entry) entries.set(path, entry)
    }
    return takeFrom(files, entries, paths)
  }

  /** The paths at which `files` differs from `frozen` in a way that freezing undoes. */
  async edits(files: Files, frozen: Files): Promise<string[]> {
    return changedPaths(files, await this.freeze(files, frozen))
  }

  async #freezeMixed(path: string, frozen?: FileEntry, current?: FileEntry): Promise<FileEntry | undefined> {
    const mixed = this.#mixed.filter(([isMatch]) => isMatch(path))
    if (mixed.length === 0) return current
    // A link would lead the runner to settings that were never frozen.
    if (current && isLink(current)) return frozen
    const textOf = async (entry?: FileEntry) => entry && (await this.store.read(entry)).toString()
    const [before, now] = await Promise.all([textOf(frozen), textOf(current)])
    const text = mixed.reduce((result, [, { freeze }]) => freeze(before, result), now)
    if (text === now) return current
    return text === undefined ? undefined : this.store.add(text)
  }
}
