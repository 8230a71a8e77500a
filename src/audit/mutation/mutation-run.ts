import type { ParsedProject } from '../change/parsed-project.js'
import type { AuditContext } from '../context.js'
import { labelTests } from '../results/label.js'
import type { OnBase } from '../results/test-evidence.js'
import { isFailure } from '../runs/file-run.js'
import { type Calibration, traceNeighbours } from './dry-run.js'
import { Matrix } from './matrix.js'
import { Experiment } from './mutation-tester.js'
import { openCache } from './stored-results.js'

interface Question {
  setting: AuditContext
  specimen: ParsedProject
  calibration: Calibration
  onBase: OnBase
  cache: boolean
}

export interface MutationRun {
  matrix: Matrix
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
export async function inquire(question: Question): Promise<MutationRun> {
  const { setting, specimen, calibration, onBase } = question
  const matrix = new Matrix(specimen.mutants)
  const experiment = new Experiment(setting, calibration.lab, matrix, () => labelTests(matrix, onBase))
  const cache = question.cache ? openCache(setting, matrix) : undefined
  matrix.add(calibration.tests)
  let reused = (await cache?.restore(calibration.tests)) ?? 0
  try {
    matrix.isPartial = specimen.neighbours.length > 0 && setting.change.touched.length > 0
    if (matrix.isPartial && (await settlesAlone(question, matrix, experiment)))
      return { matrix, isTried: true, problems: calibration.problems, untraced: [], reused }
    const { tests, problems } = await traceNeighbours(setting, specimen, calibration.lab)
    matrix.add(tests)
    matrix.isPartial = false
    reused += (await cache?.restore(tests)) ?? 0
    const traced = new Set(matrix.tests.map(({ file }) => file))
    const holdsTests = (file: string) => specimen.testFiles.get(file)?.definitions.length
    return {
      matrix,
      isTried: await experiment.run(),
      problems: new Map([...calibration.problems, ...problems]),
      untraced: specimen.neighbours.filter((file) => !traced.has(file) && holdsTests(file)),
      reused,
    }
  } finally {
    cache?.save()
  }
}

/** Whether every new test pins the change, and the changed files' tests catch every mutant on its lines. */
async function settlesAlone(
  { calibration, onBase }: Question,
  matrix: Matrix,
  experiment: Experiment,
): Promise<boolean> {
  const mutants = matrix.changed().filter((mutant) => !calibration.unviable.has(mutant))
  const isHopeful =
    matrix.tests.every((test) => !test.isNew || test.trouble || isFailure(onBase(test))) &&
    mutants.every((mutant) => matrix.reachersOf(mutant).length > 0)
  if (!isHopeful) return false
  const isSettled = () =>
    [...labelTests(matrix, onBase)].every(([{ trouble }, { label }]) => trouble || label === 'useful') &&
    mutants.every((mutant) => matrix.reachersOf(mutant).some((test) => matrix.catches(test, mutant)))
  await experiment.tryChanged()
  // What is left to run is the second try of the evidence, which may upset it.
  return isSettled() && (await experiment.run()) && isSettled()
}
