import { join, posix } from 'node:path'
import { SetupFailed } from '../../environment/index.js'
import { type ExecContext, joinPath } from '../../runners/index.js'
import { outputOf } from '../../sandbox/index.js'
import { type Files, overlayFiles, readStamp } from '../../store/index.js'
import { PreparedTree, type TestEnvironment, viewTree } from '../../test-environment/index.js'
import { type BuildCommand, findBuildCommands } from './build-commands.js'

const limitMs = 10 * 60_000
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
  const { setup, build, checkTimeoutMs = limitMs } = environment.settings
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
