import { join } from 'node:path'
import { fillFolder, isRealFolder, listFolder, readPlainFile, removePath, writeUnder } from '../../support/index.js'
import { encodeIndex } from '../git/index-file.js'
import type { Store, StoredCommit, TreeId } from '../git/store.js'

export interface HistoryCommit {
  tree: TreeId
  message: string
}

const config = '[core]\nrepositoryformatversion = 0\nautocrlf = false\n[commit]\ngpgsign = false\n'
const author = 'tieoff <tieoff@localhost> 946684800 +0000'
/** The parts of `.git` that hold commits, branches, tags and stashes. Git runs nothing from them. */
const historyParts = ['objects', 'refs', 'packed-refs', 'logs', 'worktrees']

/** The only git objects that an agent can reach: the start tree and the work built on so far. */
export class WorkTreeHistory {
  readonly #commits = new Map<string, StoredCommit>()

  constructor(
    private readonly store: Store,
    /** An object folder, which the workspace's repository uses as its alternate. */
    readonly objects: string,
  ) {}

  /**
   * Gives a folder a new repository of these commits. Whatever the old one held, such as hooks, never runs.
   * With `keepsHistory`, the commits, branches and stashes that were made there stay.
   */
  async renew(folder: string, commits: HistoryCommit[], excludes: string, keepsHistory = false): Promise<void> {
    let head: StoredCommit | undefined
    for (const commit of commits) head = await this.#commit(commit, head)
    const own = join(folder, '.git')
    const index = encodeIndex(head ? await this.store.files(head.tree) : new Map())
    const files = { HEAD: 'ref: refs/heads/main\n', config, index }
    const [main, alternates] = [`${head?.id}\n`, `${this.objects}\n`]
    if (keepsHistory && hasOwnHistory(folder)) {
      branchLostCommits(folder, head?.id)
      for (const name of listFolder(own)) if (!historyParts.includes(name)) removePath(join(own, name))
      const inner = { 'refs/heads/main': main, 'objects/info/alternates': alternates, 'info/exclude': excludes }
      for (const [path, content] of Object.entries({ ...files, ...inner })) writeUnder(folder, `.git/${path}`, content)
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

  async #commit({ tree, message }: HistoryCommit, parent: StoredCommit | undefined): Promise<StoredCommit> {
    const key = `${parent?.id} ${tree}`
    const known = this.#commits.get(key)
    if (known) return known
    const parents = parent ? [`parent ${parent.id}`] : []
    const lines = [`tree ${tree}`, ...parents, `author ${author}`, `committer ${author}`, '', message]
    const id = this.store.writeObject('commit', Buffer.from(lines.join('\n')))
    const commit = { id, tree }
    await this.store.exportCommit(commit, parent, this.objects)
    this.#commits.set(key, commit)
    return commit
  }
}

/** Whether someone has committed, stashed, branched or tagged in a repository that tieoff made. */
export function hasOwnHistory(folder: string): boolean {
  const git = join(folder, '.git')
  if (!isRealFolder(git)) return false
  const listRefs = (kind: string) => listFolder(join(git, 'refs', kind)).map((name) => `${kind}/${name}`)
  const refs = listFolder(join(git, 'refs')).flatMap((kind) => [kind, ...listRefs(kind)])
  const hasOwnRefs = refs.some((ref) => !['heads', 'tags', 'heads/main'].includes(ref))
  return hasOwnRefs || listFolder(git).some((name) => name === 'logs' || name === 'packed-refs')
}

/** Gives a branch to the commits that would be lost when `main` and HEAD move to `next`. */
function branchLostCommits(folder: string, next: string | undefined): void {
  const read = (path: string) => readPlainFile(join(folder, '.git', path))
  const main = read('refs/heads/main').trim() || /^(\w+) refs\/heads\/main$/m.exec(read('packed-refs'))?.[1]
  // tieoff writes no log, so a tip that is in one was put there by a person.
  const isMoved = main !== undefined && read('logs/refs/heads/main').includes(` ${main} `)
  for (const tip of [isMoved ? main : '', read('HEAD').trim()])
    if (/^[\da-f]{40}$/.test(tip) && tip !== next)
      writeUnder(folder, `.git/refs/heads/kept-${tip.slice(0, 8)}`, `${tip}\n`)
}
