import { posix } from 'node:path'
import { flattenLaunches, type ProgramLaunch } from '../commands/launches.js'
import { joinPath } from '../files/paths.js'
import { runners } from '../registry.js'
import type { ProjectFiles } from '../runner.js'
import { defaultRunnerSetup, type RunnerSetup } from './runner-suite.js'

/** How the parser spells `$(...)`, whose words cannot be known. */
const substitution = `\${}`
const lintScript =
  /(^|[:_-])(pre|post)?(\w*lint\w*|format|fmt|prettier|style|type-?checks?|check[:-]?types?|spell\w*)($|[:_-])/
const lintCommand =
  /^(\w*lint\S*|prettier|biome|xo|(semi|ts-)?standard|tsd|attw|knip|cspell|dprint|size-limit|codecov|coveralls|c8|nyc|ruff|flake8|black|mypy|(vue-)?tsc .*--noEmit|go vet|cargo (clippy|fmt))( |$)/

/** The runners that a command starts, with everything else that it needs done. Empty if part of that would be lost. */
export async function findExactSetups(
  launches: ProgramLaunch[],
  project: ProjectFiles,
  { withLint = false } = {},
): Promise<RunnerSetup[]> {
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

/** Every runner that a command starts anywhere, without the rest of the command. */
export async function findAllSetups(launches: ProgramLaunch[], project: ProjectFiles): Promise<RunnerSetup[]> {
  const found = await Promise.all(flattenLaunches(launches).map((launch) => recogniseRunner(launch, project)))
  return found.filter((setup) => setup !== undefined)
}

async function recogniseRunner(
  { words, dir, env, globs, inner }: ProgramLaunch,
  project: ProjectFiles,
): Promise<RunnerSetup | undefined> {
  if (inner) return undefined
  const [program = '', ...rest] = words
  // `node test.js` is node:test if that file is.
  const script = /^(node|tsx)$/.test(program) && !rest.includes('--test') ? rest.at(-1) : undefined
  const isNodeTest =
    script && /(from|require\()\s*['"]node:test['"]/.test((await project.read(joinPath(dir, script))) ?? '')
  for (const runner of runners) {
    const args = runner.recognise(isNodeTest ? [program, '--test', ...rest] : words)
    if (args) return defaultRunnerSetup(runner, dir, { env, args: args.filter((word) => word !== substitution), globs })
  }
  return undefined
}

function isLint({ via, words: [program = '', ...args], inner }: ProgramLaunch): boolean {
  if (via.some(({ name }) => lintScript.test(name) && !/build|compile|gen/.test(name))) return true
  return inner ? inner.every(isLint) : lintCommand.test([posix.basename(program), ...args].join(' '))
}
