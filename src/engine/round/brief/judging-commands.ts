import { posix } from 'node:path'
import type { Settings } from '../../../plan/index.js'
import type { Suite } from '../../../runners/index.js'
import { codeSpan } from '../../../support/index.js'

/**
 * The commands that judge every step, each as an item of a list. A step's own commands are sealed, and so is any
 * command that names a sealed path.
 */
export function listJudgingCommands(
  { build, always }: Pick<Settings, 'build' | 'always'>,
  suites: Pick<Suite, 'required' | 'startedBy' | 'runner' | 'name' | 'dir'>[],
  isSealed: (path: string) => boolean,
): string[] {
  const ofSuites = suites
    .filter(({ required }) => required)
    .map(({ startedBy, runner, name, dir }) => startedBy ?? { command: runner?.defaultCommand ?? name, dir })
  const atTop = (command: string) => ({ command, dir: '' })
  const items = [...(build ? [atTop(build)] : []), ...ofSuites, ...always.map(atTop)]
    .filter(({ command, dir }) => !namedPaths(command, dir).some(isSealed))
    .map(({ command, dir }) => `${codeSpan(command.trim())}${dir ? ` in ${codeSpan(dir)}` : ''}`)
  return [...new Set(items)]
}

/** Every word that could be a path, from the command's folder or one that it changes to. */
function namedPaths(command: string, dir: string): string[] {
  const words = [...command.split(/[\s"'=:;&|<>()]+/), ...command.split(/["']/)].filter(Boolean)
  const entered = words.filter((_, index) => words[index - 1] === 'cd').map((word) => posix.join(dir, word))
  const paths = [dir, ...entered].flatMap((from) => words.map((word) => posix.join(from, word)))
  // What stands before the repository's own part of a path, such as `$PWD/`, is not known here.
  const ends = words.flatMap((word) => word.split('/').map((_, index, parts) => parts.slice(index).join('/')))
  return [...paths, ...ends].filter(Boolean)
}
