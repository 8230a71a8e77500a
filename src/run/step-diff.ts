import { isLockFile, type Status, stateOfStep, stepStatuses, summarizeChange } from '../engine/index.js'
import { maskLeaks } from '../grading/index.js'
import { findStep } from '../project/index.js'
import {
  type ChangeSummary,
  git,
  type LeftOut,
  overlayFiles,
  type SecretMask,
  Store,
  type TreeId,
} from '../store/index.js'
import { InputError } from '../support/index.js'
import { type Run, storePath } from './run-folder.js'

/** What `tieoff diff --json` prints. */
export interface CodeDiff {
  step: string
  status: Status
  request: string
  files: (ChangeSummary['files'][number] & {
    /** Lines, or null for a binary file. */
    additions: number | null
    deletions: number | null
    /** Why the patch lacks it. */
    notShown?: 'binary' | 'lock file'
  })[]
  dependencies: ChangeSummary['dependencies']
  /** Files that the step wrote or needs, and that are not delivered. */
  leftOut: Omit<LeftOut, 'entry'>[]
  patch: string
}

/** Two trees to compare. */
export interface ChangeSource {
  from: TreeId
  to: TreeId
  /** Files that lie over `to`. */
  delivered?: [path: string, entry: string][]
}

/** The sealed versions of tracked tests that go onto the branch with a step are part of its change. */
export function sourceOfStep(state: Run['state'], id: string): ChangeSource | undefined {
  const { work, grading } = stateOfStep(state, id)
  const earlier = state.kept.find((kept) => kept.step === grading?.kept.at(-1))?.verdict.delivers ?? {}
  const delivered = Object.entries(grading?.verdict.delivers ?? {}).filter(([path, entry]) => earlier[path] !== entry)
  return work && { from: work.base, to: work.tree, delivered }
}

/** One step's whole change, whatever has become of it. It takes no lock, so it can be asked during a run. */
export async function diffStep({ folder, state }: Run, typed: string, mask: SecretMask): Promise<CodeDiff> {
  const steps = stepStatuses(state).map(({ step, status }) => ({ ...step, status }))
  const { status, ...step } = findStep(steps, typed, ({ id }) => id)
  const { work, grading } = stateOfStep(state, step.id)
  if (!work && step.mergedAs)
    throw new InputError(
      `Step ${step.id} was merged before this run. See it with \`git show ${step.mergedAs.slice(0, 10)}\`.`,
    )
  if (!work)
    throw new InputError(
      `Step ${step.id} is ${status}, and has no work yet. \`tieoff status\` shows where the run stands.`,
    )

  const store = new Store(storePath(folder))
  // The sealed versions of tracked tests that go onto the branch with this step are part of its change.
  const earlier = state.kept.find((kept) => kept.step === grading?.kept.at(-1))?.verdict.delivers ?? {}
  const delivered = Object.entries(grading?.verdict.delivers ?? {}).filter(([path, entry]) => earlier[path] !== entry)
  const whole = await store.write(overlayFiles(await store.files(work.tree), new Map(delivered)))
  // A secret that spans lines could not be found in a patch.
  const context = { runtime: { store }, start: state.started.start, secrets: [] }
  const tree = await maskLeaks(context, { base: work.base, journalFolder: folder }, whole)

  const { files, dependencies } = await summarizeChange(store, work.base, tree, mask)
  const lineCounts = await countLines(store, work.base, tree)
  const described = files.map(({ path, from, ...file }): CodeDiff['files'][number] => {
    const { additions = null, deletions = null } = lineCounts.get(path) ?? {}
    const notShown = isLockFile(path) ? 'lock file' : additions === null ? 'binary' : undefined
    return { path: mask(path), from: from && mask(from), ...file, additions, deletions, notShown }
  })
  const hidden = files
    .filter((_, index) => described[index]?.notShown)
    .flatMap(({ path, from }) => [path, from ?? path])
  const pathspecs = ['--', '.', ...hidden.map((path) => `:(exclude,literal)${path}`)]
  const patch = await git([...diffTree, '--patch', work.base, tree, ...pathspecs], store.options())
  const leftOut = (work.leftOut ?? []).map(({ path, reason, neededBy }) => ({ path: mask(path), reason, neededBy }))
  return {
    step: step.id,
    status,
    request: mask(step.request),
    files: described,
    dependencies,
    leftOut,
    patch: mask(patch),
  }
}

const diffTree = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--find-renames']

/** Git counts no lines in a binary file. A renamed file goes by its new path. */
async function countLines(store: Store, base: TreeId, tree: TreeId) {
  const listing = await git([...diffTree, '--numstat', '-z', base, tree], store.options())
  const records = [...listing.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?([^\0]+)\0/g)]
  const textFiles = records.filter(([, additions]) => additions !== '-')
  return new Map(
    textFiles.map(([, added, deleted, path]) => [path, { additions: Number(added), deletions: Number(deleted) }]),
  )
}
