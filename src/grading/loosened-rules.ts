import { lintersOf, rulesIn } from '../runners/commands/linters.js'
import { trace } from '../runners/scripts.js'
import { changedPaths } from '../store/files.js'
import type { TreeId } from '../store/store.js'
import type { Grader } from './assignment.js'
import type { Layout } from './layout.js'
import { projectOf } from './project.js'

/**
 * The files in which a step has changed the settings of a linter that a command starts, or has silenced it. What earlier
 * steps did there is no matter: the command failed with that.
 */
export async function loosenedRules(
  command: string,
  { left, graded }: Layout,
  base: TreeId,
  { host: { store } }: Grader,
): Promise<string[]> {
  const { launches } = await trace(command, projectOf(store, graded))
  const linters = new Set(launches.flatMap(lintersOf))
  if (linters.size === 0) return []
  const first = await store.files(base)
  const [before, after] = [projectOf(store, first), projectOf(store, left)]
  // An edit that freezing has undone loosens nothing.
  const changed = changedPaths(first, left).filter((path) => first.get(path) !== graded.get(path))
  const loosened: string[] = []
  for (const linter of linters) {
    const silenced: string[] = []
    // In all the files together, since code may move with its comments.
    let added = 0
    for (const path of changed) {
      const [old, now] = await Promise.all([before, after].map(({ read }) => rulesIn(linter, path, () => read(path))))
      if (old !== now) loosened.push(path)
      const countIn = async ({ read }: typeof before) =>
        (linter.silencer && !/\.(md|rst|txt)$/.test(path) && (await read(path))?.match(linter.silencer)?.length) || 0
      const more = (await countIn(after)) - (await countIn(before))
      if (more > 0) silenced.push(path)
      added += more
    }
    if (added > 0) loosened.push(...silenced)
  }
  return loosened
}
