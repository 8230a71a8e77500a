import {
  createSecretMask,
  type Failure,
  type FileEntry,
  type Files,
  type LeftOut,
  type Store,
} from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import type { Grading } from '../context.js'
import type { StepEdits } from '../protection/step-edits.js'
import { findBuildOutput } from './build-output.js'
import { findLeaks } from './leaks.js'

/** What the engine knows of a piece of work that its tree does not show. */
export interface WorkHistory {
  /** Files that have ever been in conflict. */
  conflicts?: string[]
  leftOut?: LeftOut[]
}

/** What is wrong with the work whatever the checks say. */
export async function findWorkFaults(grading: Grading, history: WorkHistory, edits: StepEdits): Promise<Failure[]> {
  const { step, start, runtime } = grading
  const { conflicts = [], leftOut = [] } = history
  const { base, snapshot, changed } = edits
  const faults: Failure[] = []
  const addFault = (test: string, message: string) => faults.push({ test, step: step.id, message })
  for (const path of changed.filter((each) => start.submodules.some((submodule) => isWithin(each, submodule))))
    addFault(path, 'lies in a submodule, so a change to it cannot go on the branch. Undo the change.')
  // Markers move with the text around them, so every changed file is searched.
  for (const path of conflicts.length > 0 ? changed : []) {
    // In prose, the line between the two sides may underline a heading.
    const countsDivider = conflicts.includes(path) && !/\.(md|rst|txt)$/.test(path)
    const count = (files: Files) => countConflictMarkers(runtime.store, files.get(path), countsDivider)
    if ((await count(snapshot)) > (await count(base))) addFault(path, 'still holds conflict markers')
  }
  for (const { path, reason, neededBy } of await findMissingFiles(grading, snapshot, leftOut)) {
    const advice = 'Move it, or bring it into git: narrow any rule that ignores it, or add it with `git add -f`.'
    addFault(path, `${reason}, so it would not be delivered, but ${neededBy} needs it. ${advice}`)
  }
  for (const { path, secrets } of await findLeaks(grading, grading, snapshot)) {
    const advice = 'Read it from the environment, or write a placeholder.'
    const message = `holds the real value of a key, token or password, which must not be committed. ${advice}`
    addFault(createSecretMask(secrets)(path), message)
  }
  return faults
}

async function countConflictMarkers(store: Store, entry: FileEntry | undefined, countsDivider: boolean) {
  const text = entry ? (await store.read(entry)).toString() : ''
  const markers = text.match(/^(<{7} accepted|={7}|>{7} step)\r?$/gm) ?? []
  return markers.filter((marker) => countsDivider || !marker.startsWith('=')).length
}

/** The files that the work needs, that its snapshot lacks, and that no build makes. */
async function findMissingFiles(grading: Grading, snapshot: Files, leftOut: LeftOut[]): Promise<LeftOut[]> {
  const absent = leftOut.filter(({ path }) => !snapshot.has(path))
  const needed = absent.filter(({ neededBy }) => neededBy !== undefined)
  if (needed.length === 0) return []
  const stored = new Map(absent.flatMap(({ path, entry }) => (entry ? [[path, entry] as const] : [])))
  const paths = needed.map(({ path }) => path)
  const built = new Set(await findBuildOutput(grading, snapshot, paths, stored))
  return needed.filter(({ path }) => !built.has(path))
}
