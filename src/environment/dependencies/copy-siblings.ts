import { constants, cpSync, lstatSync, mkdirSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { CannotRunError, makeParents, messageOf, realPath, removePath } from '../../support/index.js'
import type { SetupConfig } from '../runtime.js'

/** A tree lies in `tree/NAME`, and this is what tieoff keeps beside that `tree`. */
const ownNames =
  /^(tree|virtualenv|downloads|services|history|unfiltered|displaced|parked|conversation|scratch|home|.*\.json)$/i

/** Whether there is room for a copy at this path from the top of a tree. */
export function canPlaceSibling(path: string): boolean {
  const [, second, third = ''] = path.split('/')
  return second !== '..' || (third !== '..' && !ownNames.test(third))
}

/** Where a tree has its copies of the packages outside the repository. Only `setup` may write there. */
export function siblingFolders({ siblings = [] }: SetupConfig, folder: string): string[] {
  return siblings.map(({ path }) => resolve(folder, path))
}

/** They are copied and not mounted, because installers write into a package, and its secrets must stay behind. */
export function copySiblings({ root, siblings = [] }: SetupConfig, folder: string): void {
  const home = dirname(dirname(folder))
  for (const { path, entries } of siblings) {
    const [source, target] = [realPath(resolve(root, path)), resolve(folder, path)]
    makeParents(home, relative(home, target))
    removePath(target)
    try {
      for (const entry of entries) {
        const [from, to] = [join(source, entry), join(target, entry)]
        // The user may have rebuilt the package since the run began.
        const stats = lstatSync(from, { throwIfNoEntry: false })
        if (entry && !stats) continue
        if (stats?.isDirectory() && basename(entry) !== 'node_modules') mkdirSync(to)
        else cpSync(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE })
      }
    } catch (error) {
      throw new CannotRunError(`Could not copy ${path}, which the project depends on: ${messageOf(error)}`)
    }
  }
}
