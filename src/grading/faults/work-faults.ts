import type { Failure, FileEntry, Files, LeftOut } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { findBuildOutput } from './build-output.js'

/** What the engine knows of a piece of work that its tree does not show. */
export interface WorkHistory {
  /** Files that have ever been in conflict. */
  conflicts?: string[]
  leftOut?: LeftOut[]
}

type Fault = [path: string, message: string]

/** What is wrong with the work whatever the checks say. */
export async function findWorkFaults(
  grader: GradingContext,
  { step, base }: GradeRequest,
  { conflicts = [], leftOut = [] }: WorkHistory,
  snapshot: Files,
  changed: string[],
): Promise<Failure[]> {
  const faults = changed
    .filter((path) => grader.start.submodules.some((submodule) => isWithin(path, submodule)))
    .map((path): Fault => [path, 'lies in a submodule, so a change to it cannot go on the branch. Undo the change.'])
  if (changed.length === 0 && step.checks.length === 0) faults.push(['the request', 'No file was changed.'])
  const before = await grader.runtime.store.files(base)
  // Markers move with the text around them, so every changed file is searched.
  for (const path of conflicts.length > 0 ? changed : []) {
    const count = (entry: FileEntry | undefined) =>
      markersIn(grader, entry, conflicts.includes(path) && !/\.(md|rst|txt)$/.test(path))
    if ((await count(snapshot.get(path))) > (await count(before.get(path))))
      faults.push([path, 'still holds conflict markers'])
  }
  faults.push(...(await missingFiles(grader, snapshot, leftOut)))
  return faults.map(([test, message]) => ({ test, step: step.id, message }))
}

/** In prose, the line between the two sides may underline a heading. */
async function markersIn(
  { runtime: host }: GradingContext,
  entry: FileEntry | undefined,
  countsDivider: boolean,
): Promise<number> {
  const text = entry ? (await host.store.read(entry)).toString() : ''
  const markers = text.match(/^(<{7} accepted|={7}|>{7} step)\r?$/gm) ?? []
  return markers.filter((marker) => countsDivider || !marker.startsWith('=')).length
}

async function missingFiles(grader: GradingContext, snapshot: Files, leftOut: LeftOut[]): Promise<Fault[]> {
  const needed = leftOut.filter(({ path, neededBy }) => neededBy !== undefined && !snapshot.has(path))
  const stored = leftOut.flatMap(({ path, entry }) => (entry && !snapshot.has(path) ? [[path, entry] as const] : []))
  const paths = needed.map(({ path }) => path)
  const built = new Set(await findBuildOutput(grader, snapshot, paths, new Map(stored)))
  return needed
    .filter(({ path }) => !built.has(path))
    .map(({ path, reason, neededBy }) => [
      path,
      `${reason}, so it would not be delivered, but ${neededBy} needs it. Move it, or bring it into git: narrow any rule that ignores it, or add it with \`git add -f\`.`,
    ])
}
