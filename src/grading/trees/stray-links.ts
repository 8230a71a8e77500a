import { posix } from 'node:path'
import { changedPaths, type Files, filterFiles, isLink } from '../../store/index.js'
import { isWithin, parentsOf } from '../../support/index.js'
import type { GradingContext } from '../context.js'

/** Drops the agent's links that lead out of the tree or to a sealed file: neither would work on the branch. */
export async function withoutStrayLinks(
  { runtime, startFiles }: GradingContext,
  files: Files,
  sealed: Files,
): Promise<Files> {
  const links = new Map<string, string>()
  const isNewLink = (path: string) => isLink(files.get(path) ?? '')
  const added = changedPaths(startFiles, files).filter(isNewLink)
  if (added.length === 0) return files
  for (const [path, entry] of files) if (isLink(entry)) links.set(path, (await runtime.store.read(entry)).toString())
  const leadsAstray = (path: string) => {
    const target = resolveLink(path, links)
    if (target === undefined) return true
    const isOwn = files.has(target) || [...files.keys()].some((file) => isWithin(file, target))
    return sealed.has(target) || (!isOwn && [...sealed.keys()].flatMap(parentsOf).includes(target))
  }
  const stray = new Set(added.filter(leadsAstray))
  return filterFiles(files, (path) => !stray.has(path))
}

/** Where a path leads in a tree with these links, or undefined if it leaves the tree or loops. */
function resolveLink(path: string, links: Map<string, string>): string | undefined {
  const pending = path.split('/')
  let at = '.'
  for (let hops = 0; pending.length > 0; ) {
    const next = posix.join(at, pending.shift() ?? '')
    const target = links.get(next)
    if (isWithin(next, '..') || target?.startsWith('/') || hops > 40) return undefined
    if (target === undefined) at = next
    else {
      pending.unshift(...target.split('/'))
      hops++
    }
  }
  return at
}
