import { chmodSync, mkdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { readJson, writeJson } from '../support/json.js'
import { namesIn, parentsOf, removePath } from '../support/paths.js'
import { changedPaths, type Entry, type Files, foldersOf, takeFrom } from './files.js'
import { History, type Milestone } from './history.js'
import { type Ignores, ignoreTest, isToolFolder } from './ignores.js'
import type { Store, TreeId } from './store.js'
import { stampOf, walk } from './walk.js'

/** Where an agent or a person works. */
export interface Workspace {
  readonly folder: string
  snapshot(): Promise<TreeId>
  /** Makes the folder hold `tree`. Ignored files, such as installed dependencies, stay. */
  restore(tree: TreeId): Promise<void>
  /** Another workspace under the same rules, with its own files in `home`. */
  fork(home: string): Workspace
}

export interface WorkspaceRules {
  /** The name of the folder. */
  name: string
  /** As they were at the start, so that the agent cannot hide work from the snapshot. */
  ignores: Ignores
  /** Files and folders that were copied in, and never enter a snapshot. */
  copies: string[]
}

/** What a snapshot needs to know about the last restore. It is on disk, because the process may be killed. */
const notes = z.object({
  tree: z.string().optional(),
  /** What `setup` left at a path, and what was there before. */
  byproducts: z.record(z.string(), z.object({ made: z.string().optional(), was: z.string().optional() })),
})

/** A workspace whose snapshots are git trees. It never consults the folder's own `.git`. */
export class GitWorkspace implements Workspace {
  readonly folder: string
  readonly history: History
  readonly #isIgnored: (path: string) => boolean
  readonly #seen = new Map<string, { stamp: string; entry: Entry }>()
  readonly #notes: z.infer<typeof notes>
  /** Set between a snapshot and the next restore, when nothing runs here. */
  #snapshot: Files | undefined

  constructor(
    private readonly store: Store,
    readonly home: string,
    private readonly rules: WorkspaceRules,
  ) {
    this.folder = join(home, 'tree', rules.name)
    this.history = new History(store, join(home, 'history'))
    this.#isIgnored = ignoreTest(rules.ignores)
    this.#notes = readJson(join(home, 'notes.json'), notes) ?? { byproducts: {} }
  }

  fork(home: string): GitWorkspace {
    return new GitWorkspace(this.store, home, this.rules)
  }

  async snapshot(): Promise<TreeId> {
    this.#snapshot = await this.#work()
    return this.store.write(this.#snapshot)
  }

  async restore(tree: TreeId): Promise<void> {
    const wanted = await this.store.files(tree)
    for (const [path, { was }] of Object.entries(this.#notes.byproducts)) {
      if (wanted.get(path) !== was) delete this.#notes.byproducts[path]
    }
    const isUnchanged = this.#snapshot && changedPaths(this.#snapshot, wanted).length === 0
    const present = isUnchanged ? wanted : await this.#work()
    this.#snapshot = undefined
    const stale = changedPaths(present, wanted)
    const removed = stale.filter((path) => present.has(path))
    for (const path of removed) removePath(join(this.folder, path))
    for (const folder of [...new Set(removed.flatMap(parentsOf))].sort().reverse()) {
      if (namesIn(join(this.folder, folder)).length === 0) removePath(join(this.folder, folder))
    }
    await this.store.extract(takeFrom(new Map(), wanted, stale), this.folder)
    this.#notes.tree = tree
    this.#save()
  }

  /** Takes all changes since the last restore to be `setup`'s, which stay out of snapshots until someone edits them. */
  async disown(): Promise<void> {
    const [restored, present] = await Promise.all([this.#restored(), this.#scan()])
    const changes = changedPaths(restored, present).map((path) => [
      path,
      { made: present.get(path), was: restored.get(path) },
    ])
    this.#notes.byproducts = Object.fromEntries(changes)
    this.#save()
  }

  /** Gives the folder a new repository whose commits are these. */
  async track(milestones: Milestone[]): Promise<void> {
    const excluded = [...this.rules.copies, ...Object.keys(this.#notes.byproducts)].map((path) => `/${path}`)
    await this.history.renew(this.folder, milestones, [this.rules.ignores[''], ...excluded, ''].join('\n'))
  }

  async #work(): Promise<Files> {
    const files = await this.#scan()
    for (const [path, { made, was }] of Object.entries(this.#notes.byproducts)) {
      if (files.get(path) !== made) continue
      if (was) files.set(path, was)
      else files.delete(path)
    }
    return files
  }

  async #scan(): Promise<Map<string, Entry>> {
    const stamps = await this.#list()
    const changed = [...stamps].filter(([path, stamp]) => this.#seen.get(path)?.stamp !== stamp).map(([path]) => path)
    for (const [path, entry] of await this.store.capture(this.folder, changed)) {
      this.#seen.set(path, { stamp: stamps.get(path) ?? '', entry })
    }
    const files = new Map<string, Entry>()
    for (const [path, { entry }] of this.#seen) if (stamps.has(path)) files.set(path, entry)
    return files
  }

  /** The stamp of each file that belongs in a snapshot. */
  async #list(): Promise<Map<string, string>> {
    const tracked = await this.#restored()
    const trackedFolders = foldersOf(tracked.keys())
    const copies = new Set(this.rules.copies)
    const stamps = new Map<string, string>()
    mkdirSync(this.folder, { recursive: true })
    walk(this.folder, (path, stats) => {
      if (/(^|\/)\.git$/i.test(path) || copies.has(path)) return false
      if (stats.isDirectory()) {
        return trackedFolders.has(path) || !(this.#isIgnored(`${path}/`) || isToolFolder(join(this.folder, path)))
      }
      if (!stats.isFile() && !stats.isSymbolicLink()) return false
      if (!tracked.has(path) && (this.#isIgnored(path) || basename(path) === 'node_modules')) return false
      if (stats.isFile() && !(stats.mode & 0o400n)) chmodSync(join(this.folder, path), Number(stats.mode) | 0o400)
      // A clock that counts whole seconds cannot show every edit.
      stamps.set(path, stats.ctimeNs % 1_000_000_000n ? stampOf(stats) : String(Math.random()))
      return false
    })
    return stamps
  }

  async #restored(): Promise<Files> {
    return this.#notes.tree ? this.store.files(this.#notes.tree) : new Map()
  }

  #save(): void {
    writeJson(join(this.home, 'notes.json'), this.#notes)
  }
}
