import { type FileEntry, type Files, isLink, modeOf } from './files.js'
import { git, joinNul } from './git.js'
import type { Store } from './store.js'

/** A file for the user's repository. With `content`, its blob is yet to be written there. */
export interface ConvertedFile {
  entry: FileEntry
  content?: Buffer
}

// Git's other conversions only touch line ends with a carriage return.
const rewriting = ['filter', 'ident', 'working-tree-encoding']
const mostHeld = 50_000_000

/** Converts files as the user's own `git add` would, by their attributes and never by the agent's. */
export class AttributeConversion {
  readonly #isRewritten = new Map<string, boolean>()

  constructor(
    private readonly root: string,
    private readonly store: Store,
  ) {}

  /** Starts git only for the files that it may change. */
  async convert(files: Files): Promise<Map<string, ConvertedFile>> {
    await this.#readAttributes([...files.keys()].filter((path) => !this.#isRewritten.has(path)))
    const converted = new Map<string, ConvertedFile>()
    let held = 0
    for (const [path, entry] of files) {
      const content = await this.store.read(entry)
      const isPlain = !this.#isRewritten.get(path) && !content.includes('\r') && held + content.length <= mostHeld
      if (isPlain) held += content.length
      converted.set(path, isPlain ? { entry, content } : { entry: await this.#write(path, entry, content) })
    }
    return converted
  }

  async #readAttributes(paths: string[]): Promise<void> {
    if (paths.length === 0) return
    const listing = await git(['check-attr', '-z', '--stdin', ...rewriting], { cwd: this.root, input: joinNul(paths) })
    for (const [, path = '', value] of listing.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g))
      this.#isRewritten.set(path, this.#isRewritten.get(path) || value !== 'unspecified')
  }

  async #write(path: string, entry: FileEntry, input: Buffer): Promise<FileEntry> {
    const conversion = isLink(entry) ? '--no-filters' : `--path=${path}`
    const args = ['-c', 'core.safecrlf=false', 'hash-object', '-w', '--stdin', conversion]
    return `${modeOf(entry)} ${await git(args, { cwd: this.root, input })}`
  }
}
