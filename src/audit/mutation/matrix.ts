import { sort } from 'd3-array'
import { memoize } from '../../support/index.js'
import type { Mutant } from '../mutants/mutant.js'
import { isFailure, type MutantResult } from '../runs/file-run.js'
import type { TracedTest } from './trace.js'

// A test of a parser reaches thousands of mutants. Those off the changed lines are a sample.
const mostUnchanged = 150
const mostOnLoading = 30

/** Which tests reach which mutants, and the result of each pair that was tried. */
export class MutationMatrix {
  readonly tests: TracedTest[] = []
  /** Whether existing tests have yet to be added, any of which may catch any mutant. */
  isPartial = false
  readonly resultsOf = memoize((_: TracedTest) => new Map<Mutant, MutantResult>())
  readonly #allReaching = memoize((_: Mutant): TracedTest[] => [])
  readonly #mutantsByTest = new Map<TracedTest, Mutant[]>()

  constructor(readonly mutants: Mutant[]) {}

  add(tests: TracedTest[]): void {
    for (const test of tests) this.tests.push(test)
    this.#mutantsByTest.clear()
    for (const test of tests.filter(({ unusable }) => !unusable))
      for (const mutant of this.#reachedBy(test)) this.#allReaching(mutant).push(test)
  }

  /** The mutants on changed lines. Of those that alter a returned value, only one that is reached fits its type. */
  changed(): Mutant[] {
    const fits = (mutant: Mutant) => mutant.kind !== 'value' || this.testsReaching(mutant).length > 0
    return this.mutants.filter((mutant) => mutant.isOnChangedLine && fits(mutant))
  }

  /** The usable tests that could notice a mutant. */
  testsReaching(mutant: Mutant): TracedTest[] {
    return this.#allReaching(mutant).filter(({ unusable }) => !unusable)
  }

  /** The mutants by which a test is judged, the most informative first. */
  mutantsFor(test: TracedTest): Mutant[] {
    const known = this.#mutantsByTest.get(test)
    if (known) return known
    const changedFiles = new Set(this.mutants.flatMap(({ file, isOnChangedLine }) => (isOnChangedLine ? file : [])))
    const usedFiles = new Set([...test.reach].map((id) => this.mutants[id]?.file))
    // Of a long table, the rows that matter are those that the test names.
    const words = new Set(`${test.name} ${test.definition?.code.match(/'[^']*'/g)}`.match(/\w{2,}/g))
    const isNamed = ({ isInFunction, before }: Mutant) =>
      !isInFunction && before.match(/\w{2,}/g)?.some((word) => words.has(word))
    // The fewer old tests reach a mutant, the likelier it is that a new one has something to add.
    const costOf = (mutant: Mutant) =>
      this.#allReaching(mutant).filter(({ isNew }) => !isNew).length +
      (changedFiles.has(mutant.file) ? 0 : 0.5) +
      (usedFiles.has(mutant.file) ? 0 : 1e6) -
      (isNamed(mutant) ? 2e6 : 0) +
      (mutant.kind === 'logic' ? 0 : 0.25)
    const all = sort(this.#reachedBy(test), costOf, ({ id }) => id)
    const unchanged = all.filter(({ isOnChangedLine }) => !isOnChangedLine)
    const isOwn = ({ id }: Mutant) => test.reach.has(id) || !test.outside.has(id)
    const chosen = [
      ...all.filter(({ isOnChangedLine }) => isOnChangedLine),
      ...unchanged.filter(isOwn).slice(0, mostUnchanged),
      ...unchanged.filter((mutant) => !isOwn(mutant)).slice(0, test.reach.size > 0 ? mostOnLoading : mostUnchanged),
    ]
    this.#mutantsByTest.set(test, chosen)
    return chosen
  }

  isTried(test: TracedTest, mutant: Mutant): boolean {
    return this.resultsOf(test).has(mutant)
  }

  catches(test: TracedTest, mutant: Mutant): boolean {
    return isFailure(this.resultsOf(test).get(mutant))
  }

  #reachedBy(test: TracedTest): Mutant[] {
    // A test that seems to run nothing may be served from a cache that an earlier test filled.
    const isServed =
      test.isNew &&
      test.reach.size === 0 &&
      !test.definition?.mock &&
      test.assertions?.some(({ strength }) => strength === 'value')
    const borrowed = isServed ? this.tests.flatMap((other) => (other.file === test.file ? [...other.reach] : [])) : []
    return [...new Set([...test.reach, ...test.outside, ...borrowed])].flatMap((id) => this.mutants[id] ?? [])
  }
}
