import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fillFolder, isRealFolder, readOrEmpty } from '../../../support/index.js'
import { type GitOptions, git, gitBytes, quotePath } from '../../git/git.js'
import { plainGitEnv, type Store } from '../../git/store.js'

type Deadline = Pick<GitOptions, 'signal' | 'timeoutMs'>

const batchBytes = 16_000_000

/**
 * A repository that borrows the objects of the user's and of the store, and nothing else. It has no remote to fetch
 * from, no settings and no refs, and what is written here never reaches the user's.
 * All text is Latin-1, which keeps every byte of a path or a message in any encoding.
 */
export class ScratchRepository {
  readonly #sizes = new Map<string, number>()

  private constructor(
    readonly folder: string,
    private readonly deadline: Deadline,
    /** The commits at which the user's own history ends, if it is a shallow clone. */
    private readonly ownShallow: string,
  ) {}

  static async create(folder: string, root: string, store: Store, deadline: Deadline): Promise<ScratchRepository> {
    const isPlain = isRealFolder(join(root, '.git'))
    const common = resolve(root, isPlain ? '.git' : await git(['rev-parse', '--git-common-dir'], { cwd: root }))
    const alternates = [common, store.folder].map((borrowed) => `${quotePath(join(borrowed, 'objects'))}\n`).join('')
    fillFolder(folder, { HEAD: 'ref: refs/heads/main\n', refs: {}, objects: { info: { alternates } } })
    return new ScratchRepository(folder, deadline, readOrEmpty(join(common, 'shallow')).toString())
  }

  async git(args: string[], input = '', limits: Pick<GitOptions, 'mostBytes'> = {}): Promise<string> {
    const env = { ...plainGitEnv, GIT_DIR: this.folder }
    const options = { cwd: this.folder, env, input: Buffer.from(input, 'latin1'), ...this.deadline, ...limits }
    // Every launch makes the history again, so none of it need reach the disk.
    return (await gitBytes(['-c', 'core.fsync=none', ...args], options)).toString('latin1')
  }

  /** From now on, git takes these commits to have no parents. */
  endHistoryAt(commits: string[]): void {
    writeFileSync(join(this.folder, 'shallow'), this.ownShallow + asLines(commits))
  }

  /** Makes the sizes of these objects known to `sizeOf`. */
  async measure(ids: string[]): Promise<void> {
    const unknown = [...new Set(ids)].filter((id) => !this.#sizes.has(id))
    if (unknown.length === 0) return
    const listing = await this.git(['cat-file', '--batch-check', '--buffer'], asLines(unknown))
    for (const [, id = '', size] of listing.matchAll(/^(\w+) \w+ (\d+)$/gm)) this.#sizes.set(id, Number(size))
  }

  /** Undefined for an object that is missing, or was never measured. */
  sizeOf(id: string): number | undefined {
    return this.#sizes.get(id)
  }

  /** Gives each object's content, and holds only a batch of measured ones in memory at a time. */
  async *read(ids: Iterable<string>): AsyncGenerator<[id: string, content: string]> {
    let [batch, bytes]: [string[], number] = [[], 0]
    for (const id of ids) {
      batch.push(id)
      bytes += this.sizeOf(id) ?? 0
      if (bytes < batchBytes) continue
      yield* await this.#readBatch(batch)
      ;[batch, bytes] = [[], 0]
    }
    if (batch.length > 0) yield* await this.#readBatch(batch)
  }

  async #readBatch(ids: string[]): Promise<[string, string][]> {
    const output = await this.git(['cat-file', '--batch', '--buffer'], asLines(ids))
    let offset = 0
    return ids.map((id) => {
      const start = output.indexOf('\n', offset) + 1
      const size = Number(output.slice(offset, start).split(' ')[2])
      if (Number.isNaN(size)) throw new Error(`The object ${id} is missing.`)
      offset = start + size + 1
      return [id, output.slice(start, start + size)]
    })
  }
}

export const asLines = (items: string[]) => items.map((item) => `${item}\n`).join('')
export const toLatin1 = (text: string) => Buffer.from(text).toString('latin1')
export const fromLatin1 = (text: string) => Buffer.from(text, 'latin1').toString()
