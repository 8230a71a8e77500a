import { posix } from 'node:path'
import { flattenLaunches, type ProgramLaunch } from '../commands/launches.js'
import { joinPath } from '../files/paths.js'
import { runners } from '../registry.js'
import type { ProjectFiles, Runner } from '../runner.js'
import type { RunnerSetup } from './runner-suite.js'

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
  const setups: RunnerSetup[] = []
  const found = await Promise.all(launches.map((launch) => (launch.inner ? undefined : recognise(launch, project))))
  const testScripts = launches.filter((_, at) => found[at]).flatMap(({ via: [outer] }) => outer ?? [])
  let others: ProgramLaunch[] = []
  const linters: ProgramLaunch[] = []
  for (const [at, launch] of launches.entries()) {
    const start = found[at]
    if (start) {
      const { runner, args } = start
      const same = setups.find((setup) => setup.runner === runner && setup.dir === launch.dir)
      const setup = same ?? { runner, dir: launch.dir, starts: [], before: [], after: [] }
      if (!same) setups.push(setup)
      setup.starts.push({ env: launch.env, args, globs: launch.globs })
      setup.before.push(...others)
      others = []
    } else if (launch.inner && (await findAllSetups(launch.inner, project)).length > 0) return []
    // Linting that comes with a test script is not a test. Linting that the plan itself spells out is wanted.
    else if (
      withLint ||
      !(isLint(launch) && testScripts.some(({ name }) => launch.via[0]?.name.replace(/^(pre|post)/, '') === name))
    ) {
      others.push(launch)
    } else linters.push(launch)
  }
  setups.at(-1)?.after.push(...others)
  return setups.map((setup, at) => (at === 0 ? { ...setup, linters } : setup))
}

/** Every runner that a command starts anywhere, without the rest of the command. */
export async function findAllSetups(launches: ProgramLaunch[], project: ProjectFiles): Promise<RunnerSetup[]> {
  const setups: RunnerSetup[] = []
  for (const launch of flattenLaunches(launches).filter(({ inner }) => !inner)) {
    const { dir, env, globs } = launch
    const start = await recognise(launch, project)
    const args = start?.args.filter((word) => !/^\$(\{\})?$/.test(word)) ?? []
    if (start) setups.push({ runner: start.runner, dir, starts: [{ env, args, globs }], before: [], after: [] })
  }
  return setups
}

async function recognise(
  { words, dir }: ProgramLaunch,
  project: ProjectFiles,
): Promise<{ runner: Runner; args: string[] } | undefined> {
  const [program = '', ...rest] = words
  // `node test.js` is node:test if that file is.
  const script = /^(node|tsx)$/.test(program) && !rest.includes('--test') ? rest.at(-1) : undefined
  const isNodeTest =
    script && /(from|require\()\s*['"]node:test['"]/.test((await project.read(joinPath(dir, script))) ?? '')
  for (const runner of runners) {
    const args = runner.recognise(isNodeTest ? [program, '--test', ...rest] : words)
    if (args) return { runner, args }
  }
  return undefined
}

function isLint({ via, words: [program = '', ...args], inner }: ProgramLaunch): boolean {
  if (via.some(({ name }) => lintScript.test(name) && !/build|compile|gen/.test(name))) return true
  return inner ? inner.every(isLint) : lintCommand.test([posix.basename(program), ...args].join(' '))
}
