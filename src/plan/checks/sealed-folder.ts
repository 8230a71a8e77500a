import { posix } from 'node:path'
import { isWithin } from '../../support/index.js'
import { isClutter, isOutside, readPathKind, resolveLinks, walkFolder } from '../files.js'
import type { LineReporter } from '../problems.js'
import type { StepIds } from '../steps/ids.js'

/** A sealed file, and where it goes in the graded tree. */
export interface SealedFile {
  from: string
  to: string
}

export const baselinesFolder = (checksFolder: string) => posix.join(checksFolder, 'baselines')

/** What the checks folder holds. Paths are relative to the repository. */
export interface SealedFolder {
  path: string
  /** Every file, including compiled ones, which would reveal a check. */
  everything: string[]
  /** The files that can be put into a graded tree. Baselines never are, so that code under test cannot read the answers. */
  files: string[]
  byStep: Map<string, SealedFile[]>
  /** Subfolders that belong to no step. */
  strays: string[]
}

export function readSealedFolder(
  root: string,
  path: string,
  plan: string,
  ids: StepIds,
  report: LineReporter,
): SealedFolder {
  const folder: SealedFolder = { path, everything: [], files: [], byStep: new Map(), strays: [] }
  const entries = [...walkFolder(root, path, true)]
  const nameOf = (entry: string) => entry.slice(path.length + 1)
  for (const { path: file, isFolder } of entries) {
    if (isFolder || file === plan) continue
    const real = resolveLinks(root, file)
    if (real === undefined || readPathKind(root, file) !== 'file' || (isOutside(real) && !isWithin(real, path))) {
      report.error(`${file} is neither a file nor a link to a file of this project. Put the real files there.`)
      continue
    }
    folder.everything.push(file)
    if (!isClutter(nameOf(file)) && !isWithin(file, baselinesFolder(path))) folder.files.push(file)
  }
  for (const { path: subfolder, isFolder } of entries) {
    const name = nameOf(subfolder)
    if (!isFolder || name.includes('/')) continue
    const files = folder.files.filter((file) => isWithin(file, subfolder))
    const id = ids.isRepair(name) ? undefined : ids.find(name)
    const labelled = ids.find(/^((?:step.?)?\d+)[-_. ]\D/i.exec(name)?.[1] ?? '')
    if (files.length === 0) continue
    if (id !== undefined && !folder.byStep.has(id)) {
      const placed = files.map((from) => ({ from, to: from.slice(subfolder.length + 1) }))
      folder.byStep.set(id, placed)
    } else if (id !== undefined) report.error(`Step ${id} has two folders in ${path}. Merge ${name} into the other.`)
    else if (labelled !== undefined) {
      report.error(`${subfolder} looks like the folder of step ${labelled}. Name it ${path}/${labelled}.`)
    } else folder.strays.push(subfolder)
  }
  return folder
}
