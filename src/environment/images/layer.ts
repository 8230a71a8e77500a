import { isUtf8 } from 'node:buffer'
import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { z } from 'zod'
import { type FileEntry, fileModeOf, largestObject, type Store, stampOf, type TreeId } from '../../store/index.js'
import { descriptorPath, openPath } from './rooted-paths.js'
import { canSwitchUsers } from './users.js'

/** What git does not keep of a path: its kind, mode, owner, group, and a file's time in milliseconds. */
const facts = z.tuple([z.enum(['folder', 'file', 'link', 'removed']), z.number(), z.number(), z.number(), z.number()])
type Facts = z.infer<typeof facts>

/** All that has been written over a root file system. Paths are as `storedName` spells them, parents first. */
export interface ContainerLayer {
  files: Map<string, FileEntry>
  facts: Map<string, Facts>
  /** Whether processes were running on it, which it does not hold. */
  wasBusy?: boolean
}

/** The file of a layer's tree that holds the facts. */
const factsFile = '%facts'
const busyFile = '%busy'
/** The files of a layer's tree that are no part of the work. */
export const layerMetadataFiles = [factsFile, busyFile]
const longestBlockMs = 50
const removed: Facts = ['removed', 0, 0, 0, 0]

export const emptyLayer = (): ContainerLayer => ({ files: new Map(), facts: new Map() })

/** Git refuses some names, and Node misreads others, so those are stored in hexadecimal. */
function storedName(name: Buffer): string {
  return isUtf8(name) && !/^%|^\.git(modules)?$/i.test(name.toString()) ? name.toString() : `%${name.toString('hex')}`
}

function realName(stored: string): Buffer {
  return stored.startsWith('%') ? Buffer.from(stored.slice(1), 'hex') : Buffer.from(stored)
}

export const decodeLayerPath = (stored: string) => stored.split('/').map(realName).join('/')
const under = (folder: string, name: Buffer) => Buffer.concat([Buffer.from(`${folder}/`), name])

export interface LayerReadOptions {
  /** Paths here are the real ones, from the folder that is read. */
  skips?(path: string): boolean
  /** The names that a folder has lost without a whiteout for each, by being removed and made again. */
  lostIn?(path: string): string[]
  /** The files that have been stored before, by their stamps. */
  known?: Map<string, FileEntry>
}

/** Stores what lies in the folder that a descriptor refers to, or the one `name` in it. Running processes cannot lead it outside. */
export async function readLayer(
  store: Store,
  folder: number,
  options: LayerReadOptions,
  name?: string,
): Promise<ContainerLayer> {
  const layer = emptyLayer()
  let pausedAt = Date.now()
  const enter = async (held: number, prefix: string, only?: Buffer[]) => {
    const names = only ?? fs.readdirSync(descriptorPath(held), { encoding: 'buffer' })
    for (const each of names.sort(Buffer.compare)) {
      // Storing blocks, and a large layer would silence a worker's heartbeats and the other attempts' proxies.
      if (Date.now() - pausedAt > longestBlockMs) pausedAt = await letOthersRun().then(Date.now)
      const path = prefix + storedName(each)
      const inner = options.skips?.(decodeLayerPath(path)) ? undefined : openPath(under(descriptorPath(held), each))
      if (inner === undefined) continue
      try {
        await visit(inner, path, under(descriptorPath(held), each))
      } finally {
        fs.closeSync(inner)
      }
    }
    for (const lost of options.lostIn?.(decodeLayerPath(prefix.slice(0, -1))) ?? [])
      layer.facts.set(prefix + storedName(Buffer.from(lost)), removed)
  }
  const visit = async (held: number, path: string, place: Buffer) => {
    const stats = fs.fstatSync(held, { bigint: true })
    const mode = Number(stats.mode) & 0o7777
    const [uid, gid] = canSwitchUsers() ? [Number(stats.uid), Number(stats.gid)] : [0, 0]
    if (stats.isCharacterDevice()) layer.facts.set(path, removed)
    else if (stats.isSymbolicLink()) {
      layer.facts.set(path, ['link', 0, uid, gid, 0])
      layer.files.set(path, await store.add(fs.readlinkSync(place, 'buffer'), '120000'))
    } else if (stats.isDirectory()) {
      layer.facts.set(path, ['folder', mode, uid, gid, 0])
      await withOwnerRights(held, mode, 0o500, () => enter(held, `${path}/`))
    } else if (stats.isFile()) {
      layer.facts.set(path, ['file', mode, uid, gid, Number(stats.mtimeMs)])
      const entry =
        options.known?.get(stampOf(stats)) ?? (await withOwnerRights(held, mode, 0o400, () => storeFile(store, held)))
      layer.files.set(path, entry)
      // A file may be written again within the clock's tick.
      if (Date.now() - Number(stats.ctimeMs) > 1000) options.known?.set(stampOf(stats), entry)
    }
  }
  await enter(folder, '', name === undefined ? undefined : [Buffer.from(name)])
  return layer
}

async function storeFile(store: Store, held: number): Promise<FileEntry> {
  const stats = fs.fstatSync(held)
  if (stats.size > largestObject) return (await store.addFiles([descriptorPath(held)]))[0] ?? ''
  return store.add(fs.readFileSync(descriptorPath(held)), fileModeOf(stats))
}

/** Code that was root inside may have taken away rights that its owner needs out here. */
async function withOwnerRights<T>(held: number, mode: number, needed: number, use: () => Promise<T>): Promise<T> {
  if (canSwitchUsers() || (mode & needed) === needed) return use()
  fs.chmodSync(descriptorPath(held), mode | needed)
  return use().finally(() => fs.chmodSync(descriptorPath(held), mode))
}

export async function writeLayer(store: Store, layer: ContainerLayer): Promise<TreeId> {
  const lines = [...layer.facts].map((row) => `${JSON.stringify(row)}\n`)
  const files = new Map(layer.files).set(factsFile, await store.add(lines.join('')))
  return store.write(layer.wasBusy ? files.set(busyFile, await store.add('')) : files)
}

export async function openLayer(store: Store, tree: TreeId): Promise<ContainerLayer> {
  const files = new Map(await store.files(tree))
  const entry = files.get(factsFile)
  const wasBusy = files.delete(busyFile)
  files.delete(factsFile)
  const lines = entry ? (await store.read(entry)).toString().split('\n').filter(Boolean) : []
  const row = z.tuple([z.string(), facts])
  return { files, wasBusy, facts: new Map(lines.map((line) => row.parse(JSON.parse(line)))) }
}

/** The target of each link in a layer, by its path. Both are spelled as stored, so that no name is misread. */
export async function readLayerLinks(store: Store, { facts, files }: ContainerLayer): Promise<Map<string, string>> {
  const links = new Map<string, string>()
  for (const [path, entry] of files) {
    if (facts.get(path)?.[0] !== 'link') continue
    const names = (await store.read(entry)).toString('latin1').split('/')
    links.set(path, names.map((name) => storedName(Buffer.from(name, 'latin1'))).join('/'))
  }
  return links
}

export function dropFromLayer({ facts, files }: ContainerLayer, paths: string[]): void {
  for (const path of paths) for (const each of [facts, files]) each.delete(path)
}

/** Writes a layer into a new folder that no process is at work in. Without `owners`, all is the user's and no set-id bit stays. */
export async function extractLayer(
  store: Store,
  layer: ContainerLayer,
  folder: string,
  { owners = true } = {},
): Promise<void> {
  fs.mkdirSync(folder, { recursive: true })
  for (const [path, [kind]] of layer.facts) if (kind === 'folder') fs.mkdirSync(join(folder, path))
  await store.extract(layer.files, folder)
  let whiteout: string | undefined
  for (const [path, [kind, mode, uid, gid, time]] of [...layer.facts].reverse()) {
    const place = join(folder, path)
    if (kind === 'removed') {
      whiteout ??= makeWhiteout(`${folder}.removed`)
      fs.linkSync(whiteout, place)
    } else if (owners && canSwitchUsers()) fs.lchownSync(place, uid, gid)
    if (kind === 'file') fs.utimesSync(place, new Date(time), new Date(time))
    if (kind === 'file' || kind === 'folder') fs.chmodSync(place, owners ? mode : (mode & 0o777) | 0o600)
    if (basename(path).startsWith('%')) fs.renameSync(place, under(dirname(place), realName(basename(path))))
  }
  if (whiteout) fs.rmSync(whiteout)
}

/** An overlay marks a removed path with a whiteout: the device 0:0, which Node cannot make. */
function makeWhiteout(path: string): string {
  fs.rmSync(path, { force: true })
  execFileSync('mknod', [path, 'c', '0', '0'], { env: { PATH: '/usr/bin:/bin' } })
  return path
}
