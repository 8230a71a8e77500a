import { mkdirSync, statSync } from 'node:fs'
import { join, relative } from 'node:path'
import { isRealFolder, isWithin, makeParents, removePath } from '../support/index.js'
import type { Mount } from './sandbox.js'

/** Shows `source` in place of a folder that everyone shares. Only Linux can; elsewhere the folder is read-only. */
export function preparePrivateFolder(path: string, source: string): Mount {
  if (process.platform !== 'linux') return { kind: 'empty', path }
  mkdirSync(source, { recursive: true })
  return { kind: 'write', path, source }
}

/** Clears the way for the mounts inside a private folder, where an earlier round may have left a link that would redirect them. */
export function clearMountPoints(folder: Mount, mounts: Mount[]): void {
  if (folder.kind !== 'write' || !folder.source) return
  for (const mount of mounts.filter(({ path }) => path !== folder.path && isWithin(path, folder.path))) {
    const inner = relative(folder.path, mount.path)
    makeParents(folder.source, inner)
    const place = join(folder.source, inner)
    const isFileMount = statSync(mount.path, { throwIfNoEntry: false })?.isDirectory() === false
    const fits = mount.kind !== 'link' && !isFileMount && isRealFolder(place)
    if (!fits) removePath(place)
  }
}
