import type { Mutant } from '../mutants/mutant.js'
import type { Matrix } from '../mutation/matrix.js'
import type { TracedTest } from '../mutation/trace.js'
import type { Strength } from '../tests/test-file.js'
import { type OnBase, TestEvidence } from './test-evidence.js'

export const labels = ['useful', 'duplicate', 'over-mocked', 'trivial', 'unknown'] as const
export type Label = (typeof labels)[number]

export interface LabelDecision {
  label: Label
  reason: string
  /** A mutant that the test catches, and one that it lets through. */
  caught?: Mutant
  survivor?: Mutant
  coveredBy?: TracedTest[]
}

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
const outOfTime: LabelDecision = { label: 'unknown', reason: 'The time ran out before its mutants had been tried.' }
const elsewhere: LabelDecision = {
  label: 'unknown',
  reason: 'Its subject seems to run in another process, where mutants are not switched on.',
}

/** Labels the new tests. Old tests count as kept, and each useful one joins them, so the first of two twins stays. */
export function labelTests(matrix: Matrix, onBase: OnBase): Map<TracedTest, LabelDecision> {
  const kept = new Set(matrix.tests.filter(({ isNew }) => !isNew))
  // Runners have orders of their own, and a reader goes by the file's.
  const byPlace = (a: TracedTest, b: TracedTest) =>
    a.file.localeCompare(b.file) || (a.definition?.line ?? 0) - (b.definition?.line ?? 0)
  const trials = matrix.tests
    .filter(({ isNew }) => isNew)
    .sort(byPlace)
    .map((test) => new TestEvidence(test, matrix, kept, onBase))
  const judged = new Map<TracedTest, LabelDecision>()
  // A test that says little never displaces one that says more.
  for (const trial of [
    ...trials.filter(({ isTelling }) => isTelling),
    ...trials.filter(({ isTelling }) => !isTelling),
  ]) {
    const judgement = judge(trial)
    if (judgement.label === 'useful') kept.add(trial.test)
    judged.set(trial.test, judgement)
  }
  return new Map(trials.map(({ test }) => [test, judged.get(test) as LabelDecision]))
}

function judge(trial: TestEvidence): LabelDecision {
  const { trouble } = trial.test
  if (trouble) return { label: 'unknown', reason: troubles[trouble.kind] }
  return trial.isTelling ? judgeTelling(trial) : judgeHollow(trial)
}

function judgeTelling(trial: TestEvidence): LabelDecision {
  const { test, matrix } = trial
  const crashed =
    trial.asserted.length > 0
      ? trial.having(({ outcome }) => outcome === 'crash').filter(({ kind }) => kind === 'logic')
      : []
  const caught = [...trial.asserted, ...crashed].find((mutant) => trial.isAlone(mutant))
  if (caught) return { label: 'useful', reason: 'It catches a change that no test before it does.', caught }
  if (trial.pinsChange()) return pinning(trial)
  if (!trial.isComplete()) return outOfTime
  const lone = trial.caught.find((mutant) => trial.isAlone(mutant))
  if (lone && trial.asserted.length > 0)
    return { label: 'useful', reason: 'It alone notices a change, though not by an assertion.', caught: lone }
  const coveredBy = trial.cover()
  const shared = trial.asserted.find(({ kind }) => kind !== 'emptied')
  if (shared)
    return {
      label: 'duplicate',
      reason: 'Other tests catch every mutant that it was seen to catch.',
      caught: shared,
      coveredBy,
    }
  if (test.definition?.startsProcess) return elsewhere
  const survivor = trial.survivor()
  if (test.definition?.mock && trial.asserted.length === 0)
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

function judgeHollow(trial: TestEvidence): LabelDecision {
  const { test, strength } = trial
  // A spy is the real output of an emitter or a cache, where a missing statement shows as a call too many.
  const forbids = test.assertions?.some(({ text }) => /\bnot[\W_A-Z]|\b0\b/.test(text))
  const counts = ({ kind, original }: Mutant) =>
    kind === 'logic' ||
    (kind === 'removal' && strength === 'called' && (forbids || /clear|cancel|cache/i.test(original)))
  const alone = trial.caught.filter((mutant) => counts(mutant) && trial.isAlone(mutant))
  const refusal = alone.find((mutant) => mutant.movesRefusal || trial.keptReaching(mutant).length > 0)
  const caught = strength === 'no-throw' ? refusal : alone.find((mutant) => trial.asserted.includes(mutant))
  if (caught)
    return { label: 'useful', reason: 'It asserts little, but catches a change that no other test does.', caught }
  if (strength !== 'constant' && test.reach.size > 0 && trial.pinsChange()) return pinning(trial)
  if (/^(none|no-throw)$/.test(strength) && trial.breaksBase())
    return { label: 'useful', reason: 'It asserts only that the code runs, and on the base it does not.' }
  if (strength !== 'constant' && !trial.isComplete()) return outOfTime
  if (refusal && strength === 'none')
    return {
      label: 'unknown',
      reason: 'It executes no assertion, but may mean to show that this input is accepted.',
      caught: refusal,
    }
  if (strength === 'none' && test.definition?.waits)
    return { label: 'unknown', reason: 'It executes no assertion, but waits for a callback, which may be its check.' }
  if (strength !== 'constant' && test.definition?.startsProcess && test.reach.size === 0) return elsewhere
  const survivor = trial.survivor()
  const hadChance = trial
    .having(({ outcome }) => outcome === 'passed')
    .some(({ id, kind }) => kind !== 'emptied' && test.reach.has(id))
  const isOnMocks = /^(called|mock)$/.test(strength) || (strength === 'loose' && test.definition?.mock && !hadChance)
  if (strength === 'loose' && !isOnMocks && !hadChance)
    return { label: 'unknown', reason: 'It asserts little, and no mutant could show whether that is enough.' }
  return {
    label: isOnMocks ? 'over-mocked' : 'trivial',
    reason: hollowness[strength as keyof typeof hollowness],
    survivor,
  }
}

function pinning({ asserted }: TestEvidence): LabelDecision {
  const reason = 'It fails on the base, so it pins this change, in a way that no test before it does.'
  return { label: 'useful', reason, caught: asserted[0] }
}
