import { posix } from 'node:path'
import { commandsUnder, inFolder } from './ci/commands.js'
import { findLinters } from './ci/hints.js'
import { listCiCommands, readCiJobs } from './ci/read-ci.js'
import type { DetectedService } from './databases/plan-services.js'
import { detectSurroundings } from './detect-surroundings.js'
import { isUnder, joinPath } from './files/paths.js'
import { projectSubfolder } from './files/read.js'
import { findPackages, findRunnerNames, listApplications, type Package } from './packages.js'
import type { FolderCommands, ProjectFiles } from './runner.js'
import { noteUnsupportedStacks } from './unsupported-stacks.js'

/** A plan's settings, as its front matter spells them. */
export interface DetectedSettings {
  setup: string[]
  build: string[]
  suite: { dir: string }[]
  always: string[]
  copy: string[]
  env: Record<string, string>
  services: Record<string, DetectedService>
}

export interface Detection {
  settings: DetectedSettings
  /** The suites that the settings lead to. */
  runners: string[]
  /** The folders that could each be taken alone, if there are several. */
  applications: string[]
  /** Sentences for the person who reads the plan. */
  notes: string[]
}

const localSettings = /(^|\/)(\.env(\.(local|test|development|dev))*|local_settings\.py)$/

/** Guesses the settings of a repository, or of its package in `scope`, from its files, and runs nothing. */
export async function detectSettings(
  project: ProjectFiles,
  ignored: string[],
  isInstalled: (program: string) => boolean,
  scope = '',
): Promise<Detection> {
  const jobs = await readCiJobs(project)
  const ci = await listCiCommands(project, jobs)
  const packages = await findPackages(project, scope)
  const found: FolderCommands[] = []
  for (const each of packages) {
    const { dir, detector, runners, workspace } = each
    const hints = { runners, ci: commandsUnder(dir, ci), isInstalled, project, dir, workspace }
    const commands = await detector.commands(viewPackage(project, each), hints)
    const linters = await findLinters(hints.ci, projectSubfolder(project, dir), detector.manifests, commands.always)
    found.push(takenFrom(each, { ...commands, always: [...commands.always, ...linters] }))
  }
  const suites = await listSuites(project, scope, packages)
  const dirs = [...suites.keys()]
  const isNeeded = (path: string) => isUnder(scope, path) || isUnder(joinPath(posix.dirname(path)), `${scope}/`)
  const wanted = ignored.filter((path) => localSettings.test(path) && isNeeded(path))
  const around = await detectSurroundings(suites, { project, jobs, copied: wanted, isInstalled })
  const installs = found.flatMap(({ setup }) => setup ?? [])
  return {
    settings: {
      setup: [...new Set([...around.beforeInstall, ...installs, ...around.afterInstall])],
      build: [...new Set(found.flatMap(({ build }) => build ?? []))],
      suite: dirs.some(Boolean) ? dirs.map((dir) => ({ dir: dir || '.' })) : [],
      always: [...new Set(found.flatMap(({ always }) => always))],
      copy: wanted.filter((path) => !around.notCopied.includes(path)),
      env: around.env,
      services: around.services,
    },
    runners: [...suites].flatMap(([dir, names]) => names.map((name) => (dir ? `${name} in ${dir}` : name))),
    applications: listApplications(packages.filter(({ dir }) => isUnder(scope, `${dir}/`))),
    notes: [...noteUnsupportedStacks(project.files, scope), ...around.notes],
  }
}

/** The runners of each folder that has a suite. */
async function listSuites(project: ProjectFiles, scope: string, packages: Package[]): Promise<Map<string, string[]>> {
  const tested = packages.filter(({ takes }) => takes.includes('suite'))
  // Some runners need no manifest.
  const own = tested.some(({ dir }) => isUnder(dir, scope)) && scope ? [] : await findRunnerNames(project, scope)
  const suites = new Map(own.length > 0 ? [[scope, own]] : [])
  for (const { dir, runners } of tested) suites.set(dir, runners)
  return suites
}

/** A member of a workspace goes by the lock file at its top, so it is shown that as its own. */
function viewPackage(project: ProjectFiles, { dir, workspace }: Package): ProjectFiles {
  const own = projectSubfolder(project, dir)
  if (workspace === undefined) return own
  const top = projectSubfolder(project, workspace)
  const shared = top.files.filter((file) => /^[^/]*(lock|shrinkwrap|workspace|yarnrc)[^/]*$/.test(file))
  const read = async (path: string) => (await own.read(path)) ?? (shared.includes(path) ? top.read(path) : undefined)
  return { files: [...new Set([...own.files, ...shared])], read }
}

function takenFrom({ dir, takes }: Package, { setup, build, always }: FolderCommands): FolderCommands {
  const moved = (command: string) => inFolder(dir, command)
  return {
    setup: setup && takes.includes('setup') ? moved(setup) : undefined,
    build: build && takes.includes('build') ? moved(build) : undefined,
    always: takes.includes('always') ? always.map(moved) : [],
  }
}
