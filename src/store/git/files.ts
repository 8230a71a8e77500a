import { isWithin } from '../../support/index.js'

/** A file's mode and blob, as git writes them: `100644 <id>`. Equal entries are equal files. */
export type FileEntry = string

/** A git tree as a map, with an entry for each file's path. */
export type Files = ReadonlyMap<string, FileEntry>

export const modeOf = (entry: FileEntry) => entry.slice(0, 6)
export const blobOf = (entry: FileEntry) => entry.slice(7)
export const isLink = (entry: FileEntry) => modeOf(entry) === '120000'
/** Git's mode for a file with these permissions. */
export const fileModeOf = ({ mode }: { mode: number }) => (mode & 0o100 ? '100755' : '100644')

/** The paths that were added, changed or removed. */
export function changedPaths(from: Files, to: Files): string[] {
  const changed: string[] = []
  if (from === to) return changed
  for (const [path, entry] of to) if (from.get(path) !== entry) changed.push(path)
  for (const path of from.keys()) if (!to.has(path)) changed.push(path)
  return changed.sort()
}

export function filterFiles(files: Files, keep: (path: string, entry: FileEntry) => boolean): Files {
  const kept: [string, FileEntry][] = []
  for (const file of files) if (keep(file[0], file[1])) kept.push(file)
  return kept.length === files.size ? files : new Map(kept)
}

/** Every folder that holds one of the paths, at any depth. */
export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>()
  for (const path of paths) {
    let end = path.lastIndexOf('/')
    for (; end > 0 && !folders.has(path.slice(0, end)); end = path.lastIndexOf('/', end - 1))
      folders.add(path.slice(0, end))
  }
  return folders
}

/** Adds `top` to `files`. Where one has a file and the other a folder of the same name, `top` wins. */
export function overlayFiles(files: Files, top: Files): Files {
  if (top.size === 0) return files
  const folders = foldersOf(top.keys())
  const result = new Map(files)
  for (const folder of folders) result.delete(folder)
  // Only a path that is not a file already can be a folder's.
  const displaced = [...top.keys()].some((path) => !files.has(path))
    ? [...foldersOf(files.keys())].filter((folder) => top.has(folder))
    : []
  for (const folder of displaced) for (const path of files.keys()) if (isWithin(path, folder)) result.delete(path)
  for (const [path, entry] of top) result.set(path, entry)
  return result
}

/** `files` with `paths` as `source` has them, which may be not at all. */
export function takeFrom(files: Files, source: Files, paths: Iterable<string>): Files {
  const taken = new Set(paths)
  if (taken.size === 0) return files
  return overlayFiles(
    filterFiles(files, (path) => !taken.has(path)),
    filterFiles(source, (path) => taken.has(path)),
  )
}
