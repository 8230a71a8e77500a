import type { Judgement } from './label.js'
import type { Matrix } from './matrix.js'
import type { Mutant } from './mutants/mutant.js'
import type { Test } from './trace.js'

/** A mutant, and the tests to try it with. */
export type Pairing = [Mutant, Test[]]

const oldTestsAtOnce = 150
const mutantsAtOnce = 40

/** What is worth trying next, the most telling first. Empty once more trials would change nothing. */
export function nextPairings(matrix: Matrix, judged: Map<Test, Judgement>): Pairing[] {
  const untried = (mutant: Mutant, isNew: boolean) =>
    matrix.reachersOf(mutant).filter((test) => test.isNew === isNew && !matrix.isTried(test, mutant))
  const undecided = [...judged].flatMap(([test, { label }]) => (label === 'useful' || test.trouble ? [] : test))
  const newFiles = new Set([...judged.keys()].map(({ file }) => file))
  // One old test that catches a mutant settles it, so they come a slice at a time, the likeliest first.
  const oldFor = (mutant: Mutant) => {
    if (matrix.reachersOf(mutant).some((test) => !test.isNew && matrix.catches(test, mutant))) return []
    const distance = ({ file, reach }: Test) => (reach.has(mutant.id) ? 0 : 2) + (newFiles.has(file) ? 0 : 1)
    const waiting = untried(mutant, false).sort((a, b) => distance(a) - distance(b))
    // Each further file costs a round, and the tests beside the new ones settle most mutants.
    const beside = mutant.isOnChangedLine ? [] : waiting.filter((test) => distance(test) === 0)
    return (beside.length > 0 ? beside : waiting).slice(0, oldTestsAtOnce)
  }
  const changed = spreadOverLines(matrix.changed())
  const caught = inTurn(
    undecided.map((test) => [...matrix.resultsOf(test).keys()].filter((mutant) => matrix.catches(test, mutant))),
  )
  const urgent = [...new Set([...changed, ...caught])]
    .map((mutant): Pairing => [mutant, [...untried(mutant, true), ...oldFor(mutant)]])
    .filter(([, tests]) => tests.length > 0)
  if (urgent.length > 0) return urgent
  const wider = inTurn(
    undecided.map((test) =>
      matrix
        .poolOf(test)
        .filter((mutant) => !matrix.isTried(test, mutant))
        .slice(0, mutantsAtOnce),
    ),
  )
  return wider.map((mutant): Pairing => {
    const old = oldFor(mutant)
    return [mutant, [...untried(mutant, true), ...(old.length <= 10 ? old : [])]]
  })
}

/** One mutant of each line before a second of any. */
function spreadOverLines(mutants: Mutant[]): Mutant[] {
  const lines = new Map<string, Mutant[]>()
  for (const mutant of mutants.toSorted((a, b) => Number(b.kind === 'logic') - Number(a.kind === 'logic'))) {
    const place = `${mutant.file}:${mutant.line}`
    lines.set(place, [...(lines.get(place) ?? []), mutant])
  }
  return inTurn([...lines.values()])
}

/** The first of each list, then the second of each, and so on, without repeats. */
function inTurn<T>(lists: T[][]): T[] {
  const placed = lists.flatMap((list) => list.map((item, place) => ({ item, place })))
  return [...new Set(placed.sort((a, b) => a.place - b.place).map(({ item }) => item))]
}
