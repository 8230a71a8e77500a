import { posix } from 'node:path'
import picomatch from 'picomatch'
import { valuesOf } from '../common/arguments.js'
import { literalGlob } from '../common/files.js'
import type { Project } from '../runner.js'
import { isOutside, joinPath } from '../tree.js'
import type { Launch } from './follow.js'
import { startsOthers } from './programs.js'
import { type TaskFiles, taskRunners } from './task-runners.js'

/** Files that define the tasks of a launch. Their glob starts at the top of the repository. */
export interface TaskSource extends TaskFiles {
  tool: string
  /** The folder in which the tasks run. */
  dir: string
}

/** Where a task runner such as Rake would look for its tasks, whether or not the files exist. */
export function taskSourcesOf({ dir: from, words }: Launch, project: Project): TaskSource[] {
  // The tool may stand behind `bundle exec`, `python -m` or `uvx`, with options that are not known.
  const candidates = startsOthers(posix.basename(words[0] ?? '')) ? words : words.slice(0, 1)
  const runnerOf = (word: string) =>
    taskRunners.find(({ programs }) => programs.test(posix.basename(word).replace(/(@|==).*/, '')))
  const at = candidates.findIndex(runnerOf)
  const runner = runnerOf(candidates[at] ?? '')
  if (!runner) return []
  const { name: tool, tops, files, folderOptions = [], fileOptions } = runner
  const args = words.slice(at + 1)
  const dir = joinPath(from, valuesOf(args, ...folderOptions).at(-1) ?? '')
  if (isOutside(dir)) return []
  const named = valuesOf(args, ...fileOptions).flatMap((value) => {
    const path = joinPath(dir, value)
    const kind = files.find(({ glob }) => picomatch.isMatch(posix.basename(path), glob))
    const commands = kind?.commands ?? files[0]?.commands
    const own = { glob: literalGlob(path), part: kind?.part, commands, dir: joinPath(path, '..') }
    return isOutside(path) ? [] : [own, { ...own, dir }, ...inFolder(path, files)]
  })
  const usual = foldersUpTo(dir, tops, project).flatMap((folder) => inFolder(folder, files))
  return [...named, ...usual].map((source) => ({ ...source, tool }))
}

function inFolder(dir: string, files: TaskFiles[]) {
  return files.map((each) => ({ ...each, dir, glob: joinPath(literalGlob(dir), each.glob) }))
}

/** These tools look in the folders above, until they find the top of a project. */
function foldersUpTo(dir: string, tops: string[], project: Project): string[] {
  const isTop = dir === '' || tops.some((name) => project.files.includes(joinPath(dir, name)))
  return isTop ? [dir] : [dir, ...foldersUpTo(joinPath(dir, '..'), tops, project)]
}
