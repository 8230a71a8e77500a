import { mkdtempSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { isRealFolder, parentsOf } from '../../support/index.js'
import type { ExecContext, RunnerInvocation, SuiteRun } from '../runner.js'
import { emptyRun } from './reports.js'

const stdoutLimit = 200_000_000

/** Gives `run` a context for a folder of the repository, with an empty scratch folder of its own. */
export async function runInFolder(
  outer: ExecContext,
  dir: string,
  run: (context: ExecContext) => Promise<SuiteRun>,
): Promise<SuiteRun> {
  const isThere = dir === '' || [...parentsOf(dir), dir].every((folder) => isRealFolder(join(outer.root, folder)))
  if (!isThere) return emptyRun(`The folder ${dir}, which holds a test suite, is gone.`)
  const root = join(outer.root, dir)
  return run({
    ...outer,
    root,
    repoRoot: outer.repoRoot ?? outer.root,
    scratch: mkdtempSync(join(outer.scratch, 'run-')),
    exec: (argv, options) => outer.exec(argv, { ...options, cwd: options?.cwd ?? root }),
  })
}

/** The context's folder and those above it, up to the top of the repository. */
export function foldersUpToRepoRoot({ root, repoRoot = root }: Pick<ExecContext, 'root' | 'repoRoot'>): string[] {
  return root.length > repoRoot.length ? [root, ...foldersUpToRepoRoot({ root: join(root, '..'), repoRoot })] : [root]
}

/** `PATH` as a package.json script would have it. */
export function packageScriptPath(context: ExecContext, path = context.env.PATH): string {
  const folders = foldersUpToRepoRoot(context).map((folder) => join(folder, 'node_modules/.bin'))
  return [...folders, path].filter(Boolean).join(delimiter)
}

class TimedOut extends Error {}

/** For a runner that starts several programs: the first to run out of time ends the whole run. */
export async function runSteps(
  context: ExecContext,
  env: RunnerInvocation['env'],
  steps: (context: ExecContext) => Promise<SuiteRun>,
): Promise<SuiteRun> {
  const exec: ExecContext['exec'] = async (argv, options = {}) => {
    // `Exit` keeps only the end of long output, and here all of it matters.
    let stdout = ''
    const onOutput = (text: string, stream: string) => {
      if (stream === 'stdout' && stdout.length < stdoutLimit) stdout += text
    }
    const exit = await context.exec(argv, { ...options, env: { ...env, ...options.env }, onOutput })
    if (exit.ended) throw new TimedOut()
    return { ...exit, stdout: stdout || exit.stdout }
  }
  try {
    return await steps({ ...context, env: { ...context.env, ...env }, exec })
  } catch (error) {
    if (error instanceof TimedOut) return { kind: 'timed-out' }
    throw error
  }
}

/** Asks outside the tree, where no file of the project can choose a toolchain. */
export async function isInstalled(context: ExecContext, versionCommand: string[]): Promise<boolean> {
  return (await context.exec(versionCommand, { cwd: '/' })).code === 0
}

export function hasNetwork(context: ExecContext): boolean {
  return context.env.TIEOFF_NETWORK === '1'
}
