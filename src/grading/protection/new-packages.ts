import { posix } from 'node:path'
import { checkKindOf } from '../../plan/index.js'
import { installScriptsOf } from '../../runners/index.js'
import { type Files, foldersOf } from '../../store/index.js'
import { isWithin, languageOf } from '../../support/index.js'
import { viewTree } from '../../test-environment/index.js'
import type { Grading } from '../context.js'

/**
 * Those of `paths` that lie in a package which the step adds to a workspace. A suite such as `npm test --workspaces` runs
 * that package's test script, which would fail with its tests frozen out.
 */
export async function findTestsOfNewPackages(grading: Grading, base: Files, snapshot: Files, paths: string[]) {
  const { suites, surface, step, hiddenTestsOnly } = grading
  // A command that runs the new package would pass by the agent's own tests.
  const hasCommandCheck = step.checks.some((check) => checkKindOf(check).decidingCommands)
  const isOneCommand = suites.some(({ required, runner }) => required && !runner)
  if (paths.length === 0 || hiddenTestsOnly || hasCommandCheck || !isOneCommand) return []
  const oldFolders = foldersOf(base.keys()).add('.')
  const packages = [...snapshot.keys()]
    .filter((path) => posix.basename(path) === 'package.json' && !surface.has(path))
    .map(posix.dirname)
    .filter((folder) => !oldFolders.has(folder))
  const tree = viewTree(grading.runtime.store, snapshot)
  const plainManifests: string[] = []
  for (const path of packages.map((folder) => `${folder}/package.json`))
    if (installScriptsOf(path, await tree.read(path)).length === 0) plainManifests.push(path)
  // An install script, a mock of a module or a hook in another language may reach beyond its package.
  const staysInside = (path: string) =>
    plainManifests.includes(path) ||
    (surface.has(path) && !path.includes('/__mocks__/') && (languageOf(path) ?? 'javascript') === 'javascript')
  return paths.filter((path) => staysInside(path) && packages.some((folder) => isWithin(path, folder)))
}
