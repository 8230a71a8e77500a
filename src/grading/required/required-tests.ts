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
  const required = new Map<string, RequiredTest>()
  const notPassingAtStart = idSet(startResults.failed, startResults.skipped)
  const known = new Set(notPassingAtStart)
  const add = (tests: TestRef[], owner: string) => {
    for (const test of tests) {
      required.set(test.id, { ...test, owner })
      known.add(test.id)
    }
  }
  const delivered = new Map(listIds(startResults.passed).map((test) => [test.id, test]))
  const planned = idSet(startResults.passed, startResults.failed, ...kept.map(({ verdict }) => verdict.tests))
  let pinned: RequiredTests['pinned'] = []
  let live: Step[] = []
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
    const deleted = new Set(step.surface?.deleted)
    const [isNamed, isRetiredTest] = [pathMatcher(patterns), testIdMatcher(patterns)]
    const isRetiredFile = (file: string) => deleted.has(file) || isNamed(file)
    if (replaced.length + patterns.length > 0 || step.surface) {
      for (const { id, file, owner } of required.values()) {
        if (replaced.includes(owner) || isRetiredFile(file) || isRetiredTest(id)) required.delete(id)
      }
      for (const { id, file } of delivered.values()) if (isRetiredFile(file) || isRetiredTest(id)) delivered.delete(id)
    }
    const isCurrent = ({ id, file }: TestRef) =>
      !isRetiredFile(file) && !isRetiredTest(id) && !(planned.has(id) && step.files.some(({ to }) => to === file))
    pinned = pinned.map((pin) => ({ ...pin, tests: groupIds(listIds(pin.tests).filter(isCurrent)) }))
    live = live.filter(({ id }) => !replaced.includes(id))
    unnamed = unnamed.filter((entry) => live.includes(entry.step) && !isRetiredFile(entry.file))
    const verdict = kept.find((entry) => entry.step === step.id)?.verdict
    if (!verdict) continue
    live.push(step)
    if (step.ledger) continue
    for (const id of verdict.retired) required.delete(id)
    add(listIds(verdict.joined), suiteOwner)
    for (const id of verdict.suite?.removed ?? verdict.retired) delivered.delete(id)
    for (const test of listIds(verdict.suite?.added ?? verdict.joined)) delivered.set(test.id, test)
    if (verdict.pinned) pinned.push({ ...verdict.pinned, moves: [] })
    pinned = verdict.unpins
      ? (verdict.pins ?? []).map((pin) => ({ ...pin, moves: [] }))
      : pinned.map((pin) => ({ ...pin, moves: [...pin.moves, ...(verdict.moves ?? [])] }))
    add(listIds(verdict.tests), step.id)
    unnamed.push(...Object.entries(verdict.tests).flatMap(([file, ids]) => (ids.length > 0 ? [] : [{ step, file }])))
  }
  const patterns = steps.flatMap(({ replaces }) => replaces.patterns)
  return {
    tests: required,
    delivered,
    pinned,
    isPlanned: (id) => planned.has(id),
    known,
    steps: live,
    unnamed,
    isRetiredFile: pathMatcher(patterns),
    isRetiredTest: testIdMatcher(patterns),
  }
}
