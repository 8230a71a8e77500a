import type { Failure } from '../../store/index.js'
import { idSet, testsWith } from '../../test-environment/index.js'
import type { BranchRun } from '../delivered/run-branch.js'
import { suiteFailure } from '../failures/report-failures.js'
import type { RequiredOutcome } from '../required/run-required.js'

/** Tests that were red before the step, and pass as it delivers them only because it changed their files. */
export function findTestsMendedByEdits(frozen: RequiredOutcome, { changes }: Pick<BranchRun, 'changes'>): Failure[] {
  if (!frozen.ran) return []
  const nowPassing = idSet(changes.suite?.added ?? {})
  return testsWith(frozen.results, 'failed')
    .filter(({ id, file }) => nowPassing.has(id) && frozen.edits.mayWeaken.includes(file))
    .map(({ id, message }) => suiteFailure(id, message || 'failed'))
}
