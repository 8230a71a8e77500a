import type { Files } from '../store/index.js'
import { PreparedTree, type PreparedTreeOptions } from './prepared-tree.js'
import type { TestEnvironment } from './test-environment.js'

/** The time limit of a command where no earlier run tells how long it may take. */
export const firstLimitMs = 30 * 60_000

export interface PrepareOptions extends Pick<PreparedTreeOptions, 'startResults' | 'afterBuild'> {
  /** Those of the files that are sealed checks. */
  sealed?: Files
  /** The tree for `setup`, which must never see a sealed file. */
  forSetup?: Files
  limitMs?: number
  /** Which files nothing may write to, besides the sealed ones and the runners' settings. */
  isGuarded?(path: string): boolean
}

/** A tree to run tests and checks on. It is installed, built and served when it is first used. */
export async function prepareTree(
  environment: TestEnvironment,
  files: Files,
  { sealed = new Map(), forSetup = files, limitMs, isGuarded, ...options }: PrepareOptions = {},
): Promise<PreparedTree> {
  const { surface, settings, commands, startFiles } = environment
  // Making a script executable cannot be told from rewriting it and putting it back. The `chmod` may be inside quotes.
  const madeExecutable = commands.flatMap((command) => /\bchmod [^;&|]*/.exec(command)?.[0].split(/\s+(?:\.\/)?/) ?? [])
  const guarded = [...files.keys()]
    .filter((path) => sealed.has(path) || surface.isSetting(path) || isGuarded?.(path))
    .filter((path) => !madeExecutable.includes(path))
  const isChanged = (path: string) => files.has(path) && files.get(path) !== startFiles.get(path)
  return new PreparedTree(environment, forSetup, files, limitMs ?? settings.checkTimeoutMs ?? firstLimitMs, {
    ...options,
    guarded,
    sealed: [...sealed.keys()],
    isAgentFile: (path) => isChanged(path) && !sealed.has(path) && !surface.has(path),
  })
}
