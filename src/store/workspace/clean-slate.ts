import { type BigIntStats, chmodSync, lstatSync, mkdirSync, mkdtempSync, renameSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import {
  isRealFolder,
  listFolder,
  makeParents,
  parentsOf,
  readJson,
  removePath,
  tryOrUndefined,
  writeJson,
} from '../../support/index.js'
import type { Files } from '../git/files.js'
import { hasSecretName } from '../secrets/secret-files.js'
import { digestOf, type ExtraFile, listExtraFiles } from './extra-files.js'
import { type FileOrigin, fileOrigin } from './work-tree-notes.js'

/** It is on disk, because the process may be killed at any point. */
const record = z.object({
  /** What the last `setup` made. The stamp shows whether it was edited, and the digest whether the next makes the same. */
  made: z.record(z.string(), z.object({ stamp: z.string(), digest: z.string() })).default({}),
  /** What has been moved out of the way and is yet to be put back. */
  parked: z.record(z.string(), z.object({ origin: fileOrigin.optional(), isTools: z.boolean() })).default({}),
  isRunning: z.boolean().default(false),
})

/** Lets `setup` run in a folder that holds only its tree, without losing the other files that someone wrote there. */
export class CleanSlate {
  /** Holds what could not be put back, because `setup` has made something else in its place. */
  readonly displaced: string
  readonly #parked: string
  readonly #recordPath: string
  readonly #record: z.infer<typeof record>
  #displacedNow: string | undefined

  constructor(
    private readonly folder: string,
    home: string,
    /** Whether a person works here, whose edits are not set aside with a step's work. */
    private readonly isPersons: boolean,
  ) {
    this.displaced = join(home, 'displaced')
    this.#parked = join(home, 'parked')
    this.#recordPath = join(home, 'setup.json')
    this.#record = readJson(this.#recordPath, record) ?? record.parse({})
  }

  /** The folders outside the work tree that hold the only copy of a file. */
  get keptElsewhere(): string[] {
    const isParked = Object.values(this.#record.parked).some(({ isTools }) => !isTools)
    return [...(isParked ? [this.#parked] : []), ...(listFolder(this.displaced).length > 0 ? [this.displaced] : [])]
  }

  /** Removes what `setup` made, and moves all else that is not in `tree` out of the way. */
  clear(tree: Files, originOf: (path: string, stats: BigIntStats) => FileOrigin | undefined): void {
    const { made, parked, isRunning: wasKilled } = this.#record
    const { extras, folders } = listExtraFiles(this.folder, tree)
    const toPark: string[] = []
    this.#displacedNow = undefined
    for (const { path, stats, isTools, stamp } of extras) {
      const origin = originOf(path, stats)
      const isSetups = origin === 'setup' || made[path]?.stamp === stamp || (wasKilled && isTools)
      if (isSetups) removePath(join(this.folder, path))
      // After a kill, nothing tells what `setup` had made from what a person has written since.
      else if (wasKilled) this.#displace(this.folder, path)
      else {
        if (exists(join(this.#parked, path))) this.#displace(this.#parked, path)
        parked[path] = { origin, isTools }
        toPark.push(path)
      }
    }
    this.#save()
    for (const path of toPark) move(this.folder, this.#parked, path)
    for (const path of folders.reverse()) tryOrUndefined(() => rmdirSync(join(this.folder, path)))
    this.#record.isRunning = true
    this.#save()
  }

  /** Notes what `setup` has made, and puts the rest back. Gives the origin of each file that came back. */
  putBack(tree: Files): Map<string, FileOrigin | undefined> {
    const { extras } = listExtraFiles(this.folder, tree)
    const earlier = this.#record.made
    const describe = ({ path, stamp }: ExtraFile) => [path, { stamp, digest: digestOf(join(this.folder, path)) }]
    Object.assign(this.#record, { made: Object.fromEntries(extras.map(describe)), isRunning: false })
    this.#save()
    const returned = new Map<string, FileOrigin | undefined>()
    for (const [path, { origin, isTools }] of Object.entries(this.#record.parked)) {
      if (!exists(join(this.#parked, path))) continue
      if (this.#isFree(path) || this.#outranksSetup(path, origin, earlier[path]?.digest)) {
        move(this.#parked, this.folder, path)
        returned.set(path, origin)
      } else if (!isTools && !this.#isSameAsMade(path)) this.#displace(this.#parked, path)
    }
    removePath(this.#parked)
    this.#record.parked = {}
    this.#save()
    return returned
  }

  /** Where the last `setup` displaced files to, if it did. */
  get lastDisplaced(): string | undefined {
    return this.#displacedNow
  }

  #isFree(path: string): boolean {
    const isPassable = (parent: string) => isRealFolder(join(this.folder, parent)) || !exists(join(this.folder, parent))
    return parentsOf(path).every(isPassable) && !exists(join(this.folder, path))
  }

  /** An edit to a file of `setup`'s stays for as long as `setup` makes that file the same. Secrets always stay. */
  #outranksSetup(path: string, origin: FileOrigin | undefined, earlierDigest: string | undefined): boolean {
    const digest = this.#record.made[path]?.digest
    if (!digest || this.#isSameAsMade(path)) return false
    const isCurrent = this.isPersons || origin !== 'set-aside'
    return hasSecretName(path) || (isCurrent && digest === earlierDigest)
  }

  #isSameAsMade(path: string): boolean {
    const digest = this.#record.made[path]?.digest
    return Boolean(digest) && digest === digestOf(join(this.#parked, path))
  }

  #displace(from: string, path: string): void {
    mkdirSync(this.displaced, { recursive: true })
    this.#displacedNow ??= mkdtempSync(join(this.displaced, `${new Date().toISOString().slice(0, 10)}-`))
    move(from, this.#displacedNow, path)
  }

  #save(): void {
    writeJson(this.#recordPath, this.#record)
  }
}

function exists(path: string): boolean {
  return tryOrUndefined(() => lstatSync(path)) !== undefined
}

/** Moves what is at `path` in one folder to the same path in another, over a file that is there. */
function move(from: string, to: string, path: string): void {
  mkdirSync(to, { recursive: true })
  makeParents(to, path)
  // Only a folder that may be written can be moved.
  if (isRealFolder(join(from, path))) chmodSync(join(from, path), 0o755)
  renameSync(join(from, path), join(to, path))
}
