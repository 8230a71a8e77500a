import { blobOf, type FileEntry, type Files, modeOf } from './files.js'
import type { LooseObjects } from './loose-objects.js'

/** Writes git's tree objects. One snapshot is much like the last, so a folder that is as it was costs no hashing. */
export class TreeWriter {
  readonly #last = new Map<string, { listing: string; id: string }>()

  constructor(private readonly objects: LooseObjects) {}

  /** The id of each folder's tree. The top's is under `''`. */
  write(files: Files): Map<string, string> {
    const folders = listingsOf(files)
    const ids = new Map<string, string>()
    for (const [folder, entries] of [...folders].sort(([a], [b]) => b.length - a.length)) {
      const listing = entries.join('\0')
      const last = this.#last.get(folder)
      const id = last?.listing === listing ? last.id : this.objects.write('tree', encode(entries))
      this.#last.set(folder, { listing, id })
      ids.set(folder, id)
      const [parent, name] = split(folder)
      if (folder) folders.get(parent)?.push(`040000 ${id}${name}`)
    }
    return ids
  }
}

/** For each folder, its files, each as its entry followed by its name. */
function listingsOf(files: Files): Map<string, string[]> {
  const folders = new Map<string, string[]>([['', []]])
  for (const [path, entry] of files) {
    const [folder, name] = split(path)
    for (let above = folder; !folders.has(above); above = split(above)[0]) folders.set(above, [])
    folders.get(folder)?.push(entry + name)
  }
  return folders
}

function split(path: string): [string, string] {
  const slash = path.lastIndexOf('/')
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)]
}

const entryLength = 47

function encode(entries: string[]): Buffer {
  const records = entries.map((record) => {
    const entry: FileEntry = record.slice(0, entryLength)
    const [mode, name] = [modeOf(entry).replace(/^0/, ''), record.slice(entryLength)]
    return {
      // Git sorts by bytes, and a folder as if its name ended in a slash.
      order: Buffer.from(mode === '40000' ? `${name}/` : name),
      bytes: [Buffer.from(`${mode} ${name}\0`), Buffer.from(blobOf(entry), 'hex')],
    }
  })
  return Buffer.concat(records.sort((a, b) => a.order.compare(b.order)).flatMap(({ bytes }) => bytes))
}
