import { posix } from 'node:path'
import { unknownWords } from '../../support/index.js'
import { flattenLaunches, type ProgramLaunch, resolveLaunches } from '../commands/launches.js'
import { joinPath } from '../files/paths.js'
import { projectSubfolder } from '../files/read.js'
import { runners } from '../registry.js'
import type { ProjectFiles, Suite, Surface } from '../runner.js'
import { createRunnerSuite, defaultRunnerSetup, type RunnerSetup } from './runner-suite.js'

interface StartedRunners {
  /** The same test runs, with a report. Empty if the command does more around them than can be repeated. */
  suites: Suite[]
  surfaces: Surface[]
}

/** The known test runners that a shell command starts. */
export async function findRunnersInCommand(command: string, project: ProjectFiles): Promise<StartedRunners> {
  const tree = projectSubfolder(project, '')
  const launches = await resolveLaunches(command, tree, '')
  const [exact, everywhere] = await Promise.all([findExactSetups(launches, tree), findAllSetups(launches, tree)])
  // The command itself has just done the rest, such as a build.
  const suites = await Promise.all(
    exact.map((setup) => createRunnerSuite({ ...setup, before: [], after: [] }, tree, false)),
  )
  const all = await Promise.all(everywhere.map((setup) => createRunnerSuite(setup, tree, false)))
  return { suites, surfaces: all.map(({ surface }) => surface) }
}

/** The whole of a test command as suites, in whose reports any other part that fails is a problem. */
export async function splitIntoSuites(command: string, project: ProjectFiles): Promise<Suite[]> {
  const tree = projectSubfolder(project, '')
  const setups = await findExactSetups(await resolveLaunches(command, tree, ''), tree, { withLint: true })
  return Promise.all(setups.map((setup) => createRunnerSuite(setup, tree, false)))
}

const lintScript =
  /(^|[:_-])(pre|post)?(\w*lint\w*|format|fmt|prettier|style|type-?checks?|check[:-]?types?|spell\w*)($|[:_-])/
const lintCommand =
  /^(\w*lint\S*|prettier|biome|xo|(semi|ts-)?standard|tsd|attw|knip|cspell|dprint|size-limit|codecov|coveralls|c8|nyc|ruff|flake8|black|mypy|(vue-)?tsc .*--noEmit|go vet|cargo (clippy|fmt))( |$)/

/** The runners that a command starts, with everything else that it needs done. Empty if part of that would be lost. */
export async function findExactSetups(
  whole: ProgramLaunch[],
  project: ProjectFiles,
  { withLint = false } = {},
): Promise<RunnerSetup[]> {
  const launches = await withMembersApart(whole, project)
  const found = await Promise.all(launches.map((launch) => recogniseRunner(launch, project)))
  const testScripts = launches.filter((_, at) => found[at]).flatMap(({ via: [outer] }) => outer?.name ?? [])
  // Linting that comes with a test script is not a test. Linting that the plan itself spells out is wanted.
  const isLeftOut = (launch: ProgramLaunch) =>
    !withLint && isLint(launch) && testScripts.some((name) => launch.via[0]?.name.replace(/^(pre|post)/, '') === name)
  const setups: RunnerSetup[] = []
  const linters: ProgramLaunch[] = []
  const others: ProgramLaunch[] = []
  for (const [at, launch] of launches.entries()) {
    const own = found[at]
    if (own) {
      const earlier = setups.find(({ runner, dir }) => runner === own.runner && dir === own.dir)
      if (earlier) earlier.invocations.push(...own.invocations)
      else setups.push(own)
      const setup = earlier ?? own
      setup.before.push(...others.splice(0))
    } else if (launch.inner && (await findAllSetups(launch.inner, project)).length > 0) return []
    else if (isLeftOut(launch)) linters.push(launch)
    else others.push(launch)
  }
  setups.at(-1)?.after.push(...others)
  return setups.map((setup, at) => (at === 0 ? { ...setup, linters } : setup))
}

/** Takes a workspace's command apart, if each package that has tests runs them with a known runner. */
async function withMembersApart(launches: ProgramLaunch[], project: ProjectFiles): Promise<ProgramLaunch[]> {
  const startsRunner = async (some: ProgramLaunch[]) => (await findAllSetups(some, project)).length > 0
  const saysNoTests = ({ words: [program = ''], inner }: ProgramLaunch): boolean =>
    inner?.every(saysNoTests) ?? /^(echo|exit|true|:)$/.test(program)
  const apart: ProgramLaunch[] = []
  const preparations: ProgramLaunch[] = []
  for (const launch of launches) {
    const members =
      launch.members?.filter((own) => !own.every((each) => saysNoTests(each) || each.dir === launch.dir)) ?? []
    const isTested = await Promise.all(members.map(startsRunner))
    const isKnown = (own: ProgramLaunch[], at: number) => isTested[at] || own.every(isLint)
    if (isTested.includes(true) && members.every(isKnown)) {
      // Each suite starts from a fresh tree, so each needs what the command has prepared.
      const first = isTested.indexOf(true)
      apart.push(...members.flatMap((own, at) => (isTested[at] && at > first ? [...preparations, ...own] : own)))
      continue
    }
    apart.push(launch)
    if (!isLint(launch) && !(await startsRunner([launch]))) preparations.push(launch)
  }
  return apart
}

/** Every runner that a command starts anywhere, without the rest of the command. */
export async function findAllSetups(launches: ProgramLaunch[], project: ProjectFiles): Promise<RunnerSetup[]> {
  const found = await Promise.all(flattenLaunches(launches).map((launch) => recogniseRunner(launch, project)))
  return found.filter((setup) => setup !== undefined)
}

async function recogniseRunner(launch: ProgramLaunch, project: ProjectFiles): Promise<RunnerSetup | undefined> {
  const { words, dir, env, globs, inner } = launch
  if (inner) return undefined
  const [program = '', ...rest] = words
  // `node test.js` is node:test if that file is.
  const script = /^(node|tsx)$/.test(program) && !rest.includes('--test') ? rest.at(-1) : undefined
  const isNodeTest =
    script && /(from|require\()\s*['"]node:test['"]/.test((await project.read(joinPath(dir, script))) ?? '')
  // `rake test` and `artisan test` start whichever runner the project has, which may be one that tieoff does not know.
  const isShared = words.some((word) => /^(rake|rails|artisan)$/.test(posix.basename(word)))
  for (const runner of runners) {
    const args = runner.recognise(isNodeTest ? [program, '--test', ...rest] : words)
    if (args && isShared && !(await runner.detect(projectSubfolder(project, dir)))) continue
    if (args) return defaultRunnerSetup(runner, dir, { env, args: args.filter((word) => word !== unknownWords), globs })
  }
  return undefined
}

function isLint({ via, words: [program = '', ...args], inner }: ProgramLaunch): boolean {
  if (via.some(({ name }) => lintScript.test(name) && !/build|compile|gen/.test(name))) return true
  return inner ? inner.every(isLint) : lintCommand.test([posix.basename(program), ...args].join(' '))
}
