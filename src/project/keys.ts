import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { hashOf, listFolder } from '../support/index.js'
import type { Project } from './project.js'

// What editors and test runners leave beside a file is no change to a check.
const litter = /\/(__pycache__|\.pytest_cache)\/|\/\.DS_Store$|\.sw[a-p]$|~$/

/** Changes when the plan or a sealed file does, or a file is added to the checks folder. */
export function hashSealedFiles({ root, plan }: Project): string {
  const folder = resolve(root, plan.chain.settings.checks)
  const inFolder = listFolder(folder).length > 0 ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : []
  const paths = [
    plan.path,
    ...plan.sealed.map((path) => resolve(root, path)),
    ...inFolder.map((path) => join(folder, path)),
  ]
  return hashContents(
    paths.filter((path) => !litter.test(path)),
    Number.POSITIVE_INFINITY,
  )
}

/** Changes when a copied file such as `.env` does. Folders and large files are not looked at. */
export function hashCopiedFiles({ root, copies }: Project): string {
  return hashContents(
    copies.map((path) => join(root, path)),
    100_000,
  )
}

function hashContents(paths: string[], largest: number): string {
  const isSmallFile = (path: string) => {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats?.isFile() && stats.size <= largest
  }
  return hashOf(
    [...new Set(paths)]
      .filter(isSmallFile)
      .sort()
      .map((path) => [path, hashOf(readFileSync(path, 'latin1'))]),
  )
}
