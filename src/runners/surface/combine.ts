import { parentsOf } from '../../support/index.js'
import { escapeGlob } from '../files/globs.js'
import { joinPath } from '../files/paths.js'
import type { Surface } from '../runner.js'

/** A folder's surface, with its globs made relative to the repository. */
export function surfaceInFolder(dir: string, { tests, settings, inherited = [], mixed }: Surface): Surface {
  if (dir === '') return { tests, settings, mixed }
  const prefix = (glob: string) => joinPath(escapeGlob(dir), glob)
  const above = ['', ...parentsOf(dir)].flatMap((folder) => inherited.map((name) => joinPath(escapeGlob(folder), name)))
  return {
    tests: tests.map(prefix),
    settings: [...settings.map(prefix), ...above],
    mixed: mixed.map((file) => ({ ...file, glob: prefix(file.glob) })),
  }
}

export function joinSurfaces(surfaces: Surface[]): Surface {
  return {
    tests: [...new Set(surfaces.flatMap(({ tests }) => tests))],
    settings: [...new Set(surfaces.flatMap(({ settings }) => settings))],
    mixed: surfaces.flatMap(({ mixed }) => mixed),
  }
}
