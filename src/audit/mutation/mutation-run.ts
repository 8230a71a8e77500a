import type { ParsedProject } from '../change/parsed-project.js'
import type { AuditContext } from '../context.js'
import { labelTests } from '../results/label.js'
import type { OnBase } from '../results/test-evidence.js'
import { isFailure } from '../runs/file-run.js'
import { type DryRun, traceNeighbours } from './dry-run.js'
import { MutationMatrix } from './matrix.js'
import { MutationTester } from './mutation-tester.js'
import { openCache } from './stored-results.js'

interface Question {
  context: AuditContext
  parsed: ParsedProject
  dry: DryRun
  onBase: OnBase
  cache: boolean
}

export interface MutationRun {
  matrix: MutationMatrix
  /** Whether there was time for every mutant that matters. */
  isTried: boolean
  /** By file, why it did not load. */
  problems: Map<string, string>
  /** The neighbours that were needed and gave no result. */
  untraced: string[]
  /** How many results came from the cache. */
  reused: number
}

/** Fills the matrix. The neighbours cost the most, so they run only if they could alter a label or a mutant's status. */
export async function runMutations(question: Question): Promise<MutationRun> {
  const { context, parsed, dry, onBase } = question
  const matrix = new MutationMatrix(parsed.mutants)
  const tester = new MutationTester(context, dry.runner, matrix, () => labelTests(matrix, onBase))
  const cache = question.cache ? openCache(context, matrix) : undefined
  matrix.add(dry.tests)
  let reused = (await cache?.restore(dry.tests)) ?? 0
  try {
    matrix.isPartial = parsed.neighbours.length > 0 && context.change.touched.length > 0
    if (matrix.isPartial && (await settlesWithoutNeighbours(question, matrix, tester)))
      return { matrix, isTried: true, problems: dry.problems, untraced: [], reused }
    const { tests, problems } = await traceNeighbours(context, parsed, dry.runner)
    matrix.add(tests)
    matrix.isPartial = false
    reused += (await cache?.restore(tests)) ?? 0
    const traced = new Set(matrix.tests.map(({ file }) => file))
    const holdsTests = (file: string) => parsed.testFiles.get(file)?.definitions.length
    return {
      matrix,
      isTried: await tester.run(),
      problems: new Map([...dry.problems, ...problems]),
      untraced: parsed.neighbours.filter((file) => !traced.has(file) && holdsTests(file)),
      reused,
    }
  } finally {
    cache?.save()
  }
}

/** Whether every new test pins the change, and the changed files' tests catch every mutant on its lines. */
async function settlesWithoutNeighbours(
  { dry, onBase }: Question,
  matrix: MutationMatrix,
  tester: MutationTester,
): Promise<boolean> {
  const mutants = matrix.changed().filter((mutant) => !dry.unviable.has(mutant))
  const isHopeful =
    matrix.tests.every((test) => !test.isNew || test.unusable || isFailure(onBase(test))) &&
    mutants.every((mutant) => matrix.testsReaching(mutant).length > 0)
  if (!isHopeful) return false
  const isSettled = () =>
    [...labelTests(matrix, onBase)].every(([{ unusable }, { label }]) => unusable || label === 'useful') &&
    mutants.every((mutant) => matrix.testsReaching(mutant).some((test) => matrix.catches(test, mutant)))
  await tester.tryChanged()
  // What is left to run is the second try of the evidence, which may upset it.
  return isSettled() && (await tester.run()) && isSettled()
}
