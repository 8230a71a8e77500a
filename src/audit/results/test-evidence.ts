import { sort } from 'd3-array'
import { groupBy } from '../../support/index.js'
import type { Mutant } from '../mutants/mutant.js'
import type { MutationMatrix } from '../mutation/matrix.js'
import type { TracedTest } from '../mutation/trace.js'
import { isFailure, type MutantOutcome, type MutantResult } from '../runs/file-run.js'
import { type AssertionStrength, strongest } from '../tests/test-file.js'

export type OnBase = (test: TracedTest) => MutantResult | undefined

/** What the mutants have shown of one new test, beside the tests that are kept. */
export class TestEvidence {
  readonly strength: AssertionStrength | 'none'
  /** Whether its assertions, by their form or by experiment, tell right results from wrong ones. */
  readonly isStrong: boolean
  /** The mutants that make it fail, the most informative first, and those of them that an assertion catches. */
  readonly caught: Mutant[]
  readonly asserted: Mutant[]

  constructor(
    readonly test: TracedTest,
    readonly matrix: MutationMatrix,
    private readonly kept: Set<TracedTest>,
    private readonly onBase: OnBase,
  ) {
    const rank = ({ kind, isOnChangedLine }: Mutant) =>
      ['logic', 'value', 'removal', 'emptied'].indexOf(kind) + (isOnChangedLine ? 0 : 2.5)
    this.caught = sort(this.withOutcome('assertion', 'crash', 'time-out'), rank, ({ id }) => id)
    this.asserted = this.caught.filter((mutant) => matrix.resultsOf(test).get(mutant)?.outcome === 'assertion')
    this.strength = test.assertions ? (strongest(test.assertions.map(({ strength }) => strength)) ?? 'none') : 'value'
    const counts = ({ kind }: Mutant) => (this.strength === 'mock' ? kind === 'logic' : kind !== 'emptied')
    this.isStrong =
      this.strength === 'value' || (!/^(presence|no-throw|called)$/.test(this.strength) && this.asserted.some(counts))
  }

  /** Whether it shows what was wrong on the base, in a way that no kept new test does. */
  pinsChange(): boolean {
    const { outcome, message = '' } = this.onBase(this.test) ?? {}
    const showsCrash = outcome === 'crash' && this.asserted.length > 0 && !showsAbsence(message)
    if (outcome !== 'assertion' && !showsCrash) return false
    const rivals = [...this.kept].filter((other) => other.isNew && isFailure(this.onBase(other)))
    const isMissedBy = (mutant: Mutant) => (other: TracedTest) =>
      !this.matrix.catches(other, mutant) && (this.matrix.isTried(other, mutant) || !other.reach.has(mutant.id))
    if (rivals.length === 0) return true
    return this.asserted.some((mutant) => mutant.isOnChangedLine && rivals.every(isMissedBy(mutant)))
  }

  /** Whether it fails on the base for a fault in what was there. */
  breaksBase(): boolean {
    const before = this.onBase(this.test)
    return isFailure(before) && !showsAbsence(before?.message)
  }

  withOutcome(...outcomes: MutantOutcome[]): Mutant[] {
    const results = [...this.matrix.resultsOf(this.test)]
    return results.flatMap(([mutant, { outcome }]) => (outcomes.includes(outcome) ? mutant : []))
  }

  keptReaching(mutant: Mutant): TracedTest[] {
    return this.matrix.testsReaching(mutant).filter((other) => this.kept.has(other))
  }

  /** Whether every kept test is known to let a mutant through. */
  isAlone(mutant: Mutant): boolean {
    const { matrix } = this
    const misses = (other: TracedTest) => matrix.isTried(other, mutant) && !matrix.catches(other, mutant)
    return !matrix.isPartial && this.keptReaching(mutant).every(misses)
  }

  isComplete(): boolean {
    const { matrix, test } = this
    if (matrix.isPartial) return false
    const isCompared = (mutant: Mutant) =>
      this.isAlone(mutant) || this.keptReaching(mutant).some((other) => matrix.catches(other, mutant))
    return matrix.mutantsFor(test).every((mutant) => matrix.isTried(test, mutant)) && this.caught.every(isCompared)
  }

  /** A few kept tests that together catch what this one does. */
  findCoveringTests(): TracedTest[] {
    const cover: TracedTest[] = []
    for (let left = this.caught; left.length > 0; ) {
      const catching = (mutant: Mutant) =>
        this.keptReaching(mutant).filter((other) => this.matrix.catches(other, mutant))
      const catches = groupBy(left.flatMap(catching), (other) => other)
      const distance = (other: TracedTest) =>
        (other.file === this.test.file ? 0 : 1) + Math.abs(other.reach.size - this.test.reach.size)
      const [best] = sort(catches.keys(), (other) => -(catches.get(other)?.length ?? 0), distance)
      if (!best) break
      cover.push(best)
      left = left.filter((mutant) => !this.matrix.catches(best, mutant))
    }
    return cover
  }

  /** A mutant that the test runs and misses. Best is one that another test's assertion shows to be a real fault. */
  findSurvivor(): Mutant | undefined {
    const { matrix, test } = this
    const isBreaking = (mutant: Mutant) =>
      matrix.testsReaching(mutant).some((other) => matrix.resultsOf(other).get(mutant)?.outcome === 'assertion')
    const worth = (mutant: Mutant) =>
      (isBreaking(mutant) ? 4 : 0) + (mutant.kind === 'value' ? 2 : 0) + (mutant.isOnChangedLine ? 1 : 0)
    const passed = this.withOutcome('passed').filter(({ id }) => test.reach.has(id))
    return passed.sort((a, b) => worth(b) - worth(a) || a.id - b.id)[0]
  }
}

/** Whether a failure on the base shows only that the code was not there yet, and not a fault in what was. */
function showsAbsence(message = ''): boolean {
  const method = /\.(\w+) is not a function/.exec(message)?.[1]
  const isOfWrongType =
    /'(NoneType|str|int|float|list|dict|tuple|bytes|bool)' object has no/.test(message) ||
    (method !== undefined && [String, Number, Array].some(({ prototype }) => method in prototype))
  const absence =
    /not a (function|constructor)|not defined|does not exist|has no attribute|(Name|Import|ModuleNotFound)Error|cannot find|(keyword|positional) argument|not ?implemented/i
  return !isOfWrongType && absence.test(message)
}
