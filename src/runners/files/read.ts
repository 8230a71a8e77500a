import { lstat, readFile } from 'node:fs/promises'
import { inputLimits, memoize } from '../../support/index.js'
import type { ProjectFiles } from '../runner.js'
import { isUnder, joinPath, relativeTo } from './paths.js'

/** Reads a file that code under test could have replaced with a link or a pipe, which count as absent. So does a huge one. */
export async function readRegularFile(path: string): Promise<string | undefined> {
  const stats = await lstat(path).catch(() => undefined)
  return stats?.isFile() && stats.size <= inputLimits.reportBytes
    ? readFile(path, 'utf8').catch(() => undefined)
    : undefined
}

export function readMatchingFiles(project: ProjectFiles, path: RegExp): Promise<string[]> {
  return Promise.all(
    project.files.filter((file) => path.test(file)).map(async (file) => (await project.read(file)) ?? ''),
  )
}

/** Whether any file of the project whose path passes `accepts` holds the pattern. */
export async function someFileMatches(
  project: ProjectFiles,
  accepts: (file: string) => boolean,
  pattern: RegExp,
): Promise<boolean> {
  for (const file of project.files.filter(accepts)) {
    if (pattern.test((await project.read(file)) ?? '')) return true
  }
  return false
}

/** One folder of a project, as a project of its own. A file keeps the text that it had when first read. */
export function projectSubfolder(project: ProjectFiles, dir: string): ProjectFiles {
  return {
    files: project.files.filter((file) => isUnder(dir, file)).map((file) => relativeTo(dir, file)),
    read: memoize((path) => project.read(joinPath(dir, path))),
  }
}
