import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { CannotRunError, parentsOf } from '../../support/index.js'
import { captureFew, extractFew } from './few-files.js'
import { blobOf, changedPaths, type FileEntry, type Files, fileModeOf } from './files.js'
import { type GitOptions, git, gitBytes, joinNul, quotePath, splitNul } from './git.js'
import { LooseObjects } from './loose-objects.js'
import { TreeWriter } from './tree-writer.js'

/** The id of a snapshot. Only the store and the workspace know what it stands for. */
export type TreeId = string

export interface StoredCommit {
  id: string
  tree: TreeId
}

/** Keeps the user's git settings away from repositories that tieoff makes. */
export const plainGitEnv = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'tieoff',
  GIT_AUTHOR_EMAIL: 'tieoff@localhost',
  GIT_COMMITTER_NAME: 'tieoff',
  GIT_COMMITTER_EMAIL: 'tieoff@localhost',
}

/** Overrides every `.gitattributes`, so that git converts nothing. */
export const keepBytes = '* -text -filter -ident -working-tree-encoding\n'

const config = '[core]\nrepositoryformatversion = 0\nprotectNTFS = false\n[gc]\nauto = 0\n'
const openTrees = 8
// More objects than this are packed by git, and not copied one by one.
const mostCopied = 200

/** A private git repository of snapshots, kept byte for byte. It never prunes. */
export class Store {
  readonly #opened = new LRUCache<TreeId, Files>({ max: openTrees })
  readonly #objects: LooseObjects
  readonly #trees: TreeWriter

  constructor(readonly folder: string) {
    this.#objects = new LooseObjects(join(folder, 'objects'))
    this.#trees = new TreeWriter(this.#objects)
    if (existsSync(join(folder, 'HEAD'))) return
    for (const name of ['objects', 'refs', 'info']) mkdirSync(join(folder, name), { recursive: true })
    writeFileSync(join(folder, 'config'), config)
    writeFileSync(join(folder, 'info/attributes'), keepBytes)
    writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/main\n')
  }

  /** Options that run git on the store. */
  options(extra: Partial<GitOptions> = {}): GitOptions {
    return { cwd: this.folder, ...extra, env: { ...plainGitEnv, GIT_DIR: this.folder, ...extra.env } }
  }

  async files(tree: TreeId): Promise<Files> {
    const files = this.#opened.get(tree) ?? (await listTree(tree, this.options()))
    this.#opened.set(tree, files)
    return files
  }

  /** Once it returns, the tree and all that it holds are on the disk, so a journal may name it. */
  async write(files: Files): Promise<TreeId> {
    const tree = this.#trees.write(files).get('') as TreeId
    this.#opened.set(tree, files)
    await this.flush()
    return tree
  }

  async read(entry: FileEntry): Promise<Buffer> {
    return this.#objects.read(blobOf(entry)) ?? gitBytes(['cat-file', 'blob', blobOf(entry)], this.options())
  }

  async add(content: string | Uint8Array, mode = '100644'): Promise<FileEntry> {
    const blob = this.#objects.write('blob', Buffer.from(content))
    await this.flush()
    return `${mode} ${blob}`
  }

  /** Writes a raw git object, and gives its id. It survives a loss of power only after `flush`. */
  writeObject(type: 'blob' | 'tree' | 'commit' | 'tag', content: Uint8Array): string {
    return this.#objects.write(type, content)
  }

  /** Writes the tree of each folder, and gives their ids. The top's is under `''`. */
  writeTrees(files: Files): Map<string, string> {
    return this.#trees.write(files)
  }

  /** Syncs to the disk what `capture` and `writeObject` wrote. `write` and `add` do this themselves. */
  flush(): Promise<void> {
    return this.#objects.flush()
  }

  /** Stores the contents of files, following links, in the order given. */
  async addFiles(paths: string[]): Promise<FileEntry[]> {
    if (paths.length === 0) return []
    const input = paths.map((path) => `${quotePath(path)}\n`).join('')
    const listing = await git(['hash-object', '-w', '--no-filters', '--stdin-paths'], this.options({ input }))
    const blobs = listing.split('\n')
    if (this.#removeTorn(blobs)) return this.addFiles(paths)
    return blobs.map((blob, index) => `${fileModeOf(statSync(paths[index] ?? ''))} ${blob}`)
  }

  /** Stores these files and links of a folder, whatever ignore rules or repositories lie in it. */
  async capture(folder: string, paths: string[]): Promise<Files> {
    const few = captureFew(this.#objects, folder, paths)
    if (few) return few
    const files = await this.withIndex(new Map(), async (index) => {
      const options = this.options({ cwd: folder, env: { ...index, GIT_WORK_TREE: folder } })
      await git(['update-index', '--add', '-z', '--stdin'], { ...options, input: joinNul(paths) })
      return parseListing(await git(['ls-files', '--stage', '-z'], options), 1)
    })
    return this.#removeTorn([...files.values()].map(blobOf)) ? this.capture(folder, paths) : files
  }

  /** Writes files into a folder. Git replaces a link in their way instead of following it. */
  async extract(files: Files, folder: string): Promise<void> {
    if (extractFew(this.#objects, files, folder)) return
    await this.withIndex(files, (index) => {
      const options = this.options({ cwd: folder, env: { ...index, GIT_WORK_TREE: folder } })
      return git(['checkout-index', '--all', '--force'], options)
    })
  }

  /** Copies what a commit adds to its parent into another object folder. Without a parent, that is all of it. */
  async exportCommit(commit: StoredCommit, parent: StoredCommit | undefined, objectFolder: string): Promise<void> {
    const added = parent && (await this.#listAddedObjects(commit, parent))
    const target = new LooseObjects(objectFolder)
    if (added && added.length < mostCopied && added.every((id) => this.#objects.copyTo(target, id))) return
    mkdirSync(join(objectFolder, 'pack'), { recursive: true })
    // The parent may be a commit of the project's, which the store lacks.
    const input = `${(added ?? [commit.id]).join('\n')}\n`
    const args = [
      'pack-objects',
      ...(added ? [] : ['--revs']),
      '--quiet',
      '--window=0',
      join(objectFolder, 'pack/pack'),
    ]
    await git(args, this.options({ input }))
  }

  /** Calls `use` with a new index of `files`, so that no lock left by a killed process is ever in the way. */
  async withIndex<T>(files: Files, use: (env: Record<string, string>) => Promise<T>): Promise<T> {
    const env = { GIT_INDEX_FILE: join(this.folder, `index-${randomUUID()}`) }
    try {
      const input = joinNul([...files].map(([path, entry]) => `${entry}\t${path}`))
      if (input) await git(['update-index', '-z', '--index-info'], this.options({ env, input }))
      return await use(env)
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true })
    }
  }

  async #listAddedObjects(commit: StoredCommit, parent: StoredCommit): Promise<string[]> {
    const [before, after] = await Promise.all([this.files(parent.tree), this.files(commit.tree)])
    const changed = changedPaths(before, after)
    const trees = this.#trees.write(after)
    return [
      ...changed.flatMap((path) => after.get(path) ?? []).map(blobOf),
      ...['', ...new Set(changed.flatMap(parentsOf))].flatMap((folder) => trees.get(folder) ?? []),
      commit.id,
    ]
  }

  #removeTorn(blobs: string[]): boolean {
    return blobs.filter((blob) => this.#objects.removeIfTorn(blob)).length > 0
  }
}

/** The files of a tree or a commit, in any repository. */
export async function listTree(tree: string, options: GitOptions): Promise<Files> {
  return parseListing(await git(['ls-tree', '-r', '-z', tree], options), 2)
}

/** Reads the output of `ls-tree` or `ls-files --stage`, which differ in the field that holds the blob. */
function parseListing(listing: string, blobField: number): Files {
  const files = new Map<string, FileEntry>()
  for (const record of splitNul(listing)) {
    const tab = record.indexOf('\t')
    if (tab === -1) throw new CannotRunError(`git printed a line that tieoff cannot read: ${record}`)
    const fields = record.slice(0, tab).split(' ')
    files.set(record.slice(tab + 1), `${fields[0]} ${fields[blobField]}`)
  }
  return files
}
