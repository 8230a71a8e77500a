import { modeOf, quotePath } from '../../store/index.js'
import type { ComparedFile } from './compare-trees.js'

const nameOf = (path: string) => (/["\\\n\t]/.test(path) ? quotePath(path) : path)

/** A file's change as a patch that git can apply. */
export function patchOf({ path, from, before, after, lines = [] }: ComparedFile): string {
  const [oldName, newName] = [nameOf(`a/${from ?? path}`), nameOf(`b/${path}`)]
  const [oldMode, newMode] = [before, after].map(({ entry }) => entry && modeOf(entry))
  const header = [
    `diff --git ${oldName} ${newName}`,
    !oldMode && `new file mode ${newMode}`,
    !newMode && `deleted file mode ${oldMode}`,
    oldMode && newMode && oldMode !== newMode && `old mode ${oldMode}\nnew mode ${newMode}`,
    from && `rename from ${nameOf(from)}\nrename to ${nameOf(path)}`,
    lines.length > 0 && `--- ${oldMode ? oldName : '/dev/null'}\n+++ ${newMode ? newName : '/dev/null'}`,
  ]
  return [...header.filter(Boolean), ...lines].join('\n')
}
