import { type Status, stateOfStep, stepStatuses, summarizeChange } from '../engine/index.js'
import { findStep } from '../project/index.js'
import { type ChangeSummary, type LeftOut, type SecretMask, Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { type ComparedFile, compareTrees, sourceOfStep, treeAfter } from './changes/compare-trees.js'
import { generatedKindOf } from './changes/generated.js'
import { patchOf } from './changes/patch.js'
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
    notShown?: 'binary' | 'lock file' | 'too large'
  })[]
  dependencies: ChangeSummary['dependencies']
  /** Files that the step wrote or needs, and that are not delivered. */
  leftOut: Omit<LeftOut, 'entry'>[]
  patch: string
}

/** One step's whole change, whatever has become of it. It takes no lock, so it can be asked during a run. */
export async function diffStep({ folder, state }: Run, typed: string, mask: SecretMask): Promise<CodeDiff> {
  const steps = stepStatuses(state).map(({ step, status }) => ({ ...step, status }))
  const { status, ...step } = findStep(steps, typed, ({ id }) => id)
  const { work } = stateOfStep(state, step.id)
  const source = sourceOfStep(state, step.id)
  if (!source && step.mergedAs)
    throw new InputError(
      `Step ${step.id} was merged before this run. See it with \`git show ${step.mergedAs.slice(0, 10)}\`.`,
    )
  if (!source)
    throw new InputError(
      `Step ${step.id} is ${status}, and has no work yet. \`tieoff status\` shows where the run stands.`,
    )

  const store = new Store(storePath(folder))
  const tree = await treeAfter(store, source)
  const files = await compareTrees(store, source.from, tree, mask)
  const { dependencies } = await summarizeChange(store, source.from, tree, mask)
  return {
    step: step.id,
    status,
    request: mask(step.request),
    files: files.map((file) => {
      const { path, from, status, additions, deletions } = file
      return { path, from, status, additions, deletions, notShown: whyNotShown(file) }
    }),
    dependencies,
    leftOut: (work?.leftOut ?? []).map(({ path, reason, neededBy }) => ({ path: mask(path), reason, neededBy })),
    patch: files
      .filter((file) => !whyNotShown(file))
      .map(patchOf)
      .join('\n'),
  }
}

function whyNotShown(file: ComparedFile): CodeDiff['files'][number]['notShown'] {
  const { lines, before, after } = file
  if (generatedKindOf(file) === 'lock file') return 'lock file'
  if (lines) return undefined
  return before.isTooLarge || after.isTooLarge ? 'too large' : 'binary'
}
