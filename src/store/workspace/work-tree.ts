import { type BigIntStats, chmodSync, existsSync, lstatSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { z } from 'zod'
import { isWithin, listFolder, parentsOf, readJson, readPlainFile, removePath, writeJson } from '../../support/index.js'
import { changedPaths, type FileEntry, type Files, filterFiles, overlayFiles, takeFrom } from '../git/files.js'
import type { Store, TreeId } from '../git/store.js'
import { hasSecretName } from '../secrets/secret-files.js'
import { CleanSlate } from './clean-slate.js'
import { type HistoryCommit, WorkTreeHistory } from './history.js'
import { extractOuterIgnores, type Ignores, literalRule } from './ignores.js'
import type { HistorySource } from './project-history/source.js'
import { readStamp, stampOf } from './walk.js'
import { type ExcludedFile, listWork, readIgnoreRules, type WorkListing } from './work-files.js'
import { exclusionReasons, type FileOrigin, workTreeNotes } from './work-tree-notes.js'

/** The folder in which an agent or a person works. */
export interface WorkTree {
  snapshot(): Promise<TreeId>
  /** Makes the folder hold `tree`. Ignored files, such as installed dependencies, stay. */
  restore(tree: TreeId): Promise<void>
}

export interface WorkTreeRules {
  /** The name of the folder. */
  name: string
  /** The rules of the start tree, of which those from outside it stay in force. */
  ignores: Ignores
  start?: TreeId
  /** Files and folders that were copied in, and never enter a snapshot. */
  copies: string[]
  /** Set where a person works, whose commits, branches and stashes must stay. */
  keepsHistory?: boolean
  /** Without it, the history begins at the start tree. */
  project?: HistorySource
}

const ownExcludesBelow = '# Add rules below this line.\n'

/** A work tree whose snapshots are git trees. Of the folder's own `.git` it reads only the index and `info/exclude`. */
export class GitWorkTree implements WorkTree {
  readonly folder: string
  readonly history: WorkTreeHistory
  readonly cleanSlate: CleanSlate
  readonly #seen = new Map<string, { stamp: string; entry: FileEntry }>()
  readonly #notes: z.infer<typeof workTreeNotes>
  #outer: Promise<string> | undefined
  #listing: WorkListing = { work: new Map(), excluded: [], toolFolders: [] }
  /** Set between a snapshot and the next restore, when nothing runs here. */
  #snapshot: Files | undefined

  constructor(
    private readonly store: Store,
    readonly home: string,
    private readonly rules: WorkTreeRules,
  ) {
    this.folder = join(home, 'tree', rules.name)
    this.history = new WorkTreeHistory(store, home, rules)
    this.cleanSlate = new CleanSlate(this.folder, home, Boolean(rules.keepsHistory))
    this.#notes = readJson(join(home, 'notes.json'), workTreeNotes) ?? workTreeNotes.parse({ byproducts: {} })
  }

  /** Another work tree under the same rules, with its own files in `home`. */
  fork(home: string, rules: Partial<WorkTreeRules>): GitWorkTree {
    return new GitWorkTree(this.store, home, { ...this.rules, ...rules })
  }

  async snapshot(): Promise<TreeId> {
    this.#snapshot = await this.#captureWork()
    const sealed = new Map(Object.entries(this.#notes.sealed))
    return this.store.write(sealed.size > 0 ? overlayFiles(sealed, this.#snapshot) : this.#snapshot)
  }

  /** The files that the last snapshot left out, other than `setup`'s. */
  get excluded(): ExcludedFile[] {
    return this.#listing.excluded.filter(({ path, stats }) => this.#originOf(path, stats) !== 'setup')
  }

  /** The excluded files that were written here, and not restored from the store. */
  get written(): ExcludedFile[] {
    return this.excluded.filter(({ path, stats }) => this.#originOf(path, stats) !== 'store')
  }

  /** The dependencies, caches and other output of `setup` that the last snapshot found. */
  get installed(): string[] {
    const ofSetup = this.#listing.excluded.filter(({ path, stats }) => this.#originOf(path, stats) === 'setup')
    return [...this.#listing.toolFolders, ...ofSetup.map(({ path }) => path)]
  }

  async restore(whole: TreeId): Promise<void> {
    const { tree, sealed } = await this.history.withoutSealed(whole)
    const wanted = await this.store.files(tree)
    for (const [path, { was }] of Object.entries(this.#notes.byproducts)) {
      if (wanted.get(path) !== was) delete this.#notes.byproducts[path]
    }
    const isUnchanged = this.#snapshot && changedPaths(this.#snapshot, wanted).length === 0
    const present = isUnchanged ? wanted : await this.#captureWork()
    this.#snapshot = undefined
    const stale = changedPaths(present, wanted)
    // The rules that ignore these may go with the work, or later, and no other step may commit them for that.
    const setAside = this.written.filter(({ path }) => stale.length > 0 || hasSecretName(path))
    this.#noteOrigin(setAside, 'set-aside')
    await this.#rewrite(stale, present, wanted)
    Object.assign(this.#notes, { tree, sealed: Object.fromEntries(sealed), uncommitted: [] })
    this.#save()
  }

  /** Brings back the excluded files of the restored work, where nothing else is at their paths. */
  async restoreExcluded(files: Files): Promise<void> {
    if (files.size === 0) return
    const restored = await this.#readRestored()
    const isFree = (path: string) => ![...parentsOf(path), path].some((part) => restored.has(part))
    const missing = filterFiles(files, (path) => isFree(path) && !existsSync(join(this.folder, path)))
    await this.store.extract(missing, this.folder)
    for (const path of files.keys()) {
      if (missing.has(path))
        this.#notes.origins[path] = { stamp: readStamp(join(this.folder, path)) ?? '', origin: 'store' }
      else if (this.#notes.origins[path]?.origin === 'set-aside') delete this.#notes.origins[path]
    }
    this.#save()
  }

  /** Runs `install`, and takes all changes since the last restore to be its own, which stay out of snapshots until someone edits them. */
  async runAsSetup<T>(install: () => Promise<T>): Promise<T> {
    const before = new Map((await this.#list()).excluded.map(({ path, stats }) => [path, stampOf(stats)]))
    const result = await install()
    const [restored, present] = await Promise.all([this.#readRestored(), this.#scan()])
    const byproductAt = (path: string) => [path, { made: present.get(path), was: restored.get(path) }]
    this.#notes.byproducts = Object.fromEntries(changedPaths(restored, present).map(byproductAt))
    const touched = this.#listing.excluded.filter(({ path, stats }) => before.get(path) !== stampOf(stats))
    this.#noteOrigin(touched, 'setup')
    this.#save()
    return result
  }

  /** The same, with nothing but the restored tree in the folder. What someone else wrote there comes back afterwards. */
  async runOnCleanSlate<T>(install: () => Promise<T>): Promise<T> {
    const [restored, present] = [await this.#readRestored(), await this.#scan()]
    const byproducts = changedPaths(present, restored).filter((path) => Object.hasOwn(this.#notes.byproducts, path))
    await this.#rewrite(byproducts, present, restored)
    this.#notes.byproducts = {}
    this.#save()
    this.cleanSlate.clear(restored, (path, stats) => this.#originOf(path, stats))
    try {
      return await this.runAsSetup(install)
    } finally {
      for (const [path, origin] of this.cleanSlate.putBack(restored)) {
        if (origin) this.#notes.origins[path] = { stamp: readStamp(join(this.folder, path)) ?? '', origin }
      }
      this.#save()
    }
  }

  /** Gives the folder a new repository whose commits are these. */
  async resetRepository(commits: HistoryCommit[]): Promise<void> {
    const [outer, own, restored] = [await this.#readOuterRules(), this.#readOwnRules(), await this.#readRestored()]
    const head = (await this.history.commitAll(commits))?.tree
    if (head && head !== this.#notes.tree) {
      const [committed, ruleFor] = [await this.store.files(head), readIgnoreRules(this.folder, `${outer}\n${own}`)]
      // One that is ignored already was added on purpose.
      this.#notes.uncommitted = [...restored.keys()].filter((path) => !committed.has(path) && !ruleFor(path))
      this.#save()
    }
    const { byproducts, origins } = this.#notes
    const isCopied = (path: string) => this.rules.copies.some((copy) => isWithin(path, copy))
    const notWork = Object.entries(origins).flatMap(([path, { origin }]) =>
      exclusionReasons[origin] && !isCopied(path) ? path : [],
    )
    const excluded = [...this.rules.copies, ...Object.keys(byproducts), ...notWork].map(literalRule)
    const excludes = [outer, ...excluded, ownExcludesBelow + own].join('\n')
    const statsOf = (path: string, entry: FileEntry) => {
      if (restored.get(path) !== entry || Object.hasOwn(byproducts, path)) return undefined
      return this.#listing.work.get(path) ?? lstatSync(join(this.folder, path), { bigint: true, throwIfNoEntry: false })
    }
    await this.history.renew(this.folder, commits, excludes, statsOf)
  }

  async #rewrite(stale: string[], present: Files, wanted: Files): Promise<void> {
    for (const path of stale) this.#listing.work.delete(path)
    const removed = stale.filter((path) => present.has(path))
    for (const path of removed) removePath(join(this.folder, path))
    for (const folder of [...new Set(removed.flatMap(parentsOf))].sort().reverse()) {
      if (listFolder(join(this.folder, folder)).length === 0) removePath(join(this.folder, folder))
    }
    await this.store.extract(takeFrom(new Map(), wanted, stale), this.folder)
  }

  async #captureWork(): Promise<Files> {
    const files = await this.#scan()
    for (const [path, { made, was }] of Object.entries(this.#notes.byproducts)) {
      if (files.get(path) !== made) continue
      if (was) files.set(path, was)
      else files.delete(path)
    }
    return files
  }

  async #scan(): Promise<Map<string, FileEntry>> {
    const stamps = new Map<string, string>()
    for (const [path, stats] of (await this.#list()).work) {
      if (stats.isFile() && !(stats.mode & 0o400n)) chmodSync(join(this.folder, path), Number(stats.mode) | 0o400)
      // A clock that counts whole seconds cannot show every edit.
      stamps.set(path, stats.ctimeNs % 1_000_000_000n ? stampOf(stats) : String(Math.random()))
    }
    const changed = [...stamps].filter(([path, stamp]) => this.#seen.get(path)?.stamp !== stamp).map(([path]) => path)
    for (const [path, entry] of await this.store.capture(this.folder, changed)) {
      this.#seen.set(path, { stamp: stamps.get(path) ?? '', entry })
    }
    const files = new Map<string, FileEntry>()
    for (const [path, { entry }] of this.#seen) if (stamps.has(path)) files.set(path, entry)
    return files
  }

  async #list(): Promise<WorkListing> {
    const tracked = new Set((await this.#readRestored()).keys())
    for (const path of this.#notes.uncommitted) tracked.delete(path)
    mkdirSync(this.folder, { recursive: true })
    this.#listing = await listWork(this.store, this.folder, {
      tracked,
      outer: `${await this.#readOuterRules()}\n${this.#readOwnRules()}`,
      copies: this.rules.copies,
      findExclusionReason: (path, stats) => exclusionReasons[this.#originOf(path, stats) ?? 'store'],
    })
    return this.#listing
  }

  #originOf(path: string, stats: BigIntStats): FileOrigin | undefined {
    const known = this.#notes.origins[path]
    return known?.stamp === stampOf(stats) ? known.origin : undefined
  }

  /** Notes the origin of some files of the last listing, and forgets that of files which have changed or gone. */
  #noteOrigin(files: ExcludedFile[], given: FileOrigin): void {
    const chosen = new Set(files)
    const origins = this.#listing.excluded.flatMap((file) => {
      const origin = chosen.has(file) ? given : this.#originOf(file.path, file.stats)
      return origin ? [[file.path, { stamp: stampOf(file.stats), origin }]] : []
    })
    this.#notes.origins = Object.fromEntries(origins)
  }

  #readOuterRules(): Promise<string> {
    this.#outer ??= extractOuterIgnores(this.store, this.rules.ignores, this.rules.start)
    return this.#outer
  }

  /** What has been added to `.git/info/exclude` here. */
  #readOwnRules(): string {
    return readPlainFile(join(this.folder, '.git/info/exclude')).split(ownExcludesBelow)[1] ?? ''
  }

  async #readRestored(): Promise<Files> {
    return this.#notes.tree ? this.store.files(this.#notes.tree) : new Map()
  }

  #save(): void {
    writeJson(join(this.home, 'notes.json'), this.#notes)
  }
}
