import { join, posix } from 'node:path'
import { quote } from 'shell-quote'
import { SetupFailed } from '../../environment/index.js'
import { type ExecContext, joinPath, type ProjectFiles, parsePackageJson } from '../../runners/index.js'
import { outputOf } from '../../sandbox/index.js'
import { type Files, overlayFiles, readStamp } from '../../store/index.js'
import { parentsOf } from '../../support/index.js'
import { PreparedTree, type TestEnvironment, viewTree } from '../../test-environment/index.js'

const buildLimitMs = 10 * 60_000
// A script of another name may be one that never ends.
const guessLimitMs = 60_000
const outputFolders = ['dist', 'build', 'out', 'target', 'generated', '.next', '.output']

/** What came of building one tree. */
interface BuildResult {
  /** The paths that were written. */
  made: string[]
  /** What each build printed, if it failed. */
  failures: (string | undefined)[]
}

/**
 * Those of `paths` that appear when a tree is installed and built, by the plan's commands and by the project's own.
 * `leftOut` has the files that the tree lacks.
 */
export async function findBuildOutput(
  environment: TestEnvironment,
  files: Files,
  paths: string[],
  leftOut: Files,
): Promise<string[]> {
  const { setup, build, checkTimeoutMs = buildLimitMs } = environment.settings
  const { builds, guesses } = await findBuildCommands(viewTree(environment.runtime.store, files), paths)
  const tryBuilds = (commands: BuildCommand[], putBack: Files, timeoutMs: number) =>
    new PreparedTree(environment, files, overlayFiles(putBack, files), timeoutMs).use((execContext) =>
      runBuilds(execContext, commands, paths, putBack),
    )
  try {
    const isBuilt = setup || build || builds.length > 0
    const delivered = isBuilt ? await tryBuilds(builds, new Map(), checkTimeoutMs) : { made: [], failures: [] }
    if (delivered.made.length < paths.length && guesses.length > 0) {
      const { made } = await tryBuilds(guesses, new Map(), Math.min(checkTimeoutMs, guessLimitMs))
      delivered.made = paths.filter((path) => made.includes(path) || delivered.made.includes(path))
    }
    if (delivered.made.length === paths.length || delivered.failures.every((failure) => failure === undefined))
      return delivered.made
    return outputOfFailedBuilds(builds, paths, delivered, await tryBuilds(builds, leftOut, checkTimeoutMs))
  } catch (error) {
    // The step fails for that already.
    if (error instanceof SetupFailed) return paths
    throw error
  }
}

/** Tells a build's input from its output, by how it went on the delivered tree and with the left-out files put back. */
export function outputOfFailedBuilds(
  builds: BuildCommand[],
  paths: string[],
  delivered: BuildResult,
  whole: BuildResult,
): string[] {
  const [inputs, trusted]: [string[], string[]] = [[], []]
  // Times and process ids differ from run to run.
  const gist = (output: string) => output.replace(/\d+/g, '')
  for (const [index, { folder }] of builds.entries()) {
    const [without, withThem] = [delivered.failures[index], whole.failures[index]]
    if (without === undefined) continue
    const named = paths.filter((path) => without.includes(posix.basename(path)) && !whole.made.includes(path))
    if (withThem === undefined)
      inputs.push(...(named.length > 0 ? named : paths.filter((path) => !whole.made.includes(path))))
    else {
      if (gist(without) !== gist(withThem)) inputs.push(...named)
      // The build may need a tool or the network, which checks lack. Then its usual folders are taken on trust.
      trusted.push(...outputFolders.map((name) => `${joinPath(folder, name)}/`))
    }
  }
  // A file that is rewritten only while another input is there is output, and that input is reported.
  const isOutput = (path: string) =>
    (inputs.length > 0 && whole.made.includes(path)) || trusted.some((top) => path.startsWith(top))
  return paths.filter((path) => delivered.made.includes(path) || (!inputs.includes(path) && isOutput(path)))
}

async function runBuilds({ root, exec }: ExecContext, builds: BuildCommand[], paths: string[], putBack: Files) {
  const stampOf = (path: string) => readStamp(join(root, path))
  const before = new Map(paths.filter((path) => putBack.has(path)).map((path) => [path, stampOf(path)]))
  const failures: BuildResult['failures'] = []
  for (const { folder, command } of builds) {
    const exit = await exec(['/bin/sh', '-c', command], { cwd: join(root, folder) })
    failures.push(exit.code === 0 ? undefined : outputOf(exit).replaceAll(root, ''))
  }
  return { made: paths.filter((path) => ![undefined, before.get(path)].includes(stampOf(path))), failures }
}

/** A command that may make files. */
interface BuildCommand {
  folder: string
  command: string
}

const buildScript =
  /^(build|compile|bundle|gen|generate|codegen|prepare|prepack|postinstall|pretest|prestart)(:(?!.*watch)|$)/
const bundler = /^(?!.*watch)(npx )?(tsc|tsup|esbuild|rollup|webpack|babel|swc|protoc)\b/
const interpreters = { sh: 'sh', js: 'node', mjs: 'node', cjs: 'node', py: 'python3' }
/** Scripts that serve, test, remove or send things are never run on a guess. */
const makesNothing =
  /(^|:|^pre|^post)(start|dev|serve|preview|watch|test|lint|clean|deploy|publish|release|upload|push|migrate)/
const staysUp = /\b(watch|serve|nodemon|deploy|publish)\b|\s-w\b/

const wordsOf = (text = '') => (text.match(/[\w@./-]+/g) ?? []).map((word) => word.replace(/^\.\/|\/$/g, ''))

/**
 * The project's own ways to build, in the folders around these paths. A guess is a package script of another name
 * that mentions one of the paths, or a folder above it.
 */
export async function findBuildCommands(
  project: ProjectFiles,
  paths: string[],
): Promise<Record<'builds' | 'guesses', BuildCommand[]>> {
  const [builds, guesses]: [BuildCommand[], BuildCommand[]] = [[], []]
  for (const folder of new Set(paths.flatMap((path) => ['', ...parentsOf(path)]))) {
    const read = (name: string) => project.read(joinPath(folder, name))
    const has = (name: string) => project.files.includes(joinPath(folder, name))
    const scripts = Object.entries(parsePackageJson(await read('package.json'))?.scripts ?? {})
    const building = scripts.filter(([name, command]) => buildScript.test(name) || bundler.test(String(command)))
    const makefile = (await read('Makefile')) ?? ''
    const targets = [...makefile.matchAll(/^([\w./-]+)\s*:(?!=)/gm)].map(([, target = '']) => target)
    const isWanted = (target: string) =>
      target === 'all' || buildScript.test(target) || paths.includes(joinPath(folder, target))
    const hasGo = paths.some((path) => posix.extname(path) === '.go') && has('go.mod')
    const commands = [
      ...building.map(([name]) => quote(['npm', 'run', name])),
      ...(building.length === 0 && has('tsconfig.json') ? ['npx --no-install tsc'] : []),
      ...Object.entries(interpreters).flatMap(([extension, program]) =>
        [`build.${extension}`, `scripts/build.${extension}`].filter(has).map((script) => `${program} ${script}`),
      ),
      ...targets.filter(isWanted).map((target) => quote(['make', target])),
      ...(hasGo ? ['go generate ./...'] : []),
    ]
    builds.push(...commands.map((command) => ({ folder, command })))
    const places = paths.flatMap((path) => [...parentsOf(path), path]).map((path) => posix.relative(folder, path))
    for (const [name, command] of scripts) {
      if (building.some(([other]) => other === name) || makesNothing.test(name) || staysUp.test(String(command)))
        continue
      const texts = [String(command), ...(await Promise.all(wordsOf(String(command)).filter(has).map(read)))]
      if (texts.flatMap(wordsOf).some((word) => places.includes(word)))
        guesses.push({ folder, command: quote(['npm', 'run', name]) })
    }
  }
  return { builds, guesses }
}
