import { isWithin } from '../support/paths.js'
import type { Origin, Start } from './events.js'
import { changedPaths, type Entry, type Files, isLink, modeOf } from './files.js'
import { askGit, git, quotePath, splitNul } from './git.js'
import { commitOf } from './repository.js'
import type { IsLeftOut } from './start.js'
import { parseRecord, type Store, type TreeId } from './store.js'

export interface Change {
  parent: string | undefined
  /** The tree that `parent` stands for. Sealed files are in neither tree, so the commit has them as its parent does. */
  from: TreeId
  to: TreeId
  message: string
  /** Fixed, so that making the commit again gives the same one. */
  date: string
}

/** Writes commits and refs into the user's repository, and touches nothing else there. */
export class Commits {
  readonly #blobs = new Map<string, string>()
  #identity: Promise<string[]> | undefined

  constructor(
    private readonly root: string,
    private readonly store: Store,
  ) {}

  /** Commits what the start tree has and HEAD has not. */
  async origin(start: Start, isLeftOut: IsLeftOut): Promise<Origin> {
    const files = await this.store.files(start.tree)
    const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all']
    const listed = splitNul(await git(status, { cwd: this.root })).map((record) => record.slice(3))
    const committed = await this.#filesOf(start.head)
    const candidates = new Set(
      listed.flatMap((path) => (path.endsWith('/') ? [...files.keys()].filter((file) => isWithin(file, path)) : path)),
    )
    const edits = new Map<string, Entry | undefined>()
    for (const path of [...candidates].filter((path) => !isLeftOut(path) && !start.submodules.includes(path))) {
      const entry = files.get(path)
      const converted = entry && `${modeOf(entry)} ${await this.#blob(path, entry)}`
      if (converted !== committed.get(path)) edits.set(path, converted)
    }
    if (edits.size === 0) return { commit: start.head, edits: [] }
    const message = 'Uncommitted edits from before the tieoff run'
    return {
      commit: await this.#commit(start.head, edits, message, new Date().toISOString()),
      edits: [...edits.keys()],
    }
  }

  async commit({ parent, from, to, message, date }: Change): Promise<string> {
    const [before, after] = await Promise.all([this.store.files(from), this.store.files(to)])
    const edits = new Map<string, Entry | undefined>()
    for (const path of changedPaths(before, after)) {
      const entry = after.get(path)
      edits.set(path, entry && `${modeOf(entry)} ${await this.#blob(path, entry)}`)
    }
    return this.#commit(parent, edits, message, date)
  }

  async setRef(ref: string, commit: string): Promise<void> {
    await git(['update-ref', ref, commit], { cwd: this.root })
  }

  tipOf(branch: string): Promise<string | undefined> {
    return commitOf(this.root, `refs/heads/${branch}`)
  }

  async isCheckedOut(branch: string): Promise<boolean> {
    const worktrees = await git(['worktree', 'list', '--porcelain'], { cwd: this.root })
    return worktrees.split('\n').includes(`branch refs/heads/${branch}`)
  }

  /** `tieoff/<name>`, with a number if that is taken. */
  async freeBranch(name: string): Promise<string> {
    const listing = await git(['for-each-ref', '--format=%(refname:strip=2)', 'refs/heads'], { cwd: this.root })
    const taken = listing.toLowerCase().split('\n')
    // A branch named `tieoff` leaves no room for a folder of that name.
    const stem = `tieoff${taken.includes('tieoff') ? '-' : '/'}${name}`
    for (let number = 1; ; number++) {
      const branch = number === 1 ? stem : `${stem}-${number}`
      if (!taken.some((other) => isWithin(other, branch))) return branch
    }
  }

  async #filesOf(commit: string | undefined): Promise<Files> {
    const records = commit ? splitNul(await git(['ls-tree', '-r', '-z', commit], { cwd: this.root })) : []
    return new Map(records.map((record) => parseRecord(record, 2)))
  }

  /** Converts as the user's own `git add` would, by their attributes and never by the agent's. */
  async #blob(path: string, entry: Entry): Promise<string> {
    const key = `${entry} ${path}`
    const conversion = isLink(entry) ? '--no-filters' : `--path=${path}`
    const args = ['-c', 'core.safecrlf=false', 'hash-object', '-w', '--stdin', conversion]
    const blob = this.#blobs.get(key) ?? (await git(args, { cwd: this.root, input: await this.store.read(entry) }))
    this.#blobs.set(key, blob)
    return blob
  }

  async #commit(parent: string | undefined, edits: Map<string, Entry | undefined>, message: string, date: string) {
    const [author, committer] = await this.#identities()
    const when = `${Math.floor(Date.parse(date) / 1000)} +0000`
    const text = `${message.replaceAll('\0', '')}\n`
    const changes = [...edits].map(([path, entry]) => `${entry ? `M ${entry}` : 'D'} ${quotePath(path)}`)
    // One process instead of four. The ref is reset at the end, so it is never written.
    const ref = 'refs/tieoff/unwritten'
    const input = [
      ...[`commit ${ref}`, 'mark :1', `author ${author} ${when}`, `committer ${committer} ${when}`],
      ...[`data ${Buffer.byteLength(text)}`, text, ...(parent ? [`from ${parent}`] : []), ...changes.sort()],
      ...['get-mark :1', `reset ${ref}`, 'done', ''],
    ].join('\n')
    return git(['-c', 'core.protectNTFS=false', 'fast-import', '--quiet', '--done'], { cwd: this.root, input })
  }

  /** The user's name and address as author and as committer, or tieoff's where they have none. */
  #identities(): Promise<string[]> {
    const ask = (name: string) => askGit(['var', name], { cwd: this.root })
    this.#identity ??= Promise.all(['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map(ask)).then((names) =>
      names.map((name) => (names.every(Boolean) && name?.replace(/>[^>]*$/, '>')) || 'tieoff <tieoff@localhost>'),
    )
    return this.#identity
  }
}
