import picomatch from 'picomatch'
import type { Suite, Surface } from '../runner.js'
import { packageJson } from './frozen-package-json.js'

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
export const hasTestName = picomatch(testNames, { dot: true })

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
  return [...suites.map(({ surface }) => surface), { ...base, mixed: [packageJson()] }]
}
