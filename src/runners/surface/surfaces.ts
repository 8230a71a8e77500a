import picomatch from 'picomatch'
import { parentsOf } from '../../support/index.js'
import { escapeGlob, joinPath } from '../files/paths.js'
import type { Suite, Surface } from '../runner.js'
import { frozenPackageJson } from './frozen-package-json.js'

const code = '{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,go,rs,rb,php,java,kt,scala,cs,fs,swift,dart,ex,exs,lua,c,cc,cpp,sh}'
const testNames = [
  `**/*{.test,.spec,_test,_spec}.${code}`,
  `**/test_*.${code}`,
  `{test,tests}.${code}`,
  '**/*{Test,Tests}.{java,kt,scala,cs,fs,php,swift}',
  '**/*.{bats,t}',
]
const testFolders = [
  '{test,tests,Tests,spec,t}/**',
  '**/{src/test,__tests__,__mocks__,__snapshots__,testdata,*.Tests}/**',
]
const settings = [
  '**/{conftest.py,pytest.ini,.rspec,.taprc,phpunit.xml,phpunit.xml.dist}',
  '**/{ava,jest,vitest}.config.*',
  '**/.mocharc.*',
]
export const hasTestName: (path: string) => boolean = picomatch(testNames, { dot: true })

/** Whether a file that a command runs is, by its name, there to check the project and not a part of it. */
export function isCheckScript(path: string): boolean {
  return /(^|\/)bin\/(rake|rails)$|\.(ba|z)?sh$|test|spec|check|verif|expect|golden|(^|\/)(\.?ci|scripts|tools)\//i.test(
    path,
  )
}

/** Where tests and their settings usually lie, in any language. */
export const usualSurface: Surface = { tests: [...testNames, ...testFolders], settings, mixed: [] }

/** All that is frozen in a project. Even with no suite, a command may run its tests, and `setup` its install scripts. */
export function projectSurfaces(suites: Suite[]): Surface[] {
  const base = suites.some(({ required }) => required) ? { tests: [], settings: [] } : usualSurface
  return [...suites.map(({ surface }) => surface), { ...base, mixed: [frozenPackageJson()] }]
}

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
