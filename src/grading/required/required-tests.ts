import type { Step } from '../../plan/index.js'
import { type StartResults, suiteOwner, type Verdict } from '../../store/index.js'
import { groupIds, idSet, listIds, pathMatcher, type TestRef, testIdMatcher } from '../../test-environment/index.js'
import type { KeptStep } from '../context.js'

export interface RequiredTest extends TestRef {
  /** A step's id, or the suite. */
  owner: string
}

/** What the suite and the earlier steps require of a snapshot. */
export interface RequiredTests {
  tests: Map<string, RequiredTest>
  /** The project's tests that passed on the last accepted tree as it was delivered, the agents' own included. */
  delivered: Map<string, TestRef>
  /** Earlier versions of those that still have to pass, oldest first. */
  pinned: (NonNullable<Verdict['pinned']> & { moves: NonNullable<Verdict['moves']> })[]
  /** Whether a test came from the start tree or the plan, so that a sealed version of its file speaks for it. */
  isPlanned(id: string): boolean
  /** Every test seen so far, required or not. */
  known: Set<string>
  /** Earlier steps whose checks have not been retired. */
  steps: Step[]
  /** Test files of a failed step that was carried on, which have never run far enough to name their tests. */
  unnamed: { step: Step; file: string }[]
  /** Whether a `Replaces` cell names this file. */
  isRetiredFile(file: string): boolean
  /** Whether a `Replaces` cell names this test. */
  isRetiredTest(id: string): boolean
}

/** `steps` are those in force, in the plan's order. The one being graded is among them, but not among `kept`. */
export function collectRequiredTests(startResults: StartResults, kept: KeptStep[], steps: Step[]): RequiredTests {
  const planned = idSet(startResults.passed, startResults.failed, ...kept.map(({ verdict }) => verdict.tests))
  const patterns = steps.flatMap(({ replaces }) => replaces.patterns)
  return {
    ...collectOwnedTests(startResults, kept, steps),
    ...followSuite(startResults, kept, steps, planned),
    isPlanned: (id) => planned.has(id),
    isRetiredFile: pathMatcher(patterns),
    isRetiredTest: testIdMatcher(patterns),
  }
}

/** The part of `collectRequiredTests` that says which tests must pass, and whose they are. */
export function collectOwnedTests(
  startResults: StartResults,
  kept: KeptStep[],
  steps: Step[],
): Pick<RequiredTests, 'tests' | 'known' | 'steps' | 'unnamed'> {
  const required = new Map<string, RequiredTest>()
  const notPassingAtStart = idSet(startResults.failed, startResults.skipped)
  const known = new Set(notPassingAtStart)
  const add = (tests: TestRef[], owner: string) => {
    for (const test of tests) {
      required.set(test.id, { id: test.id, file: test.file, owner })
      known.add(test.id)
    }
  }
  const live = new Map<string, Step>()
  let unnamed: RequiredTests['unnamed'] = []
  if (!steps[0]?.ledger) add(listIds(startResults.passed), suiteOwner)
  for (const step of steps) {
    for (const id of step.ledger?.retired ?? []) required.delete(id)
    for (const test of step.ledger?.added ?? []) {
      // What does not pass on the start tree on this machine is no fault of any step.
      const failsHere = step === steps[0] && test.owner === suiteOwner && notPassingAtStart.has(test.id)
      if (!failsHere) add([test], test.owner)
    }
    const { steps: replaced, patterns } = step.replaces
    if (replaced.length + patterns.length > 0 || step.surface) {
      const { isRetiredFile, isRetiredTest } = retirementsOf(step)
      for (const { id, file, owner } of required.values()) {
        if (replaced.includes(owner) || isRetiredFile(file) || isRetiredTest(id)) required.delete(id)
      }
    }
    for (const id of replaced) live.delete(id)
    unnamed = unnamed.filter((entry) => live.has(entry.step.id) && !retirementsOf(step).isRetiredFile(entry.file))
    const at = kept.findIndex((entry) => entry.step === step.id)
    const verdict = kept[at]?.verdict
    if (!verdict) continue
    live.set(step.id, step)
    if (step.ledger) continue
    // A step that waited may have been kept after this one. It then has the last word on the suite.
    const later = kept
      .slice(at + 1)
      .filter((entry) => live.has(entry.step))
      .map((entry) => entry.verdict)
    const rejoined = idSet(...later.map(({ joined }) => joined))
    const letGo = new Set(later.flatMap(({ retired }) => retired))
    for (const id of verdict.retired) if (!rejoined.has(id)) required.delete(id)
    add(listIds(verdict.joined), suiteOwner)
    for (const id of idSet(verdict.joined)) if (letGo.has(id)) required.delete(id)
    add(listIds(verdict.tests), step.id)
    unnamed.push(...Object.entries(verdict.tests).flatMap(([file, ids]) => (ids.length > 0 ? [] : [{ step, file }])))
  }
  return { tests: required, known, steps: [...live.values()], unnamed }
}

function retirementsOf({ replaces: { patterns }, surface }: Step) {
  const [deleted, isNamed] = [new Set(surface?.deleted), pathMatcher(patterns)]
  return { isRetiredFile: (file: string) => deleted.has(file) || isNamed(file), isRetiredTest: testIdMatcher(patterns) }
}

/** Each verdict tells how the suite differs from that of the step kept before it, so they count in the order of keeping. */
function followSuite(startResults: StartResults, kept: KeptStep[], steps: Step[], planned: Set<string>) {
  const delivered = new Map(listIds(startResults.passed).map((test) => [test.id, test]))
  let pinned: RequiredTests['pinned'] = []
  const places = new Map(kept.map(({ step }, at) => [step, at]))
  const placeOf = ({ id }: Step) => places.get(id) ?? kept.length
  for (const step of steps.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    const { isRetiredFile, isRetiredTest } = retirementsOf(step)
    const isRetired = ({ id, file }: TestRef) => isRetiredFile(file) || isRetiredTest(id)
    if (step.replaces.patterns.length > 0 || step.surface)
      for (const test of delivered.values()) if (isRetired(test)) delivered.delete(test.id)
    const isCurrent = (test: TestRef) =>
      !isRetired(test) && !(planned.has(test.id) && step.files.some(({ to }) => to === test.file))
    pinned = pinned.map((pin) => ({
      ...pin,
      paths: pin.paths.filter((path) => !isRetiredFile(path)),
      tests: groupIds(listIds(pin.tests).filter(isCurrent)),
    }))
    const verdict = kept[placeOf(step)]?.verdict
    if (!verdict || step.ledger) continue
    for (const id of verdict.suite?.removed ?? verdict.retired) delivered.delete(id)
    for (const test of listIds(verdict.suite?.added ?? verdict.joined)) delivered.set(test.id, test)
    if (verdict.pinned) pinned.push({ ...verdict.pinned, moves: [] })
    pinned = verdict.unpins
      ? (verdict.pins ?? []).map((pin) => ({ ...pin, moves: [] }))
      : pinned.map((pin) => ({ ...pin, moves: [...pin.moves, ...(verdict.moves ?? [])] }))
  }
  return { delivered, pinned }
}
