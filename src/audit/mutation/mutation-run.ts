import type { ParsedProject } from '../change/parsed-project.js'
import type { AuditContext } from '../context.js'
import { labelTests } from '../results/label.js'
import type { OnBase } from '../results/test-evidence.js'
import { isFailure } from '../runs/file-run.js'
import { type DryRun, traceNeighbours } from './dry-run.js'
import { MutationMatrix } from './matrix.js'
import { MutationTester } from './mutation-tester.js'
import { openStoredResults } from './stored-results.js'

export interface MutationRun {
  matrix: MutationMatrix
  /** Whether there was time for every mutant that matters. */
  isComplete: boolean
  /** By file, why it did not load. */
  problems: Map<string, string>
  /** The unchanged test files that were needed and gave no result. */
  untraced: string[]
  /** How many results came from the cache. */
  reused: number
}

/** Fills the matrix. Unchanged test files cost the most, so they run only if they could alter a label or a mutant's status. */
export async function runMutations(
  context: AuditContext,
  parsed: ParsedProject,
  dry: DryRun,
  { onBase, usesCache }: { onBase: OnBase; usesCache: boolean },
): Promise<MutationRun> {
  const matrix = new MutationMatrix(parsed.mutants)
  const tester = new MutationTester(context, dry.runner, matrix, () => labelTests(matrix, onBase))
  const stored = usesCache ? openStoredResults(context, matrix) : undefined
  matrix.add(dry.tests)
  let reused = (await stored?.restore(dry.tests)) ?? 0
  try {
    matrix.isPartial = parsed.neighbours.length > 0 && context.change.touched.length > 0
    if (matrix.isPartial && (await settlesWithoutNeighbours(tester, dry, onBase)))
      return { matrix, isComplete: true, problems: dry.problems, untraced: [], reused }
    const { tests, problems } = await traceNeighbours(context, parsed, dry.runner)
    matrix.add(tests)
    matrix.isPartial = false
    reused += (await stored?.restore(tests)) ?? 0
    const traced = new Set(matrix.tests.map(({ file }) => file))
    const holdsTests = (file: string) => parsed.testFiles.get(file)?.definitions.length
    const untraced = parsed.neighbours.filter((file) => !traced.has(file) && holdsTests(file))
    const isComplete = await tester.tryAll()
    return { matrix, isComplete, problems: new Map([...dry.problems, ...problems]), untraced, reused }
  } finally {
    stored?.save()
  }
}

/** Whether every new test pins the change, and the changed files' tests catch every mutant on its lines. */
async function settlesWithoutNeighbours(tester: MutationTester, { unviable }: DryRun, onBase: OnBase) {
  const { matrix } = tester
  const mutants = matrix.changed().filter((mutant) => !unviable.has(mutant))
  const couldSettle =
    matrix.tests.every((test) => !test.isNew || test.unusable || isFailure(onBase(test))) &&
    mutants.every((mutant) => matrix.testsReaching(mutant).length > 0)
  if (!couldSettle) return false
  const isSettled = () =>
    [...labelTests(matrix, onBase)].every(([{ unusable }, { label }]) => unusable || label === 'useful') &&
    mutants.every((mutant) => matrix.testsReaching(mutant).some((test) => matrix.catches(test, mutant)))
  await tester.tryChanged()
  // All that is left to run is the confirmation of the cited mutants, which may overturn a label.
  return isSettled() && (await tester.tryAll()) && isSettled()
}
