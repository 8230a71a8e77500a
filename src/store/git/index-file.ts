import { createHash } from 'node:crypto'
import type { BigIntStats } from 'node:fs'
import { blobOf, type FileEntry, type Files, modeOf } from './files.js'

// An entry of version 2: times and numbers from `stat`, which may be zero, then mode, id and the name's length.
const at = { mode: 24, id: 40, length: 60, name: 62 }
const nanoseconds = 1_000_000_000n

/** The stats of a file that is known to hold this entry. Without them, commands such as `git apply --index` take it for changed. */
export type StatsOfUnchanged = (path: string, entry: FileEntry) => BigIntStats | undefined

/** Git's index of a tree, as `git read-tree` writes it. Each round needs one, and starting git would cost more. */
export function encodeIndex(files: Files, statsOf?: StatsOfUnchanged): Buffer {
  const entries = [...files].map(([path, entry]) => ({ name: Buffer.from(path), entry, stats: statsOf?.(path, entry) }))
  const sizeOf = (name: Buffer) => (at.name + name.length + 8) & ~7
  const index = Buffer.alloc(entries.reduce((size, { name }) => size + sizeOf(name), 12))
  index.write('DIRC')
  index.writeUInt32BE(2, 4)
  let offset = index.writeUInt32BE(entries.length, 8)
  for (const { name, entry, stats } of entries.sort((a, b) => a.name.compare(b.name))) {
    if (stats) writeStats(index, offset, stats)
    index.writeUInt32BE(Number.parseInt(modeOf(entry), 8), offset + at.mode)
    index.write(blobOf(entry), offset + at.id, 'hex')
    index.writeUInt16BE(Math.min(name.length, 0xfff), offset + at.length)
    name.copy(index, offset + at.name)
    offset += sizeOf(name)
  }
  return Buffer.concat([index, createHash('sha1').update(index).digest()])
}

function writeStats(
  index: Buffer,
  offset: number,
  { ctimeNs, mtimeNs, dev, ino, mode, uid, gid, size }: BigIntStats,
): void {
  const times = [ctimeNs / nanoseconds, ctimeNs % nanoseconds, mtimeNs / nanoseconds, mtimeNs % nanoseconds]
  for (const [place, value] of [...times, dev, ino, mode, uid, gid, size].entries())
    index.writeUInt32BE(Number(BigInt.asUintN(32, value)), offset + 4 * place)
}
