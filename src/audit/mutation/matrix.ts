import type { Mutant } from '../mutants/mutant.js'
import { isFailure, type MutantResult } from '../runs/file-run.js'
import type { TracedTest } from './trace.js'

// A test of a parser reaches thousands of mutants. Those off the changed lines are a sample.
const mostUnchanged = 150
const mostOnLoading = 30

/** Which tests reach which mutants, and how each pair has fared. */
export class MutationMatrix {
  readonly tests: TracedTest[] = []
  /** Whether existing tests have yet to be added, any of which may catch any mutant. */
  isPartial = false
  readonly #results = new Map<TracedTest, Map<Mutant, MutantResult>>()
  readonly #testsByMutant = new Map<Mutant, TracedTest[]>()
  readonly #mutantsByTest = new Map<TracedTest, Mutant[]>()

  constructor(readonly mutants: Mutant[]) {}

  add(tests: TracedTest[]): void {
    for (const test of tests) this.tests.push(test)
    this.#mutantsByTest.clear()
    for (const test of tests.filter(({ unusable }) => !unusable)) {
      for (const mutant of this.#reachedBy(test)) {
        if (!this.#testsByMutant.has(mutant)) this.#testsByMutant.set(mutant, [])
        this.#testsByMutant.get(mutant)?.push(test)
      }
    }
  }

  /** The mutants on changed lines. Of the shifts of a returned value, only one that is reached fits its type. */
  changed(): Mutant[] {
    return this.mutants.filter(
      (each) => each.isOnChangedLine && (each.kind !== 'value' || this.testsReaching(each).length > 0),
    )
  }

  /** The sound tests that could notice a mutant. */
  testsReaching(mutant: Mutant): TracedTest[] {
    return this.#testsByMutant.get(mutant)?.filter(({ unusable }) => !unusable) ?? []
  }

  /** The mutants by which a test is judged, the most telling first. */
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
      (this.#testsByMutant.get(mutant)?.filter(({ isNew }) => !isNew).length ?? 0) +
      (changedFiles.has(mutant.file) ? 0 : 0.5) +
      (usedFiles.has(mutant.file) ? 0 : 1e6) -
      (isNamed(mutant) ? 2e6 : 0) +
      (mutant.kind === 'logic' ? 0 : 0.25)
    const ranked = this.#reachedBy(test).map((mutant) => ({ mutant, cost: costOf(mutant) }))
    const all = ranked.sort((a, b) => a.cost - b.cost || a.mutant.id - b.mutant.id).map(({ mutant }) => mutant)
    const unchanged = all.filter(({ isOnChangedLine }) => !isOnChangedLine)
    const isOwn = ({ id }: Mutant) => test.reach.has(id) || !test.outside.has(id)
    const pool = [
      ...all.filter(({ isOnChangedLine }) => isOnChangedLine),
      ...unchanged.filter(isOwn).slice(0, mostUnchanged),
      ...unchanged.filter((mutant) => !isOwn(mutant)).slice(0, test.reach.size > 0 ? mostOnLoading : mostUnchanged),
    ]
    this.#mutantsByTest.set(test, pool)
    return pool
  }

  resultsOf(test: TracedTest): Map<Mutant, MutantResult> {
    if (!this.#results.has(test)) this.#results.set(test, new Map())
    return this.#results.get(test) as Map<Mutant, MutantResult>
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
