import { posix } from 'node:path'
import picomatch from 'picomatch'
import { type ComparedFile, generatedKindOf } from '../../../run/index.js'
import { projectSurfaces } from '../../../runners/index.js'
import type { Store, TreeId } from '../../../store/index.js'
import { TestSurface } from '../../../test-environment/index.js'
import type { FileDiff } from './change.js'

/**
 * Tells source, tests and generated files apart. Attributes are read from the tree that the run started on, so that
 * no step can fold a file away. `tests` are paths that grading has found to be tests.
 */
export async function createKindFinder(store: Store, start: TreeId, tests: Set<string>) {
  const surface = new TestSurface(projectSurfaces([]), store)
  const rules = await readGeneratedRules(store, start)
  // A package in any folder has its tests where a project at the top would.
  const isTest = (path: string) =>
    tests.has(path) ||
    /\.snap$|(^|\/)e2e\//.test(path) ||
    path.split('/').some((_, depth, parts) => surface.has(parts.slice(depth).join('/')))
  const isDeclared = (path: string) => rules.findLast(({ matches }) => matches(path))?.isGenerated
  return (file: ComparedFile): FileDiff['kind'] => {
    const { path, from = path } = file
    if (isTest(path)) return 'test'
    if (!(isDeclared(path) ?? generatedKindOf(file))) return 'source'
    // A file that is renamed to look generated stays what it was.
    if (isTest(from)) return 'test'
    return (isDeclared(from) ?? generatedKindOf(file)) ? 'generated' : 'source'
  }
}

/** The `linguist-generated` lines of every `.gitattributes`. Later ones win. */
async function readGeneratedRules(store: Store, tree: TreeId) {
  const files = [...(await store.files(tree))].filter(([path]) => posix.basename(path) === '.gitattributes')
  const rules: { matches(path: string): boolean; isGenerated: boolean }[] = []
  for (const [path, entry] of files.sort(([a], [b]) => a.length - b.length)) {
    const folder = path.slice(0, -'.gitattributes'.length)
    for (const line of (await store.read(entry)).toString().split('\n')) {
      const [pattern = '', ...attributes] = line.trim().split(/\s+/)
      const setting = attributes.findLast((attribute) => /^[-!]?linguist-generated(=|$)/.test(attribute))
      const glob = pattern.includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`
      if (!setting || !glob || /^[#!]/.test(pattern)) continue
      const isMatch = picomatch(glob, { dot: true, nobrace: true, noextglob: true })
      rules.push({
        matches: (file) => file.startsWith(folder) && isMatch(file.slice(folder.length)),
        isGenerated: /^linguist-generated(=true)?$/.test(setting),
      })
    }
  }
  return rules
}
