import { linkSync, lstatSync, mkdirSync, rmSync, utimesSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { emptyFolder, fillFolder, removePath, tryOrUndefined } from '../../support/index.js'
import { blobOf, type FileEntry, type Files, modeOf } from '../git/files.js'
import { git } from '../git/git.js'
import { encodeIndex } from '../git/index-file.js'
import { keepBytes, type Store } from '../git/store.js'
import { literalRule } from './ignores.js'

const config = '[core]\nrepositoryformatversion = 0\nautocrlf = false\n[commit]\ngpgsign = false\n[gc]\nauto = 0\n'
const signature = 'tieoff <tieoff@localhost> 946684800 +0000'
// Not `main`: a command that checks what has changed since that branch would find nothing, and pass.
const branch = 'tieoff'

/** A submodule's entry names a commit of another repository. */
const isBlob = (entry: FileEntry) => modeOf(entry) !== '160000'

/**
 * Makes a checkout a git repository with one commit, of just the files that it holds. It starts no git, since every
 * graded tree gets one. The objects are hard links to the store's, which also holds sealed files and so is never shown.
 */
export class TreeRepository {
  #linked: Set<string> | undefined
  #packed = new Set<string>()

  constructor(
    private readonly store: Store,
    /** Commands must be able to read this folder. */
    readonly objects: string,
    /** The name that `git describe` is to give. */
    private readonly tag?: string,
  ) {}

  /** Commits `files`, which `folder` holds, and ignores `extras`. Gives a function that undoes all writes to `.git`. */
  async create(folder: string, files: Files, extras: string[]): Promise<() => void> {
    const { ids, write } = this.#describe(folder, files, extras)
    await this.#holdOnly([...ids, ...[...files.values()].filter(isBlob).map(blobOf)])
    // Git reads the files that are as new as the index. Under a later date it could miss a change to one.
    const now = new Date()
    write(now)
    return () => write(now)
  }

  /**
   * The same, for `setup`, whose inputs are the files that it reads. So git has no copy of their contents, and an index
   * that is dated ahead, which keeps git from reading files that are as new as the index.
   */
  async createWithoutContents(folder: string, files: Files, extras: string[]): Promise<void> {
    const { ids, write } = this.#describe(folder, files, extras)
    await this.#holdOnly(ids)
    write(new Date(Date.now() + 5000))
  }

  close(): void {
    this.#linked = undefined
    this.#packed = new Set()
    removePath(this.objects)
  }

  #describe(folder: string, files: Files, extras: string[]) {
    const { store, tag } = this
    const trees = store.writeTrees(files)
    const header = `tree ${trees.get('')}\nauthor ${signature}\ncommitter ${signature}`
    const commit = store.writeObject('commit', Buffer.from(`${header}\n\nThe tree under test\n`))
    const annotation = `object ${commit}\ntype commit\ntag ${tag}\ntagger ${signature}\n\n${tag}\n`
    const tags = tag ? [store.writeObject('tag', Buffer.from(annotation))] : []
    const contents = {
      HEAD: `ref: refs/heads/${branch}\n`,
      config,
      index: encodeIndex(files, (path) => lstatSync(join(folder, path), { bigint: true, throwIfNoEntry: false })),
      refs: { heads: { [branch]: `${commit}\n` }, tags: {} },
      'packed-refs': tags.map((id) => `${id} refs/tags/${tag}\n`).join(''),
      objects: { info: { alternates: `${this.objects}\n` } },
      info: { exclude: extras.map((path) => `${literalRule(path)}\n`).join(''), attributes: keepBytes },
      hooks: {},
    }
    const write = (date: Date) => utimesSync(join(fillFolder(join(folder, '.git'), contents), 'index'), date, date)
    return { ids: [commit, ...tags, ...trees.values()], write }
  }

  /** An earlier tree may have had sealed files, so no object of it stays. */
  async #holdOnly(ids: string[]): Promise<void> {
    if (!this.#linked) emptyFolder(this.objects)
    this.#linked ??= new Set()
    const [linked, wanted] = [this.#linked, new Set(ids)]
    const pathOf = (objects: string, id: string) => join(objects, id.slice(0, 2), id.slice(2))
    for (const id of [...linked].filter((each) => !wanted.has(each))) {
      rmSync(pathOf(this.objects, id), { force: true })
      linked.delete(id)
    }
    for (const id of [...wanted].filter((each) => !linked.has(each) && !this.#packed.has(each))) {
      const target = pathOf(this.objects, id)
      mkdirSync(dirname(target), { recursive: true })
      tryOrUndefined(() => {
        linkSync(pathOf(join(this.store.folder, 'objects'), id), target)
        linked.add(id)
      })
    }
    await this.#packOnly([...wanted].filter((id) => !linked.has(id)))
  }

  /** For objects that the store has packed or borrowed, or that lie on another file system. */
  async #packOnly(ids: string[]): Promise<void> {
    if (ids.length === this.#packed.size && ids.every((id) => this.#packed.has(id))) return
    this.#packed = new Set()
    const input = ids.map((id) => `${id}\n`).join('')
    const pack = join(emptyFolder(join(this.objects, 'pack')), 'pack')
    // Git writes a pack among its own objects and then moves it, which fails across file systems.
    const env = {
      GIT_OBJECT_DIRECTORY: this.objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.store.folder, 'objects')),
    }
    if (input) await git(['pack-objects', '--quiet', '--window=0', pack], this.store.options({ input, env }))
    this.#packed = new Set(ids)
  }
}
