import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { fillFolder, listFolder, parentsOf, removePath } from '../../support/index.js'
import { blobOf, changedPaths } from '../git/files.js'
import { git } from '../git/git.js'
import { encodeIndex } from '../git/index-file.js'
import { LooseObjects } from '../git/loose-objects.js'
import type { Store, TreeId } from '../git/store.js'
import { hasOwnHistory, historyParts, keepTips, writeInGit } from './own-history.js'

export interface HistoryCommit {
  tree: TreeId
  message: string
}

interface Commit {
  id: string
  tree: TreeId
}

const config = '[core]\nrepositoryformatversion = 0\nautocrlf = false\n[commit]\ngpgsign = false\n'
const author = 'tieoff <tieoff@localhost> 946684800 +0000'

/** The only git objects that an agent can reach: the start tree and the work built on so far. */
export class WorkTreeHistory {
  readonly #commits = new Map<string, Commit>()

  constructor(
    private readonly store: Store,
    /** An object folder, which the workspace's repository borrows. */
    readonly objects: string,
  ) {}

  /**
   * Gives a folder a new repository of these commits. Whatever the old one held, such as hooks, never runs.
   * With `keepsHistory`, the commits, branches and stashes that were made there stay.
   */
  async renew(folder: string, milestones: HistoryCommit[], excludes: string, keepsHistory = false): Promise<void> {
    let head: Commit | undefined
    for (const milestone of milestones) head = await this.#commit(milestone, head)
    const own = join(folder, '.git')
    const index = encodeIndex(head ? await this.store.files(head.tree) : new Map())
    const files = { HEAD: 'ref: refs/heads/main\n', config, index }
    const [main, alternates] = [`${head?.id}\n`, `${this.objects}\n`]
    if (keepsHistory && hasOwnHistory(folder)) {
      keepTips(folder, head?.id)
      for (const name of listFolder(own)) if (!historyParts.includes(name)) removePath(join(own, name))
      const inner = { 'refs/heads/main': main, 'objects/info/alternates': alternates, 'info/exclude': excludes }
      for (const [path, content] of Object.entries({ ...files, ...inner })) writeInGit(folder, path, content)
      return
    }
    fillFolder(own, {
      ...files,
      refs: { heads: { main } },
      objects: { info: { alternates } },
      info: { exclude: excludes },
      hooks: {},
    })
  }

  async #commit({ tree, message }: HistoryCommit, parent: Commit | undefined): Promise<Commit> {
    const key = `${parent?.id} ${tree}`
    const known = this.#commits.get(key)
    if (known) return known
    const lines = [
      `tree ${tree}`,
      ...(parent ? [`parent ${parent.id}`] : []),
      `author ${author}`,
      `committer ${author}`,
    ]
    const id = this.store.objects.write('commit', Buffer.from(`${lines.join('\n')}\n\n${message}`))
    const commit = { id, tree }
    if (!parent || !(await this.#copy(commit, parent))) await this.#pack(commit, parent)
    this.#commits.set(key, commit)
    return commit
  }

  async #copy(commit: Commit, parent: Commit): Promise<boolean> {
    const [before, after] = await Promise.all([this.store.files(parent.tree), this.store.files(commit.tree)])
    const changed = changedPaths(before, after)
    const trees = this.store.trees.write(after)
    const ids = [
      ...changed.flatMap((path) => after.get(path) ?? []).map(blobOf),
      ...['', ...new Set(changed.flatMap(parentsOf))].flatMap((folder) => trees.get(folder) ?? []),
      commit.id,
    ]
    const own = new LooseObjects(this.objects)
    return ids.length < 200 && ids.every((id) => this.store.objects.copyTo(own, id))
  }

  async #pack(commit: Commit, parent: Commit | undefined): Promise<void> {
    mkdirSync(join(this.objects, 'pack'), { recursive: true })
    const input = `${commit.id}\n${parent ? `^${parent.id}\n` : ''}`
    await git(
      ['pack-objects', '--revs', '--quiet', '--window=0', join(this.objects, 'pack/pack')],
      this.store.options({ input }),
    )
  }
}
