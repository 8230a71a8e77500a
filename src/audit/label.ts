import type { Matrix } from './matrix.js'
import type { Mutant } from './mutants/mutant.js'
import { isFailure, type Result } from './rounds/round.js'
import { type Strength, strongest } from './tests/test-file.js'
import type { Test } from './trace.js'

export const labels = ['useful', 'duplicate', 'over-mocked', 'trivial', 'unknown'] as const
export type Label = (typeof labels)[number]

export interface Judgement {
  label: Label
  reason: string
  /** A mutant that the test catches, and one that it lets through. */
  caught?: Mutant
  survivor?: Mutant
  coveredBy?: Test[]
}

type OnBase = (test: Test) => Result | undefined

const troubles = {
  red: 'It fails with nothing mutated.',
  flaky: 'It is flaky: the same code gave different results.',
  skipped: 'It is skipped.',
  unfinished: 'Its run ended before it did.',
  unwatched: 'It passes as written, but fails once the audit watches it.',
}
const hollowness: Record<Exclude<Strength, 'value'> | 'none', string> = {
  none: 'It executes no assertion.',
  constant: 'What it asserts cannot fail, whatever the code does.',
  presence: 'It asserts only that something exists or has a type.',
  'no-throw': 'It asserts only that nothing is thrown.',
  loose: 'What it asserts holds for wrong results too.',
  called: 'It asserts only whether a mock was called.',
  mock: 'It asserts only on mocks, and notices no change to the logic.',
}
const outOfTime: Judgement = { label: 'unknown', reason: 'The time ran out before its mutants had been tried.' }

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

/** Labels the new tests. Old tests count as kept, and each useful one joins them, so the first of two twins stays. */
export function labelTests(matrix: Matrix, onBase: OnBase): Map<Test, Judgement> {
  const kept = new Set(matrix.tests.filter(({ isNew }) => !isNew))
  // Runners have orders of their own, and a reader goes by the file's.
  const byPlace = (a: Test, b: Test) =>
    a.file.localeCompare(b.file) || (a.definition?.line ?? 0) - (b.definition?.line ?? 0)
  const trials = matrix.tests
    .filter(({ isNew }) => isNew)
    .sort(byPlace)
    .map((test) => new Trial(test, matrix, kept, onBase))
  const judged = new Map<Test, Judgement>()
  // A test that says little never displaces one that says more.
  for (const trial of [
    ...trials.filter(({ isTelling }) => isTelling),
    ...trials.filter(({ isTelling }) => !isTelling),
  ]) {
    const judgement = trial.judge()
    if (judgement.label === 'useful') kept.add(trial.test)
    judged.set(trial.test, judgement)
  }
  return new Map(trials.map(({ test }) => [test, judged.get(test) as Judgement]))
}

class Trial {
  readonly strength: Strength | 'none'
  /** Whether its assertions, by their form or by experiment, tell right results from wrong ones. */
  readonly isTelling: boolean
  readonly #caught: Mutant[]
  readonly #asserted: Mutant[]

  constructor(
    readonly test: Test,
    private readonly matrix: Matrix,
    private readonly kept: Set<Test>,
    private readonly onBase: OnBase,
  ) {
    const rank = ({ kind, isOnChangedLine }: Mutant) =>
      ['logic', 'value', 'removal', 'emptied'].indexOf(kind) + (isOnChangedLine ? 0 : 2.5)
    this.#caught = this.#having(isFailure).sort((a, b) => rank(a) - rank(b) || a.id - b.id)
    this.#asserted = this.#caught.filter((mutant) => matrix.resultsOf(test).get(mutant)?.outcome === 'assertion')
    this.strength = test.assertions ? (strongest(test.assertions.map(({ strength }) => strength)) ?? 'none') : 'value'
    const counts = ({ kind }: Mutant) => (this.strength === 'mock' ? kind === 'logic' : kind !== 'emptied')
    this.isTelling =
      this.strength === 'value' || (!/^(presence|no-throw|called)$/.test(this.strength) && this.#asserted.some(counts))
  }

  judge(): Judgement {
    const { trouble } = this.test
    if (trouble) return { label: 'unknown', reason: troubles[trouble.kind] }
    return this.isTelling ? this.#judgeTelling() : this.#judgeHollow()
  }

  #judgeTelling(): Judgement {
    const { test, matrix } = this
    const crashed =
      this.#asserted.length > 0
        ? this.#having(({ outcome }) => outcome === 'crash').filter(({ kind }) => kind === 'logic')
        : []
    const caught = [...this.#asserted, ...crashed].find((mutant) => this.#isAlone(mutant))
    if (caught) return { label: 'useful', reason: 'It catches a change that no test before it does.', caught }
    if (this.#pinsChange()) return this.#pinning()
    if (!this.#isComplete()) return outOfTime
    const lone = this.#caught.find((mutant) => this.#isAlone(mutant))
    if (lone && this.#asserted.length > 0)
      return { label: 'useful', reason: 'It alone notices a change, though not by an assertion.', caught: lone }
    const coveredBy = this.#cover()
    const shared = this.#asserted.find(({ kind }) => kind !== 'emptied')
    if (shared)
      return {
        label: 'duplicate',
        reason: 'Other tests catch every mutant that it was seen to catch.',
        caught: shared,
        coveredBy,
      }
    if (test.definition?.startsProcess) return this.#elsewhere()
    const survivor = this.#survivor()
    if (test.definition?.mock && this.#asserted.length === 0)
      return {
        label: 'over-mocked',
        reason: 'A mock decides its result: no change to the code makes its assertions fail.',
        survivor,
      }
    if (test.reach.size === 0 && matrix.poolOf(test).every(({ isInFunction }) => !isInFunction))
      return { label: 'unknown', reason: 'It runs no code that could be mutated.' }
    return {
      label: 'unknown',
      reason: 'It asserts on a value, but none of the mutants that were tried bears on that.',
      survivor,
    }
  }

  #judgeHollow(): Judgement {
    const { test, strength } = this
    // A spy is the real output of an emitter or a cache, where a missing statement shows as a call too many.
    const forbids = test.assertions?.some(({ text }) => /\bnot[\W_A-Z]|\b0\b/.test(text))
    const counts = ({ kind, original }: Mutant) =>
      kind === 'logic' ||
      (kind === 'removal' && strength === 'called' && (forbids || /clear|cancel|cache/i.test(original)))
    const alone = this.#caught.filter((mutant) => counts(mutant) && this.#isAlone(mutant))
    const refusal = alone.find((mutant) => mutant.movesRefusal || this.#keptReaching(mutant).length > 0)
    const caught = strength === 'no-throw' ? refusal : alone.find((mutant) => this.#asserted.includes(mutant))
    if (caught)
      return { label: 'useful', reason: 'It asserts little, but catches a change that no other test does.', caught }
    if (strength !== 'constant' && test.reach.size > 0 && this.#pinsChange()) return this.#pinning()
    const before = this.onBase(test)
    if (isFailure(before) && /^(none|no-throw)$/.test(strength) && !showsAbsence(before?.message))
      return { label: 'useful', reason: 'It asserts only that the code runs, and on the base it does not.' }
    if (strength !== 'constant' && !this.#isComplete()) return outOfTime
    if (refusal && strength === 'none')
      return {
        label: 'unknown',
        reason: 'It executes no assertion, but may mean to show that this input is accepted.',
        caught: refusal,
      }
    if (strength === 'none' && test.definition?.waits)
      return { label: 'unknown', reason: 'It executes no assertion, but waits for a callback, which may be its check.' }
    if (strength !== 'constant' && test.definition?.startsProcess && test.reach.size === 0) return this.#elsewhere()
    const survivor = this.#survivor()
    const hadChance = this.#having(({ outcome }) => outcome === 'passed').some(
      ({ id, kind }) => kind !== 'emptied' && test.reach.has(id),
    )
    const isOnMocks = /^(called|mock)$/.test(strength) || (strength === 'loose' && test.definition?.mock && !hadChance)
    if (strength === 'loose' && !isOnMocks && !hadChance)
      return { label: 'unknown', reason: 'It asserts little, and no mutant could show whether that is enough.' }
    return {
      label: isOnMocks ? 'over-mocked' : 'trivial',
      reason: hollowness[strength as keyof typeof hollowness],
      survivor,
    }
  }

  /** Whether it shows what was wrong on the base, and the new tests that do so too are not its match. */
  #pinsChange(): boolean {
    const { outcome, message = '' } = this.onBase(this.test) ?? {}
    const showsCrash = outcome === 'crash' && this.#asserted.length > 0 && !showsAbsence(message)
    if (outcome !== 'assertion' && !showsCrash) return false
    const rivals = [...this.kept].filter((other) => other.isNew && isFailure(this.onBase(other)))
    const isMissedBy = (mutant: Mutant) => (other: Test) =>
      !this.matrix.catches(other, mutant) && (this.matrix.isTried(other, mutant) || !other.reach.has(mutant.id))
    return (
      rivals.length === 0 || this.#asserted.some((mutant) => mutant.isOnChangedLine && rivals.every(isMissedBy(mutant)))
    )
  }

  #pinning(): Judgement {
    const reason = 'It fails on the base, so it pins this change, in a way that no test before it does.'
    return { label: 'useful', reason, caught: this.#asserted[0] }
  }

  #elsewhere(): Judgement {
    return {
      label: 'unknown',
      reason: 'Its subject seems to run in another process, where mutants are not switched on.',
    }
  }

  #having(isWanted: (result: Result) => boolean): Mutant[] {
    return [...this.matrix.resultsOf(this.test)].flatMap(([mutant, result]) => (isWanted(result) ? mutant : []))
  }

  #keptReaching(mutant: Mutant): Test[] {
    return this.matrix.reachersOf(mutant).filter((other) => this.kept.has(other))
  }

  /** Whether every kept test is known to let a mutant through. */
  #isAlone(mutant: Mutant): boolean {
    return this.#keptReaching(mutant).every(
      (other) => this.matrix.isTried(other, mutant) && !this.matrix.catches(other, mutant),
    )
  }

  #isComplete(): boolean {
    const { matrix, test } = this
    const isCompared = (mutant: Mutant) =>
      this.#isAlone(mutant) || this.#keptReaching(mutant).some((other) => matrix.catches(other, mutant))
    return matrix.poolOf(test).every((mutant) => matrix.isTried(test, mutant)) && this.#caught.every(isCompared)
  }

  /** A few kept tests that together catch what this one does. */
  #cover(): Test[] {
    const cover: Test[] = []
    for (let left = this.#caught; left.length > 0; ) {
      const scores = new Map<Test, number>()
      for (const mutant of left)
        for (const other of this.#keptReaching(mutant))
          if (this.matrix.catches(other, mutant)) scores.set(other, (scores.get(other) ?? 0) + 1)
      const likeness = (other: Test) =>
        (other.file === this.test.file ? 0 : 1) + Math.abs(other.reach.size - this.test.reach.size)
      const [best] = [...scores].sort(([a, first], [b, second]) => second - first || likeness(a) - likeness(b))[0] ?? []
      if (!best) break
      cover.push(best)
      left = left.filter((mutant) => !this.matrix.catches(best, mutant))
    }
    return cover
  }

  /** Best is one that the test runs, and that is known to break the code because another test's assertion says so. */
  #survivor(): Mutant | undefined {
    const { matrix, test } = this
    const isBreaking = (mutant: Mutant) =>
      matrix.reachersOf(mutant).some((other) => matrix.resultsOf(other).get(mutant)?.outcome === 'assertion')
    const worth = (mutant: Mutant) =>
      (isBreaking(mutant) ? 4 : 0) + (mutant.kind === 'value' ? 2 : 0) + (mutant.isOnChangedLine ? 1 : 0)
    const passed = this.#having(({ outcome }) => outcome === 'passed').filter(({ id }) => test.reach.has(id))
    return passed.sort((a, b) => worth(b) - worth(a) || a.id - b.id)[0]
  }
}
