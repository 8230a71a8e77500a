import { createHash } from 'node:crypto'
import { blobOf, type Files, modeOf } from './files.js'

// An entry of version 2: times and numbers from `stat`, which may be zero, then mode, id and the name's length.
const at = { mode: 24, id: 40, length: 60, name: 62 }

/** Git's index of a tree, as `git read-tree` writes it. Each round needs one, and starting git would cost more. */
export function encodeIndex(files: Files): Buffer {
  const entries = [...files].map(([path, entry]) => ({ name: Buffer.from(path), entry }))
  const sizeOf = (name: Buffer) => (at.name + name.length + 8) & ~7
  const index = Buffer.alloc(entries.reduce((size, { name }) => size + sizeOf(name), 12))
  index.write('DIRC')
  index.writeUInt32BE(2, 4)
  let offset = index.writeUInt32BE(entries.length, 8)
  for (const { name, entry } of entries.sort((a, b) => a.name.compare(b.name))) {
    index.writeUInt32BE(Number.parseInt(modeOf(entry), 8), offset + at.mode)
    index.write(blobOf(entry), offset + at.id, 'hex')
    index.writeUInt16BE(Math.min(name.length, 0xfff), offset + at.length)
    name.copy(index, offset + at.name)
    offset += sizeOf(name)
  }
  return Buffer.concat([index, createHash('sha1').update(index).digest()])
}
