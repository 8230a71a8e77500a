import { join } from 'node:path'
import {
  emptyFolder,
  fillFolder,
  isRealFolder,
  listFolder,
  readPlainFile,
  removePath,
  writeUnder,
} from '../../support/index.js'
import { type Files, filterFiles } from '../git/files.js'
import { encodeIndex, type StatsOfUnchanged } from '../git/index-file.js'
import { keepBytes, type Store, type StoredCommit, type TreeId } from '../git/store.js'
import { exportProjectHistory } from './project-history/export-history.js'
import type { RewrittenHistory } from './project-history/rewrite-commits.js'
import type { HistorySource } from './project-history/source.js'

export interface HistoryCommit {
  tree: TreeId
  message: string
  /** Without one, a fixed date. */
  date?: string
}

const config = '[core]\nrepositoryformatversion = 0\nautocrlf = false\n[commit]\ngpgsign = false\n'
const fixedDate = '2000-01-01T00:00:00Z'
/** The parts of `.git` that hold commits, branches, tags and stashes. Git runs nothing from them. */
const historyParts = ['objects', 'refs', 'packed-refs', 'logs', 'worktrees', 'shallow']

/** The only git objects that an agent can reach: the project's filtered history, the start tree and the work built on so far. */
export class WorkTreeHistory {
  /** An object folder, which the workspace's repository uses as its alternate. */
  readonly objects: string
  readonly #commits = new Map<string, StoredCommit>()
  #project: Promise<RewrittenHistory | undefined> | undefined

  constructor(
    private readonly store: Store,
    private readonly home: string,
    private readonly rules: { project?: HistorySource; keepsHistory?: boolean },
  ) {
    this.objects = join(home, 'history')
  }

  /** Exports the project's commits up to `start`, once. Call it early to have that done beside other work. */
  exportProject(start: HistoryCommit): Promise<RewrittenHistory | undefined> {
    this.#project ??= this.#exportProject(start)
    return this.#project
  }

  /** Makes these commits, of which the first is the start, and gives the last. */
  async commitAll(commits: HistoryCommit[]): Promise<StoredCommit | undefined> {
    const project = commits[0] && (await this.exportProject(commits[0]))
    let head = project?.tip
    for (const commit of commits.slice(project ? 1 : 0)) head = await this.#commit(commit, head)
    return head
  }

  /** A tree holds sealed files only where the plan has sealed them since the run began. */
  async withoutSealed(tree: TreeId): Promise<{ tree: TreeId; sealed: Files }> {
    const { project } = this.rules
    if (!project) return { tree, sealed: new Map() }
    const files = await this.store.files(tree)
    const sealed = filterFiles(files, (path) => project.isSealed(path))
    if (sealed.size === 0) return { tree, sealed }
    return { tree: await this.store.write(filterFiles(files, (path) => !sealed.has(path))), sealed }
  }

  /**
   * Gives a folder a new repository of these commits. Whatever the old one held, such as hooks, never runs.
   * With `keepsHistory`, the commits, branches and stashes that were made there stay.
   */
  async renew(folder: string, commits: HistoryCommit[], exclude: string, statsOf: StatsOfUnchanged): Promise<void> {
    const head = await this.commitAll(commits)
    const own = join(folder, '.git')
    const keepsOwn = this.rules.keepsHistory && hasOwnHistory(folder)
    const ownShallow = keepsOwn ? (readPlainFile(join(own, 'shallow')).match(/\w+/g) ?? []) : []
    const shallow = [...new Set([...ownShallow, ...((await this.#project)?.shallow ?? [])])].join('\n')
    const index = encodeIndex(head ? await this.store.files(head.tree) : new Map(), statsOf)
    const files = { HEAD: 'ref: refs/heads/main\n', config, index, ...(shallow && { shallow: `${shallow}\n` }) }
    const [main, alternates] = [`${head?.id}\n`, `${this.objects}\n`]
    if (keepsOwn) {
      branchLostCommits(folder, head?.id)
      for (const name of listFolder(own)) if (!historyParts.includes(name)) removePath(join(own, name))
      const info = { 'info/exclude': exclude, 'info/attributes': keepBytes }
      const inner = { 'refs/heads/main': main, 'objects/info/alternates': alternates, ...info }
      for (const [path, content] of Object.entries({ ...files, ...inner })) writeUnder(folder, `.git/${path}`, content)
      return
    }
    fillFolder(own, {
      ...files,
      refs: { heads: { main } },
      objects: { info: { alternates } },
      // The commits hold files as they are checked out, so one that git converted would look changed.
      info: { exclude, attributes: keepBytes },
      hooks: {},
    })
  }

  async #exportProject(start: HistoryCommit): Promise<RewrittenHistory | undefined> {
    const { store, objects, rules } = this
    const source = rules.project
    if (!source) return undefined
    // An earlier launch may have exported what is sealed now. A person's own commits still need its objects.
    if (!rules.keepsHistory) emptyFolder(objects)
    const { tree } = await this.withoutSealed(start.tree)
    const commitStart = (parent: StoredCommit) => this.#write({ ...start, tree, message: source.startMessage }, parent)
    return exportProjectHistory({
      store,
      source,
      start: tree,
      commitStart,
      objects,
      scratch: join(this.home, 'unfiltered'),
    })
  }

  async #commit(wanted: HistoryCommit, parent: StoredCommit | undefined): Promise<StoredCommit> {
    const key = JSON.stringify([parent?.id, wanted])
    const known = this.#commits.get(key)
    if (known) return known
    const { tree } = await this.withoutSealed(wanted.tree)
    const commit = this.#write({ ...wanted, tree }, parent)
    await this.store.exportCommit(commit, parent, this.objects)
    this.#commits.set(key, commit)
    return commit
  }

  #write({ tree, message, date = fixedDate }: HistoryCommit, parent: StoredCommit | undefined): StoredCommit {
    const author = `tieoff <tieoff@localhost> ${Math.floor(Date.parse(date) / 1000)} +0000`
    const parents = parent ? [`parent ${parent.id}`] : []
    const lines = [
      `tree ${tree}`,
      ...parents,
      `author ${author}`,
      `committer ${author}`,
      '',
      message.replaceAll('\0', ''),
    ]
    return { id: this.store.writeObject('commit', Buffer.from(lines.join('\n'))), tree }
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
