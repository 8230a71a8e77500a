import { parentsOf } from '../support/paths.js'

/** A file's mode and blob, as git writes them: `100644 <id>`. Equal entries are equal files. */
export type Entry = string

/** A tree, opened: an entry for each path. */
export type Files = ReadonlyMap<string, Entry>

export const modeOf = (entry: Entry) => entry.slice(0, 6)
export const blobOf = (entry: Entry) => entry.slice(7)
export const isLink = (entry: Entry) => modeOf(entry) === '120000'

/** The paths that were added, changed or removed. */
export function changedPaths(from: Files, to: Files): string[] {
  const changed = [...to.keys()].filter((path) => from.get(path) !== to.get(path))
  return [...changed, ...[...from.keys()].filter((path) => !to.has(path))].sort()
}

export function filterFiles(files: Files, keep: (path: string, entry: Entry) => boolean): Files {
  return new Map([...files].filter(([path, entry]) => keep(path, entry)))
}

/** Lays `top` over `files`. A file or link gives way to a folder of the same name, and a folder to a file. */
export function layOver(files: Files, top: Files): Files {
  const folders = new Set([...top.keys()].flatMap(parentsOf))
  const below = [...files].filter(([path]) => !folders.has(path) && !parentsOf(path).some((parent) => top.has(parent)))
  return new Map([...below, ...top])
}

/** `files` with `paths` as `source` has them, which may be not at all. */
export function takeFrom(files: Files, source: Files, paths: Iterable<string>): Files {
  const taken = new Set(paths)
  if (taken.size === 0) return files
  return layOver(
    filterFiles(files, (path) => !taken.has(path)),
    filterFiles(source, (path) => taken.has(path)),
  )
}
