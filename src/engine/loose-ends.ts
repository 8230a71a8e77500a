import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { findNeededFiles } from '../grading/index.js'
import {
  changedPaths,
  type ExcludedFile,
  type Files,
  isSecretFile,
  type LeftOut,
  largestObject,
  type Store,
  type TreeId,
} from '../store/index.js'
import { readPlainFile } from '../support/index.js'
import { viewTreeUncached } from '../test-environment/index.js'
import type { StepState } from './state.js'

/** A piece of work, and the folder in which it was done. */
export interface WorkInFolder {
  folder: string
  excluded: ExcludedFile[]
  base: TreeId
  tree: TreeId
  /** When the work began. Without it, no file counts as newly written. */
  since?: string
  /** What the step's work left out before. */
  earlier?: LeftOut[]
  /** Set for the user's own checkout, whose other ignored files are none of tieoff's business. */
  isOnlyNeeded?: boolean
}

// A build leaves thousands. The rest stay in the folder, where `gc` spares them.
const mostRecorded = 50
const usualOutput = /(^|\/)(dist|build|out|target|coverage|\.[^/]+)\//

/** The files that new work leaves out, which are looked for only in a `place`, and the conflicts that it leaves unsettled. */
export async function findLooseEnds(
  store: Store,
  { work: earlier }: StepState,
  work: Pick<WorkInFolder, 'base' | 'tree' | 'since'>,
  place: Pick<WorkInFolder, 'folder' | 'excluded' | 'isOnlyNeeded'> | undefined,
): Promise<{ leftOut?: LeftOut[]; unsettled?: string[] }> {
  const leftOut = place && (await recordLeftOut(store, { ...work, ...place, earlier: earlier?.leftOut }))
  if (!earlier?.unsettled.length) return { leftOut }
  // A conflict stays unsettled while its path is exactly as tieoff's merge made it.
  const [before, after] = await Promise.all([store.files(earlier.tree), store.files(work.tree)])
  return { leftOut, unsettled: earlier.unsettled.filter((path) => before.get(path) === after.get(path)) }
}

/** What a step wrote, or needs, that its snapshot lacks. Those files go into the store, unless they hold secrets. */
export async function recordLeftOut(store: Store, work: WorkInFolder): Promise<LeftOut[] | undefined> {
  const { folder, excluded, since, earlier = [] } = work
  if (excluded.length === 0 && earlier.length === 0) return undefined
  const [before, after] = await Promise.all([store.files(work.base), store.files(work.tree)])
  // A needed file that has been deleted is missing all the same.
  const known = [...earlier.filter(({ neededBy }) => neededBy !== undefined), ...excluded]
  const files = new Map(known.flatMap(({ path, reason }) => (after.has(path) ? [] : [[path, { path, reason }]])))
  const written = excluded.filter(({ stats }) => since !== undefined && Number(stats.ctimeMs) >= Date.parse(since))
  const fresh = new Set([...earlier, ...written].flatMap(({ path }) => (files.has(path) ? path : [])))
  const present = new Map(excluded.map(({ path, stats }) => [path, stats]))
  const isSmall = (path: string) => (present.get(path)?.size ?? Number.POSITIVE_INFINITY) <= largestObject
  const read = async (path: string) => (isSmall(path) ? readPlainFile(join(folder, path)) : '')
  const trees = { before: viewTreeUncached(store, before), after: viewTreeUncached(store, after) }
  const changed = changedPaths(before, after)
  const needed = await findNeededFiles({ ...trees, changed }, { files: [...files.keys()], fresh, read })
  const likelySourcesFirst = [...fresh].sort((a, b) => Number(usualOutput.test(a)) - Number(usualOutput.test(b)))
  const most = needed.size + (work.isOnlyNeeded ? 0 : mostRecorded)
  const paths = [...new Set([...needed.keys(), ...likelySourcesFirst])].slice(0, most)
  const isStorable = (path: string) => isSmall(path) && isReadable(join(folder, path)) && !isSecretFile(folder, path)
  const entries = await store.capture(folder, paths.filter(isStorable))
  await store.flush()
  const leftOut = paths.map((path) => ({
    path,
    reason: files.get(path)?.reason ?? '',
    entry: entries.get(path),
    neededBy: needed.get(path),
  }))
  return leftOut.length > 0 ? leftOut : undefined
}

/** Those of the files that the store has. */
export function storedLeftOutFiles(leftOut: LeftOut[] = []): Files {
  return new Map(leftOut.flatMap(({ path, entry }) => (entry ? [[path, entry]] : [])))
}

function isReadable(path: string): boolean {
  return Boolean((lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o400)
}
