import { lstat, readFile } from 'node:fs/promises'
import { inputLimits } from '../../support/index.js'
import type { ProjectFiles } from '../runner.js'

/** Reads a file that code under test could have replaced with a link or a pipe, which count as absent. So does a huge one. */
export async function readRegularFile(path: string): Promise<string | undefined> {
  const stats = await lstat(path).catch(() => undefined)
  return stats?.isFile() && stats.size <= inputLimits.reportBytes
    ? readFile(path, 'utf8').catch(() => undefined)
    : undefined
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

/** A glob that matches just this path. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')
}
