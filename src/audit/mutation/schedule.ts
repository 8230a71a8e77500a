import { groupBy } from '../../support/index.js'
import type { Mutant } from '../mutants/mutant.js'
import type { LabelDecision } from '../results/label.js'
import type { MutationMatrix } from './matrix.js'
import type { TracedTest } from './trace.js'

/** A mutant, and the tests to try it with. */
export type MutantWithTests = [Mutant, TracedTest[]]

const oldTestsAtOnce = 150
const mostOldTestsAdded = 25
const fewestMutantsAtOnce = 40
const slowMs = 100

/** What is worth trying next, the most informative first. Empty once no further result could change a label. */
export function nextMutants(matrix: MutationMatrix, decisions: Map<TracedTest, LabelDecision>): MutantWithTests[] {
  const newFor = (mutant: Mutant) =>
    matrix.testsReaching(mutant).filter((test) => test.isNew && !matrix.isTried(test, mutant))
  const undecided = [...decisions].flatMap(([test, { label }]) => (label === 'useful' || test.unusable ? [] : test))
  const newFiles = new Set([...decisions.keys()].map(({ file }) => file))
  const oldFor = (mutant: Mutant) => nextOldTests(matrix, mutant, newFiles)
  const changed = spreadOverLines(matrix.changed())
  const caught = interleave(
    undecided.map((test) => [...matrix.resultsOf(test).keys()].filter((mutant) => matrix.catches(test, mutant))),
  )
  const urgent = [...new Set([...changed, ...caught])]
    .map((mutant): MutantWithTests => [mutant, [...newFor(mutant), ...oldFor(mutant)]])
    .filter(([, tests]) => tests.length > 0)
  if (urgent.length > 0) return urgent
  // A few mutants often settle a test. If they do not, it will need most of the rest, and each batch costs a start of the runner.
  const furtherFor = (test: TracedTest) =>
    matrix
      .mutantsFor(test)
      .filter((mutant) => !matrix.isTried(test, mutant))
      .slice(0, Math.max(fewestMutantsAtOnce, 3 * matrix.resultsOf(test).size))
  return interleave(undecided.map(furtherFor)).map((mutant): MutantWithTests => {
    const fresh = newFor(mutant)
    // Old tests in the same file cost next to nothing more.
    const oldTests = oldFor(mutant).filter(({ file }) => fresh.some((test) => test.file === file))
    return [mutant, [...fresh, ...oldTests.slice(0, mostOldTestsAdded)]]
  })
}

/** One old test that catches a mutant settles it, so they come a slice at a time, the likeliest first. */
function nextOldTests(matrix: MutationMatrix, mutant: Mutant, newFiles: Set<string>): TracedTest[] {
  const reaching = matrix.testsReaching(mutant)
  const old = reaching.filter(({ isNew }) => !isNew)
  if (old.some((test) => matrix.catches(test, mutant))) return []
  const distance = ({ file, reach }: TracedTest) => (reach.has(mutant.id) ? 0 : 2) + (newFiles.has(file) ? 0 : 1)
  const waiting = old.filter((test) => !matrix.isTried(test, mutant)).sort((a, b) => distance(a) - distance(b))
  if (mutant.isOnChangedLine) return waiting.slice(0, oldTestsAtOnce)
  // Each further file costs a run, and the quick tests beside a new one that catches a mutant mostly catch it too.
  const quick = waiting.filter(({ ms }) => ms < slowMs)
  const home = reaching.find((test) => matrix.catches(test, mutant))?.file
  const beside = quick.filter(({ file }) => file === home)
  return ([beside, quick].find((some) => some.length > 0) ?? waiting).slice(0, oldTestsAtOnce)
}

/** One mutant of each line before a second of any. */
function spreadOverLines(mutants: Mutant[]): Mutant[] {
  const logicFirst = mutants.toSorted((a, b) => Number(b.kind === 'logic') - Number(a.kind === 'logic'))
  const lines = groupBy(logicFirst, ({ file, line }) => `${file}:${line}`)
  return interleave([...lines.values()])
}

/** The first of each list, then the second of each, and so on, without repeats. */
function interleave<T>(lists: T[][]): T[] {
  const placed = lists.flatMap((list) => list.map((item, place) => ({ item, place })))
  return [...new Set(placed.sort((a, b) => a.place - b.place).map(({ item }) => item))]
}
