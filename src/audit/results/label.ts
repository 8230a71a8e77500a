import type { Mutant } from '../mutants/mutant.js'
import type { MutationMatrix } from '../mutation/matrix.js'
import type { TracedTest } from '../mutation/trace.js'
import type { AssertionStrength } from '../tests/test-file.js'
import { type OnBase, TestEvidence } from './test-evidence.js'

export const labels = ['useful', 'duplicate', 'over-mocked', 'trivial', 'unknown'] as const
export type TestLabel = (typeof labels)[number]

export interface LabelDecision {
  label: TestLabel
  reason: string
  /** A mutant that the test catches, and one that it lets through. */
  caught?: Mutant
  survivor?: Mutant
  coveredBy?: TracedTest[]
}

type Cited = Pick<LabelDecision, 'caught' | 'survivor'>
const useful = (reason: string, cited?: Cited): LabelDecision => ({ label: 'useful', reason, ...cited })
const unknown = (reason: string, cited?: Cited): LabelDecision => ({ label: 'unknown', reason, ...cited })

const unusableReasons = {
  failing: 'It fails with nothing mutated.',
  flaky: 'It is flaky: the same code gave different results.',
  skipped: 'It is skipped.',
  unfinished: 'Its run ended before it did.',
  'broken-by-audit': 'It passes as written, but fails once the audit watches it.',
}
const weakReasons: Record<Exclude<AssertionStrength, 'value'> | 'none', string> = {
  none: 'It executes no assertion.',
  constant: 'What it asserts cannot fail, whatever the code does.',
  presence: 'It asserts only that something exists or has a type.',
  'no-throw': 'It asserts only that nothing is thrown.',
  loose: 'What it asserts holds for wrong results too.',
  called: 'It asserts only whether a mock was called.',
  mock: 'It asserts only on mocks, and notices no change to the logic.',
}
const outOfTime = unknown('The time ran out before its mutants had been tried.')
const inAnotherProcess = unknown('Its subject seems to run in another process, where mutants are not switched on.')

/** Labels the new tests. Old tests count as kept, and each useful one joins them, so the first of two duplicates stays. */
export function labelTests(matrix: MutationMatrix, onBase: OnBase): Map<TracedTest, LabelDecision> {
  const kept = new Set(matrix.tests.filter(({ isNew }) => !isNew))
  // Runners have orders of their own, and a reader goes by the file's.
  const byPlace = (a: TracedTest, b: TracedTest) =>
    a.file.localeCompare(b.file) || (a.definition?.line ?? 0) - (b.definition?.line ?? 0)
  const evidences = matrix.tests
    .filter(({ isNew }) => isNew)
    .sort(byPlace)
    .map((test) => new TestEvidence(test, matrix, kept, onBase))
  const decisions = new Map<TracedTest, LabelDecision>()
  // Strong tests go first, so that a weak one never makes a strong one its duplicate.
  for (const evidence of evidences.toSorted((a, b) => Number(b.isStrong) - Number(a.isStrong))) {
    const decision = decideLabel(evidence)
    if (decision.label === 'useful') kept.add(evidence.test)
    decisions.set(evidence.test, decision)
  }
  return new Map(evidences.map(({ test }) => [test, decisions.get(test) as LabelDecision]))
}

function decideLabel(evidence: TestEvidence): LabelDecision {
  const { unusable } = evidence.test
  if (unusable) return unknown(unusableReasons[unusable.kind])
  return evidence.isStrong ? labelStrongTest(evidence) : labelWeakTest(evidence)
}

function labelStrongTest(evidence: TestEvidence): LabelDecision {
  const { test, matrix } = evidence
  const crashed =
    evidence.asserted.length > 0 ? evidence.withOutcome('crash').filter(({ kind }) => kind === 'logic') : []
  const caught = [...evidence.asserted, ...crashed].find((mutant) => evidence.isAlone(mutant))
  if (caught) return useful('It catches a change that no test before it does.', { caught })
  if (evidence.pinsChange()) return pinsChangeDecision(evidence)
  if (!evidence.isComplete()) return outOfTime
  const lone = evidence.caught.find((mutant) => evidence.isAlone(mutant))
  if (lone && evidence.asserted.length > 0)
    return useful('It alone notices a change, though not by an assertion.', { caught: lone })

  const shared = evidence.asserted.find(({ kind }) => kind !== 'emptied')
  const reason = 'Other tests catch every mutant that it was seen to catch.'
  if (shared) return { label: 'duplicate', reason, caught: shared, coveredBy: evidence.findCoveringTests() }
  if (test.definition?.startsProcess) return inAnotherProcess
  const survivor = evidence.findSurvivor()
  const mockDecides = 'A mock decides its result: no change to the code makes its assertions fail.'
  if (test.definition?.mock && evidence.asserted.length === 0)
    return { label: 'over-mocked', reason: mockDecides, survivor }
  if (test.reach.size === 0 && matrix.mutantsFor(test).every(({ isInFunction }) => !isInFunction))
    return unknown('It runs no code that could be mutated.')
  return unknown('It asserts on a value, but none of the mutants that were tried bears on that.', { survivor })
}

function labelWeakTest(evidence: TestEvidence): LabelDecision {
  const { test, strength } = evidence
  // A spy is the real output of an emitter or a cache, where a missing statement shows as a call too many.
  const forbids = test.assertions?.some(({ text }) => /\bnot[\W_A-Z]|\b0\b/.test(text))
  const counts = ({ kind, original }: Mutant) =>
    kind === 'logic' ||
    (kind === 'removal' && strength === 'called' && (forbids || /clear|cancel|cache/i.test(original)))
  const alone = evidence.caught.filter((mutant) => counts(mutant) && evidence.isAlone(mutant))
  const refusal = alone.find((mutant) => mutant.movesRefusal || evidence.keptReaching(mutant).length > 0)
  const caught = strength === 'no-throw' ? refusal : alone.find((mutant) => evidence.asserted.includes(mutant))
  if (caught) return useful('It asserts little, but catches a change that no other test does.', { caught })
  if (strength !== 'constant' && test.reach.size > 0 && evidence.pinsChange()) return pinsChangeDecision(evidence)
  if (/^(none|no-throw)$/.test(strength) && evidence.breaksBase())
    return useful('It asserts only that the code runs, and on the base it does not.')
  if (strength !== 'constant' && !evidence.isComplete()) return outOfTime
  if (refusal && strength === 'none')
    return unknown('It executes no assertion, but may mean to show that this input is accepted.', { caught: refusal })
  if (strength === 'none' && test.definition?.waits)
    return unknown('It executes no assertion, but waits for a callback, which may be its check.')
  if (strength !== 'constant' && test.definition?.startsProcess && test.reach.size === 0) return inAnotherProcess
  const survivor = evidence.findSurvivor()
  const hadChance = evidence.withOutcome('passed').some(({ id, kind }) => kind !== 'emptied' && test.reach.has(id))
  const isOnMocks = /^(called|mock)$/.test(strength) || (strength === 'loose' && test.definition?.mock && !hadChance)
  if (strength === 'loose' && !isOnMocks && !hadChance)
    return unknown('It asserts little, and no mutant could show whether that is enough.')
  const reason = weakReasons[strength as keyof typeof weakReasons]
  return { label: isOnMocks ? 'over-mocked' : 'trivial', reason, survivor }
}

function pinsChangeDecision({ asserted }: TestEvidence): LabelDecision {
  const reason = 'It fails on the base, so it pins this change, in a way that no test before it does.'
  return { label: 'useful', reason, caught: asserted[0] }
}
