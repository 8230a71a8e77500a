import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { hashOf, listFolder, readJson, removePath, tryOrUndefined, writeJson } from '../../support/index.js'
import type { Mount, OverlayMount } from '../sandbox.js'
import { type CopyPlan, type PlannedEntry, planCopy, planWrites, stampOf, statsOf } from './bubblewrap-copy-plan.js'
import type { LayerMounter } from './bubblewrap-overlays.js'

/** For each entry that tieoff put in a copy, the stamps of the original and of the copy. */
const copied = z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])]))
const recordOf = (store: string) => join(store, 'work', 'copied.json')
const readRecord = (store: string) => new Map(readJson(recordOf(store), copied))

const inUse = new Set<string>()

/** Layers where no overlay can be mounted. Each is a copy, in which the large parts are the originals, read-only. */
export function copiedLayers(mounts: Mount[]): LayerMounter {
  const taken: string[] = []
  // Commands that run side by side each need a copy. A later one takes it over, since resetting costs less than copying.
  const takeScratch = (layer: OverlayMount, number = 0): string => {
    const folder = join(layer.store, 'scratch', `${hashOf(layer.path)}-${number}`)
    if (inUse.has(folder)) return takeScratch(layer, number + 1)
    inUse.add(folder)
    taken.push(folder)
    return folder
  }
  return {
    argumentsFor(layer) {
      const { path, store, under, keep } = layer
      const plan = planCopy(layer, new Set(mounts.map((mount) => mount.path)))
      for (const earlier of [...(under ? [under] : []), ...(keep ? [] : [store])]) addWrites(plan, earlier)
      if (!keep && plan.size === 0 && !statsOf(path)) return []
      const whole = plan.get('')
      if (whole) return ['--ro-bind', whole.source, path]
      const target = keep ? store : takeScratch(layer)
      const bound = updateCopy(target, plan, keep)
      const binds = bound.flatMap(([name, { source }]) => ['--ro-bind-try', source, join(path, name)])
      return ['--bind', join(target, 'writes'), path, ...binds]
    },
    release() {
      for (const folder of taken) inUse.delete(folder)
    },
  }
}

/** Leaves only what commands wrote. In an overlay, old copies and empty mount points would cover the user's files. */
export function removeCopies({ store, under }: OverlayMount): void {
  for (const folder of [store, ...(under ? [under] : [])].filter((each) => statsOf(recordOf(each)))) {
    updateCopy(folder, new Map(), true)
    removePath(recordOf(folder))
  }
}

/** Whether commands left more than folders and empty locks in the layers that `folder` keeps, be they copies or overlays. */
export function hasLayerWrites(folder: string): boolean {
  const plan: CopyPlan = new Map()
  for (const name of listFolder(folder)) addWrites(plan, join(folder, name))
  return [...plan.values()].some(({ stats }) => !stats.isDirectory() && stats.size > 0)
}

function addWrites(plan: CopyPlan, store: string): void {
  const record = readRecord(store)
  planWrites(plan, join(store, 'writes'), (name, stats) => record.get(name)?.[1] === stampOf(stats))
}

/** Brings a copy up to date, and returns what is to be bound in it. Without `keep`, all that a command wrote is undone. */
function updateCopy(store: string, plan: CopyPlan, keep: boolean): [string, PlannedEntry][] {
  const top = join(store, 'writes')
  const before = readRecord(store)
  const record: typeof before = new Map()
  const folders = new Set(['.'])
  const present = new Set<string>()
  const clean = (folder: string) => {
    const names = listFolder(join(top, folder)).map((entry) => join(folder, entry))
    // A name that is not UTF-8 can only go with its folder.
    if (!keep && names.some((name) => name.includes('\uFFFD'))) return void mkdirAnew(join(top, folder))
    for (const name of names) {
      const [stats, wanted, stamps] = [statsOf(join(top, name)), plan.get(name), before.get(name)]
      if (!stats) continue
      const isUntouched = stamps?.[1] === stampOf(stats)
      if (stats.isDirectory() && (wanted?.stats.isDirectory() || (keep && stamps))) {
        if ((stats.mode & 0o700) !== 0o700) chmodSync(join(top, name), 0o755)
        folders.add(name)
        clean(name)
      } else if (isUntouched ? !wanted || stamps[0] !== originOf(wanted) : !keep) {
        removePath(join(top, name))
        continue
      }
      present.add(name)
      if (stamps) record.set(name, stamps)
    }
  }
  for (const folder of [top, dirname(recordOf(store))]) mkdirSync(folder, { recursive: true })
  chmodSync(top, 0o755)
  clean('.')
  for (const [name, entry] of plan) {
    // A command may have put a link in a folder's place, and nothing is written through that.
    if (present.has(name) || !folders.has(dirname(name))) continue
    const stats = tryOrUndefined(() => copyEntry(entry, join(top, name)))
    if (!stats) continue
    if (stats.isDirectory()) folders.add(name)
    record.set(name, [originOf(entry), stampOf(stats)])
  }
  writeJson(recordOf(store), [...record])
  const isMountPoint = (name: string) => folders.has(name) || (record.has(name) && statsOf(join(top, name))?.isFile())
  return [...plan].filter(([name, { isBound }]) => isBound && isMountPoint(name))
}

function mkdirAnew(folder: string): void {
  removePath(folder)
  mkdirSync(folder)
}

const originOf = ({ source, stats, isBound }: PlannedEntry) => (isBound ? 'bound' : `${source} ${stampOf(stats)}`)

function copyEntry({ source, stats, isBound }: PlannedEntry, target: string) {
  if (stats.isDirectory()) mkdirSync(target)
  else if (isBound) writeFileSync(target, '', { flag: 'wx' })
  else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source), target)
  else {
    copyFileSync(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE)
    utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000)
  }
  return statsOf(target)
}
