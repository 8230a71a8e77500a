import { basename } from 'node:path'
import type { FileChange, FileVersion } from './read-commits.js'

/** Paths and contents, by their blobs' ids. */
export interface FileSet {
  paths: Set<string>
  ids: Set<string>
}

/**
 * Grows a set of files by every version of them, and by every other name that one has had, through a rename or as an
 * exact copy. What the agent is given anyway, in `shown`, leads no further.
 */
export function addOtherNames(found: FileSet, changes: FileChange[], shown: FileSet): FileSet {
  const [paths, ids] = [new Set(found.paths), new Set([...found.ids].filter((id) => !shown.ids.has(id)))]
  const isFound = ({ path, id }: FileVersion) => paths.has(path) || ids.has(id)
  for (let size = -1; size !== paths.size + ids.size; ) {
    size = paths.size + ids.size
    for (const { before, after } of changes) {
      const isRenamed = before && after && (paths.has(before.path) || paths.has(after.path))
      for (const version of [before, after]) {
        if (!version || !(isRenamed || isFound(version))) continue
        if (!shown.paths.has(version.path)) paths.add(version.path)
        if (isFound(version) && !shown.ids.has(version.id)) ids.add(version.id)
      }
    }
  }
  return { paths, ids }
}

/** One commit's files that went from one folder while one of the same name came to another, however different. */
export function findMoves(changes: FileChange[]): FileChange[] {
  const added = new Map(
    changes.flatMap(({ before, after }) => (after && !before ? [[basename(after.path), after]] : [])),
  )
  return changes.flatMap(({ before, after }) => {
    const moved = before && !after && added.get(basename(before.path))
    return moved ? [{ before, after: moved }] : []
  })
}
