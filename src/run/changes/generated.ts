import { isLockFile } from '../../engine/index.js'
import type { ComparedFile } from './compare-trees.js'

const minifiedName = /[.-]min\.(m?js|css)$|\.(m?js|css)\.map$/
const versionOrHash = /\d\.\d{1,9}\.\d|\b[0-9a-f]{32,}\b|\bsha\d+[-:]/

/** What tool's output a file is, if any. The agent chooses a file's name, so the changed lines must bear the name out. */
export function generatedKindOf({ path, from = path, lines }: ComparedFile): 'lock file' | 'minified' | undefined {
  const signed = (sign: string) => lines?.filter((line) => line.startsWith(sign)) ?? []
  const added = signed('+')
  const changed = added.length > 0 ? added : signed('-')
  if (isLockFile(path) && isLockFile(from))
    return !lines || changed.filter((line) => versionOrHash.test(line)).length > changed.length / 20
      ? 'lock file'
      : undefined
  if (!minifiedName.test(path) || !minifiedName.test(from)) return undefined
  return !lines || changed.join('').length > 200 * changed.length ? 'minified' : undefined
}
