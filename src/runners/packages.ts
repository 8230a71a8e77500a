import { posix } from 'node:path'
import { InputError, isWithin, parentsOf } from '../support/index.js'
import { areNested } from './ci/commands.js'
import { isUnder, isVendored, joinPath, relativeTo } from './files/paths.js'
import { projectSubfolder } from './files/read.js'
import { runners as allRunners } from './registry.js'
import type { CommandDetector, ProjectFiles } from './runner.js'
import { findSuites } from './suites/find-suites.js'
import { findNeededSiblings, findWorkspace } from './workspaces.js'

/** A folder that a plan takes something from. */
export interface Package {
  dir: string
  detector: CommandDetector
  /** The names of the runners of its own suite. */
  runners: string[]
  /** The top of the workspace that it is a member of. */
  workspace?: string
  takes: ('setup' | 'build' | 'always' | 'suite')[]
}

const detectors = [...new Set(allRunners.flatMap(({ detector }) => detector ?? []))]
const holdsNoPackage =
  /(^|\/)([._][^/]*|node_modules|(example|sample|fixture|template|doc|test|benchmark|demo|playground)s?|testdata|e2e|website)\//
const notAPackage = (path: string) => holdsNoPackage.test(path) || isVendored(path)
const neverAPackage = /(^|\/)(\.[^/]*|node_modules|tests?|fixtures?|testdata|e2e)(\/|$)/

/** The packages that make up the folder `scope`, or with `''` the repository, and what they need from outside it. */
export async function findPackages(project: ProjectFiles, scope: string): Promise<Package[]> {
  const packages: Package[] = []
  for (const detector of detectors) packages.push(...(await findPackagesOf(project, scope, detector)))
  if (scope === '' || packages.some(({ dir, takes }) => takes.includes('suite') && areNested(dir, scope)))
    return packages
  // With no tests of its own, a package is guarded by those of the nearest folder above that has any.
  for (const outer of foldersAbove(scope)) {
    const runners = await findRunnerNames(project, outer)
    if (runners.length === 0) continue
    const around = (await findPackages(project, outer)).filter(({ dir }) => dir === outer || !isUnder(outer, dir))
    const testing = around.map((each) => ({ ...each, takes: each.takes.filter((part) => part !== 'always') }))
    return [...testing, ...packages]
  }
  return packages
}

async function findPackagesOf(project: ProjectFiles, scope: string, detector: CommandDetector): Promise<Package[]> {
  const dirs = foldersOf(project, scope, detector)
  const packages: Package[] = []
  const add = async (dir: string, takes: Package['takes'], workspace?: string) =>
    void packages.push({ dir, detector, runners: await findRunnerNames(project, dir), takes, workspace })
  for (const dir of dirs) {
    const standsAlone = detector.standsAlone(projectSubfolder(project, dir))
    const isAlone = standsAlone || !dirs.some((outer) => outer !== dir && isUnder(outer, dir))
    // A project's own test command is taken to run the packages inside it.
    if (!isAlone && packages.some((outer) => hasSuiteOf(detector, outer) && isUnder(outer.dir, dir))) continue
    const workspace = standsAlone ? undefined : await findWorkspace(project, dir, detector.manifests)
    const isOuter = workspace !== undefined && !isInScope(scope, workspace.dir)
    if (isOuter && workspace.isBuiltAsOne) {
      await add(workspace.dir, ['setup', 'build', 'always', 'suite'])
      continue
    }
    const runners = await findRunnerNames(project, dir)
    const isUsed = dir === scope || runners.length > 0 || dirs.some((inner) => inner !== dir && isUnder(dir, inner))
    const takes: Package['takes'] = runners.length > 0 ? ['suite'] : []
    if (isUsed && isAlone) takes.push('build', 'always', ...(isOuter ? [] : ['setup' as const]))
    if (isUsed && isOuter) {
      await add(workspace.dir, ['setup'])
      const siblings = foldersOf(project, workspace.dir, detector).filter((each) => each !== workspace.dir)
      for (const needed of await findNeededSiblings(project, dir, siblings)) {
        const hasTests = (await findRunnerNames(project, needed)).length > 0
        await add(needed, hasTests ? ['build', 'suite'] : ['build'], workspace.dir)
      }
    }
    packages.push({ dir, detector, runners, takes, workspace: workspace?.dir })
  }
  return packages
}

/** A JavaScript suite at the top of a repository does not run the Python packages below it, nor Playwright any unit test. */
function hasSuiteOf(detector: CommandDetector, { takes, runners }: Package): boolean {
  const isOwn = (name: string) => {
    const runner = allRunners.find((each) => each.name === name)
    return runner ? runner.detector === detector && !runner.endToEnd : detector.manifests.includes('package.json')
  }
  return takes.includes('suite') && runners.some(isOwn)
}

const isInScope = (scope: string, path: string) => scope === '' || isWithin(path, scope)

/** The nearest first. */
const foldersAbove = (dir: string) => ['', ...parentsOf(dir)].sort().reverse()

/** The outermost first. */
function foldersOf({ files }: ProjectFiles, scope: string, { manifests }: CommandDetector): string[] {
  const found = files.filter(
    (file) => isUnder(scope, file) && manifests.includes(posix.basename(file)) && !notAPackage(relativeTo(scope, file)),
  )
  return [...new Set(found.map((file) => joinPath(posix.dirname(file))))].sort()
}

export async function findRunnerNames(project: ProjectFiles, dir: string): Promise<string[]> {
  try {
    return [...new Set((await findSuites(project, [{ dir }], [])).map(({ name }) => name))]
  } catch (error) {
    if (error instanceof InputError) return []
    throw error
  }
}

export function holdsPackage(project: ProjectFiles, dir: string): boolean {
  return detectors.some((detector) => foldersOf(project, dir, detector).length > 0)
}

/** The package that someone in the folder `cwd` is working on, or `''` for the whole repository. */
export async function findEnclosingPackage(project: ProjectFiles, cwd: string): Promise<string> {
  for (const dir of cwd === '' ? [] : [cwd, ...foldersAbove(cwd).slice(0, -1)]) {
    if (neverAPackage.test(dir)) continue
    const isOfKind = ({ manifests }: CommandDetector) =>
      manifests.some((name) => project.files.includes(joinPath(dir, name)))
    for (const { manifests, standsAlone } of detectors.filter(isOfKind)) {
      // docs/ may have a requirements.txt or a lock file of its own, and is no package for that.
      const isOwnProject = !notAPackage(`${dir}/`) && standsAlone(projectSubfolder(project, dir))
      const isMember = dir !== 'docs' && (await findWorkspace(project, dir, manifests)) !== undefined
      if (isOwnProject || isMember || (await findRunnerNames(project, dir)).length > 0) return dir
    }
  }
  return ''
}

/** The folders that have tests of their own, where there are several, for a person who may want only one. */
export function listApplications(packages: Package[]): string[] {
  const tested = [...new Set(packages.filter(({ takes }) => takes.includes('suite')).map(({ dir }) => dir))]
  return tested.length > 1 ? tested.filter(Boolean).sort() : []
}
