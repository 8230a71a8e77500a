import { LRUCache } from 'lru-cache'
import type { ProjectFiles } from '../../runners/index.js'
import { blobOf, type FileEntry, type Files, filterFiles, modeOf, readBlobs, type Store } from '../../store/index.js'
import { CannotRunError, decodeText } from '../../support/index.js'
import type { Commit } from './commits.js'
import { patchText } from './patch-text.js'

/** Each step reads the trees of the earlier commits of its chain again, so small trees are kept by the thousand. */
const mostEntries = 500_000
/** A larger tree counts as this many entries, so that 64 trees are kept whatever their size. */
const largestCounted = Math.floor(mostEntries / 64)

type PatchedFile = { entry: FileEntry; isClean: boolean }

/** Reads the trees and files of a history. It caches and batches, since mining reads the same ones again and again. */
export class HistoryTrees {
  readonly #trees = new LRUCache<string, Files>({
    maxSize: mostEntries,
    sizeCalculation: ({ size }) => Math.min(size + 1, largestCounted),
    fetchMethod: async (id) => filterFiles(await this.store.files(id), (_, entry) => modeOf(entry) !== '160000'),
    // A tree that is evicted while it is being read must still reach its caller.
    ignoreFetchAbort: true,
  })
  readonly #bytes = new Map<string, Promise<Buffer>>()
  readonly #patched = new Map<string, PatchedFile>()
  #batch: { blobs: string[]; read: Promise<Map<string, Buffer>> } | undefined

  constructor(readonly store: Store) {}

  /** Without submodules, whose files another repository holds. */
  of({ id }: Pick<Commit, 'id'>): Promise<Files> {
    return this.#trees.forceFetch(id)
  }

  /** The trees before and after one commit. */
  around(commit: Commit): Promise<[Files, Files]> {
    return Promise.all([this.of({ id: commit.parents[0] ?? commit.id }), this.of(commit)])
  }

  bytes(entry: FileEntry): Promise<Buffer> {
    const blob = blobOf(entry)
    const bytes = this.#bytes.get(blob) ?? this.#readInBatch(blob)
    this.#bytes.set(blob, bytes)
    return bytes
  }

  /** Makes the change from `before` to `after` in `target`. The same ones are asked for at step after step. */
  async patchFile(before: FileEntry, after: FileEntry, target: FileEntry): Promise<PatchedFile> {
    const known = this.#patched.get(before + after + target)
    if (known) return known
    // Latin-1 maps each byte to one character, so a file in any encoding comes back unchanged.
    const read = async (entry: FileEntry) => (await this.bytes(entry)).toString('latin1')
    const [old, wanted, current] = await Promise.all([read(before), read(after), read(target)])
    const { text, isClean } = patchText(old, wanted, current)
    const bytes = Buffer.from(text, 'latin1')
    const entry = text === current ? target : await this.store.add(bytes, modeOf(target))
    this.#bytes.set(blobOf(entry), Promise.resolve(bytes))
    this.#patched.set(before + after + target, { entry, isClean })
    return { entry, isClean }
  }

  /** Empty for a file that is absent or binary. */
  async text(files: Files, path: string): Promise<string> {
    const entry = files.get(path)
    const text = entry ? decodeText(await this.bytes(entry)) : ''
    return text.includes('\0') ? '' : text
  }

  async view(commit: Commit): Promise<ProjectFiles> {
    const files = await this.of(commit)
    return { files: [...files.keys()], read: async (path) => (files.has(path) ? this.text(files, path) : undefined) }
  }

  /** Blobs that are asked for in one turn of the event loop share a git process. */
  async #readInBatch(blob: string): Promise<Buffer> {
    if (!this.#batch) {
      const blobs: string[] = []
      const read = new Promise(setImmediate).then(() => {
        this.#batch = undefined
        return readBlobs(this.store, blobs)
      })
      this.#batch = { blobs, read }
    }
    this.#batch.blobs.push(blob)
    const bytes = (await this.#batch.read).get(blob)
    if (!bytes)
      throw new CannotRunError(`The repository lacks the object ${blob}. If it is a partial clone, make a full one.`)
    return bytes
  }
}
