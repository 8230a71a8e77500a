// One side of a changed file, as text that may be shown. No `.gitattributes` has a say in what is text.

import { isUtf8 } from 'node:buffer'
import { isCodeFile } from '../../runners/index.js'
import { blobOf, type FileEntry, git, modeOf, readBlobs, type SecretMask, type Store } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'

export interface DiffSide {
  /** Absent for a binary file, and for one that is too large. */
  text?: string
  isTooLarge?: boolean
  /** What is unusual about its bytes. */
  encoding?: 'UTF-16' | 'Latin-1' | 'NUL'
  isMasked?: boolean
}

const mostBytes = 64 * 2 ** 20
const isSubmodule = (entry: FileEntry) => modeOf(entry) === '160000'

/** Reads all these entries with two calls of git, and gives the reader of any one of them. */
export async function readVersions(store: Store, entries: FileEntry[], mask: SecretMask) {
  const ids = new Set(entries.filter((entry) => !isSubmodule(entry)).map(blobOf))
  const blobs = await readSmallBlobs(store, [...ids])
  return (path: string, entry: FileEntry | undefined): DiffSide => {
    if (!entry) return { text: '' }
    if (isSubmodule(entry)) return { text: `Subproject commit ${blobOf(entry)}\n` }
    const bytes = blobs.get(blobOf(entry))
    if (!bytes) return { isTooLarge: true }
    const { text, encoding } = decode(path, bytes)
    if (text === undefined) return {}
    // Whole files are masked, because a secret that spans lines could not be found in a patch.
    const masked = mask(text)
    return { text: masked, encoding, isMasked: masked !== text }
  }
}

async function readSmallBlobs(store: Store, ids: string[]): Promise<Map<string, Buffer>> {
  if (ids.length === 0) return new Map()
  const sizes = await git(['cat-file', '--batch-check=%(objectsize)'], store.options({ input: `${ids.join('\n')}\n` }))
  if (sizes.includes('missing')) throw new CannotRunError(`A file's content is missing from ${store.folder}.`)
  const small = sizes.split('\n').flatMap((size, index) => (Number(size) <= mostBytes && ids[index]) || [])
  return readBlobs(store, small)
}

function decode(path: string, bytes: Buffer): Pick<DiffSide, 'text' | 'encoding'> {
  const mark = bytes.toString('hex', 0, 2)
  const isMarked = mark === 'fffe' || mark === 'feff'
  const isFalselyMarked = isMarked && readsAsNarrowText(bytes.subarray(2))
  if (isMarked && !isFalselyMarked) {
    const text = new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be').decode(bytes)
    if (!text.includes('\0')) return { text, encoding: 'UTF-16' }
  }
  // One NUL makes git call a file binary, while the code in it still runs.
  if (bytes.includes(0))
    return isFalselyMarked || isCodeFile(path) || isMostlyText(bytes) ? { text: bytes.toString(), encoding: 'NUL' } : {}
  const text = bytes.toString()
  if (isUtf8(bytes) || /[^\p{ASCII}\ufffd]/u.test(text)) return { text }
  return { text: bytes.toString('latin1'), encoding: 'Latin-1' }
}

/** A shell runs a script that only begins with the mark of UTF-16. In real UTF-16, a NUL stands beside each space. */
function readsAsNarrowText(bytes: Buffer): boolean {
  const text = bytes.toString()
  const unreadable = text.length - text.replace(/[^\P{Cc}\s]|\ufffd/gu, '').length
  return unreadable < text.length / 10 && /(^|[^\0])[ \t\n]([^\0]|$)/.test(text)
}

function isMostlyText(bytes: Buffer): boolean {
  return isUtf8(bytes) && bytes.reduce((zeros, byte) => zeros + Number(byte === 0), 0) < bytes.length / 10
}
