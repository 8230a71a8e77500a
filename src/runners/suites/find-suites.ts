import { posix } from 'node:path'
import { InputError } from '../../support/index.js'
import { resolveLaunches, scriptNames } from '../commands/launches.js'
import { readPackageScripts } from '../files/package-json.js'
import { isOutside, isUnder, joinPath, relativeTo } from '../files/paths.js'
import { projectSubfolder } from '../files/read.js'
import { importsUndrivenRunner } from '../javascript/language.js'
import { runners } from '../registry.js'
import type { ProjectFiles, Runner, Suite, SuiteSetting } from '../runner.js'
import { frozenPackageJson } from '../surface/frozen-package-json.js'
import { createCommandSuite } from './command-suite.js'
import { detectEndToEndSetups, findEndToEndRunner } from './end-to-end.js'
import { createRunnerSuite, defaultRunnerSetup, type RunnerSetup } from './runner-suite.js'
import { findAllSetups, findExactSetups } from './runners-in-command.js'

/** The suite that runs each check file, if any can. */
type Owners = Map<string, Suite | undefined>

interface FoundSuites {
  suites: Suite[]
  /** The ways to start a known runner there, whether or not they became suites. */
  setups: RunnerSetup[]
}

/**
 * The project's suites, and more for check files that those cannot run.
 * The first suite that can run a file is the right one for it.
 */
export async function findSuites(
  project: ProjectFiles,
  setting: SuiteSetting[] | 'none' | undefined,
  checkFiles: string[],
): Promise<Suite[]> {
  const tree = projectSubfolder(project, '')
  const entries = setting === 'none' ? [] : (setting ?? [{ dir: '' }])
  entries.forEach(checkPaths)
  const found = await Promise.all(
    entries.map((entry) => findSuitesOfEntry({ ...entry, dir: joinPath(entry.dir) }, tree)),
  )
  const empty = setting && entries[found.findIndex(({ suites }) => suites.length === 0)]
  if (empty) {
    const where = joinPath(empty.dir) || 'the repository'
    throw new InputError(`No test runner was found in ${where}. Give its \`suite\` entry a \`command\`.`)
  }
  const suites = found.flatMap((one) => one.suites).sort(deepestFirst)
  const known = found.flatMap(({ setups }) => setups).sort(deepestFirst)
  const owners: Owners = new Map()
  for (const file of checkFiles) {
    const enclosing = suites.find((suite) => suite.required && !suite.runner?.endToEnd && suite.canRun(file))
    const isCommand = enclosing !== undefined && !enclosing.runner
    const endToEnd = await findEndToEndRunner(file, tree)
    const setup = isCommand
      ? known.find(canRunFile(file, endToEnd))
      : await findSetupForCheck(file, tree, known, { detects: setting === undefined || !enclosing, endToEnd })
    let owner = setup ? suites.find(({ name, dir }) => name === setup.runner.name && dir === setup.dir) : undefined
    if (setup && !owner) {
      // A package with checks in it has a suite worth guarding, unless the plan says what the suite is.
      const isPackage = setting === undefined && setup.dir !== '' && setup.dir !== enclosing?.dir
      owner = await createRunnerSuite(setup, tree, isPackage)
      suites.push(owner)
    }
    owners.set(file, owner ?? (isCommand ? enclosing : undefined))
  }
  return suites.sort(deepestFirst).map((suite) => withOwnFilesOnly(suite, owners, suites))
}

function checkPaths({ dir, report = '' }: SuiteSetting): void {
  const path = [dir, report.startsWith('/') ? report : joinPath(dir, report)].find(isOutside)
  if (path) throw new InputError(`The \`suite\` setting names ${path}. Use a relative path inside the repository.`)
}

function canRunFile(file: string, only?: Runner): (setup: RunnerSetup) => boolean {
  return ({ runner, dir }) =>
    isUnder(dir, file) && runner.canRun(relativeTo(dir, file)) && (only ? runner === only : !runner.endToEnd)
}

function deepestFirst(a: { dir: string }, b: { dir: string }): number {
  const depth = (dir: string) => dir.split('/').filter(Boolean).length
  return depth(b.dir) - depth(a.dir)
}

async function findSuitesOfEntry(setting: SuiteSetting, project: ProjectFiles): Promise<FoundSuites> {
  const { dir, report } = setting
  const command = setting.command ?? (await findTestCommand(dir, project))
  const launches = command === undefined ? [] : await resolveLaunches(command, project, dir)
  const driven = report === undefined ? await findExactSetups(launches, project) : []
  const started = driven.length > 0 ? driven : await findAllSetups(launches, project)
  const suites = await Promise.all(driven.map((setup) => createRunnerSuite(setup, project, true)))
  const scripts = scriptNames(launches)
  if (scripts.length > 0) suites[0]?.surface.mixed.push(frozenPackageJson(scripts))
  if (command !== undefined && driven.length === 0)
    suites.push(await createCommandSuite({ dir, command, report }, launches, project))
  if (command !== undefined) for (const suite of suites) suite.startedBy = { command, dir }
  if (setting.command !== undefined || report !== undefined) return { suites, setups: started }

  const taken = new Set(
    started.flatMap(({ runner, dir: own }) => (own === dir && !runner.endToEnd ? runner.language : [])),
  )
  const detected = (await detectSetups(dir, project)).filter(({ runner }) => !taken.has(runner.language))
  const namesUnitTests = command !== undefined && (driven.length === 0 || driven.some(({ runner }) => !runner.endToEnd))
  for (const setup of detected) {
    if (!namesUnitTests || !setup.runner.usesTestScript) suites.push(await createRunnerSuite(setup, project, true))
  }
  const beside = await detectEndToEndSetups([dir, ...started.map((setup) => setup.dir)], started, project)
  for (const setup of beside) suites.push(await createRunnerSuite(setup, project, true))
  for (const suite of suites) if (suite.runner?.endToEnd) suite.mayBeLeftOut = true
  return { suites, setups: [...started, ...detected, ...beside] }
}

async function findTestCommand(dir: string, project: ProjectFiles): Promise<string | undefined> {
  const script = (await readPackageScripts(project, dir)).get('test')
  const isPlaceholder = /^\s*(echo\b("[^"]*"|'[^']*'|[^&;|])*)?(\s*(&&|;)?\s*(exit \d+|true))?\s*$/.test(script ?? '')
  return isPlaceholder ? undefined : 'npm test'
}

async function detectSetups(dir: string, project: ProjectFiles): Promise<RunnerSetup[]> {
  const folder = projectSubfolder(project, dir)
  const setups: RunnerSetup[] = []
  for (const runner of runners) {
    const taken = setups.some((setup) => setup.runner.language === runner.language)
    if (!taken && !runner.endToEnd && (await runner.detect(folder))) setups.push(defaultRunnerSetup(runner, dir))
  }
  return setups
}

/** How to run a check file: as its own package does, else as the project does, else as its language usually does. */
async function findSetupForCheck(
  file: string,
  project: ProjectFiles,
  known: RunnerSetup[],
  { detects, endToEnd }: { detects: boolean; endToEnd?: Runner },
) {
  const text = (await project.read(file)) ?? ''
  const able = runners.filter((runner) => runner.canRun(file))
  const imported = endToEnd ?? able.find((runner) => runner.isImportedBy?.(text))
  if (!imported && importsUndrivenRunner(text)) return undefined
  const fits = canRunFile(file, imported)
  const enclosing = known.find(fits)
  const usual = imported ?? able.find((runner) => runner.isUsualFor?.(text)) ?? able[0]
  if (!usual || (!detects && enclosing)) return enclosing
  const home = nearestFolder(file, usual.manifests, project)
  if (enclosing && enclosing.dir.length >= home.length) return enclosing
  const own = (await findSuitesOfEntry({ dir: home }, project)).setups.find(fits)
  if (!enclosing) return own ?? defaultRunnerSetup(usual, home)
  const isOwnScript =
    usual.usesTestScript && (own?.runner !== enclosing.runner || (await findTestCommand(home, project)))
  return own && (usual.hasSeparatePackages || isOwnScript) ? own : enclosing
}

function nearestFolder(path: string, names: string[], project: ProjectFiles): string {
  const dir = joinPath(posix.dirname(path))
  const found = dir === '' || names.some((name) => project.files.includes(joinPath(dir, name)))
  return found ? dir : nearestFolder(dir, names, project)
}

/** Keeps a suite away from check files that belong to another. */
function withOwnFilesOnly(suite: Suite, owners: Owners, suites: Suite[]): Suite {
  // What one runner makes of a file written for another says nothing.
  const counts = ({ file = '' }) => !suite.runner || (owners.get(file) ?? suite).name === suite.name
  const yields = (file: string) => !suite.required && suites.some((other) => other.required && other.canRun(file))
  const isEndToEnd = (file: string) =>
    !suite.runner?.endToEnd && suites.some((other) => other.runner?.endToEnd && other.required && other.canRun(file))
  return {
    ...suite,
    canRun: (file) =>
      owners.has(file) ? owners.get(file) === suite : suite.canRun(file) && !yields(file) && !isEndToEnd(file),
    async run(context, selection) {
      const run = await suite.run(context, selection)
      if (run.kind !== 'ran') return run
      const { tests, problems } = run.report
      return { kind: 'ran', report: { tests: tests.filter(counts), problems: problems.filter(counts) } }
    },
  }
}
