import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { listFolder } from '../../support/index.js'
import { git, splitNul } from '../git/git.js'
import { isRepository } from '../git/nested-repositories.js'
import { readOuterIgnores } from './ignores.js'
import type { IsLeftOut } from './start.js'
import { createToolPathTest } from './tool-paths.js'
import { type ExcludedFile, readIgnoreRules } from './work-files.js'

/** The files of the user's checkout that are ignored, or lie in a nested repository. It changes nothing there. */
export async function listExcludedFiles(root: string, isLeftOut: IsLeftOut): Promise<ExcludedFile[]> {
  const [outer, listing] = await Promise.all([
    readOuterIgnores(root),
    git(['ls-files', '-z', '--others', '--directory'], { cwd: root }),
  ])
  const ruleFor = readIgnoreRules(root, outer)
  const isToolPath = createToolPathTest(root)
  const within = (path: string, nested?: string): ExcludedFile[] => {
    const stats = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false })
    if (!stats || isLeftOut(path) || path.endsWith('/.git') || isToolPath(path, stats.isDirectory())) return []
    if (!stats.isDirectory()) {
      const reason = nested ?? ruleFor(path)
      return reason && (stats.isFile() || stats.isSymbolicLink()) ? [{ path, reason, stats }] : []
    }
    const inner =
      nested ?? (isRepository(join(root, path)) ? `lies in ${path}, which is a git repository of its own` : undefined)
    return listFolder(join(root, path)).flatMap((name) => within(`${path}/${name}`, inner))
  }
  return splitNul(listing).flatMap((path) => within(path.replace(/\/$/, '')))
}
