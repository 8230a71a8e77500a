import { createHash } from 'node:crypto'
import { type BigIntStats, lstatSync, readlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { readOrEmpty } from '../../support/index.js'
import { type Files, foldersOf } from '../git/files.js'
import { createToolPathTest } from './tool-paths.js'
import { readStamp, stampOf, visitFolder } from './walk.js'

/** Something in a folder that its tree does not hold: a file, a tool's whole folder, or a nested `.git`. */
export interface ExtraFile {
  path: string
  stats: BigIntStats
  /** Whether it is installed dependencies or a cache. */
  isTools: boolean
  /** Changes when someone's work goes into it. */
  stamp: string
}

const largestHashed = 16_000_000

/** All that a folder holds beside `tree` and its own `.git`. The folders come parents first. */
export function listExtraFiles(folder: string, tree: Files): { extras: ExtraFile[]; folders: string[] } {
  const [treeFolders, isToolPath] = [foldersOf(tree.keys()), createToolPathTest(folder)]
  const extras: ExtraFile[] = []
  const folders: string[] = []
  const visit = (path: string, stats: BigIntStats) => {
    if (path === '.git' || tree.has(path)) return false
    if (treeFolders.has(path)) return true
    const isTools = isToolPath(path, stats.isDirectory())
    if (isTools) extras.push({ path, stats, isTools, stamp: '' })
    else if (!stats.isDirectory()) extras.push({ path, stats, isTools, stamp: stampOf(stats) })
    // Every commit and stash is written to this log.
    else if (basename(path) === '.git')
      extras.push({ path, stats, isTools, stamp: readStamp(join(folder, path, 'logs/HEAD')) ?? '' })
    else return Boolean(folders.push(path))
    return false
  }
  visitFolder(folder, visit, () => true)
  return { extras, folders }
}

/** Equal for two files or links with the same content. It is empty for anything else, and for a large file. */
export function digestOf(path: string): string {
  const stats = lstatSync(path)
  if (stats.isSymbolicLink()) return `link to ${readlinkSync(path)}`
  if (!stats.isFile() || stats.size > largestHashed) return ''
  return createHash('sha1').update(readOrEmpty(path)).digest('hex')
}
