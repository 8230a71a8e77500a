import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { emptyFolder } from '../support/paths.js'
import { git } from './git.js'
import { plainGit, type Store, type TreeId } from './store.js'

export interface Milestone {
  tree: TreeId
  message: string
}

const config = '[core]\nrepositoryformatversion = 0\nautocrlf = false\n[commit]\ngpgsign = false\n'
const date = { GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z' }

/** The only git objects that an agent can reach: the start tree and the work built on so far. */
export class History {
  readonly #commits = new Map<string, string>()

  constructor(
    private readonly store: Store,
    /** An object folder, which the workspace's repository borrows. */
    readonly objects: string,
  ) {}

  /** Gives a folder a new repository of these commits. Whatever the old one held, such as hooks, never runs. */
  async renew(folder: string, milestones: Milestone[], excludes: string): Promise<void> {
    let head: string | undefined
    for (const milestone of milestones) head = await this.#commit(milestone, head)
    const repository = emptyFolder(join(folder, '.git'))
    for (const name of ['objects/info', 'refs/heads', 'info', 'hooks'])
      mkdirSync(join(repository, name), { recursive: true })
    const files = {
      HEAD: 'ref: refs/heads/main\n',
      config,
      'refs/heads/main': `${head}\n`,
      'objects/info/alternates': `${this.objects}\n`,
      'info/exclude': excludes,
    }
    for (const [name, content] of Object.entries(files)) writeFileSync(join(repository, name), content)
    await git(['read-tree', 'HEAD'], { cwd: folder, env: { ...plainGit, GIT_DIR: repository } })
  }

  async #commit({ tree, message }: Milestone, parent: string | undefined): Promise<string> {
    const key = `${parent} ${tree}`
    const known = this.#commits.get(key)
    if (known) return known
    const args = ['commit-tree', tree, ...(parent ? ['-p', parent] : [])]
    const commit = await git(args, this.store.options({ env: date, input: message }))
    mkdirSync(join(this.objects, 'pack'), { recursive: true })
    const input = `${commit}\n${parent ? `^${parent}\n` : ''}`
    await git(
      ['pack-objects', '--revs', '--quiet', '--window=0', join(this.objects, 'pack/pack')],
      this.store.options({ input }),
    )
    this.#commits.set(key, commit)
    return commit
  }
}
