import { posix } from 'node:path'
import type { ProjectFiles } from '../runners/index.js'
import { type FileEntry, type Files, isLink, type Store } from '../store/index.js'
import { decodeText } from '../support/index.js'

const texts = new WeakMap<Store, Map<FileEntry, Promise<string>>>()

/** A stored file's text. Runners ask for the same few files again and again. */
export function readStoredText(store: Store, entry: FileEntry): Promise<string> {
  const known = texts.get(store) ?? new Map<FileEntry, Promise<string>>()
  const text = known.get(entry) ?? store.read(entry).then(decodeText)
  texts.set(store, known.set(entry, text))
  return text
}

/** A stored tree that keeps no text, for one pass over all of it. */
export function viewTreeUncached(store: Store, files: Files): ProjectFiles {
  const read = async (path: string) => {
    const entry = files.get(path)
    return entry && decodeText(await store.read(entry))
  }
  return { files: [...files.keys()], read }
}

/** A stored tree, as runners read it. */
export function viewTree(store: Store, files: Files): ProjectFiles {
  const read = async (path: string, hops: number): Promise<string | undefined> => {
    const entry = files.get(path)
    if (!entry) return undefined
    const text = await readStoredText(store, entry)
    return isLink(entry) && hops > 0 ? read(posix.join(path, '..', text), hops - 1) : text
  }
  return { files: [...files.keys()], read: (path) => read(path, 8) }
}
