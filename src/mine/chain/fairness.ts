import { changedPaths, suiteOwner } from '../../store/index.js'
import { isCompiledLanguage, languageOf } from '../../support/index.js'
import type { TestExcerpt } from '../code/source-index.js'
import { passes, type TreeResults } from '../environment/results.js'
import { isTold, type Need } from '../requests/need.js'
import { type CommitRange, endsOf, type StepSpan } from '../steps/commit-range.js'
import { type Exclusion, type TestTracker, type TestVersion, type TrackedTest, timesItself } from './test-tracker.js'

/** What is known of one step, before its request is final. */
export interface StepFacts {
  id: string
  ledger: TestTracker
  /** The tests that pass on the reference, and that can be relied on. */
  passing: TestVersion[]
  own: Set<string>
  /** What the reference has and the start tree lacks. */
  needs: Need[]
  /** Imports, helpers and data, without which no test of their file runs. */
  shared: TestExcerpt[]
  /** All that the agent has been told. */
  requests: string
  /** The step's test files on the start tree, and on the reference without the gaps that nobody asked for. */
  onStart: TreeResults
  onLean?: TreeResults
}

export interface Ruling {
  entries: TrackedTest[]
  excluded: (Exclusion & Pick<TestVersion, 'print'>)[]
  /** What the request has to be mended with. */
  untold: Need[]
  timed: string[]
}

const needsGap = 'it needs a change that no request asks for'
const onClock = 'it asserts on the clock'

/** Decides which tests an agent can fairly be held to after a step, and what it must be told for that. */
export function rule(given: StepFacts): Ruling {
  const { id, ledger, passing, own, requests, shared } = given
  const open = given.needs.filter((need) => !isTold(need, requests))
  const used = new Map<TestExcerpt, Need[]>()
  const needsOf = (passage: TestExcerpt) => {
    const needs = used.get(passage) ?? open.filter((need) => need.isUsedBy(passage))
    used.set(passage, needs)
    return needs
  }
  const untold = new Set(shared.flatMap(needsOf))
  const objectionTo = ({ body }: TestVersion) => {
    const hidden = needsOf(body).find((need) => need.isPrivate && !untold.has(need))
    return hidden ? `it needs a private name: ${hidden.words[0]}` : timesItself(body) ? onClock : undefined
  }
  const ownTests = passing.filter((test) => own.has(test.id))
  // A step with nothing else to go by keeps such tests, and its request gives the names.
  const fair = ownTests.filter((test) => !objectionTo(test))
  const kept = new Set(fair.length > 0 ? fair : ownTests)
  for (const { body } of kept) for (const need of needsOf(body)) untold.add(need)

  const ruling: Ruling = {
    entries: [],
    excluded: [],
    untold: [...untold],
    timed: [...kept].filter(({ body }) => timesItself(body)).map((test) => test.id),
  }
  for (const test of passing) {
    const same = ledger.same(test)
    if (!own.has(test.id) && !same && ledger.barred.has(test.print)) continue
    const missing = () => needsOf(test.body).find((need) => !untold.has(need))
    const reason = own.has(test.id)
      ? !kept.has(test) && objectionTo(test)
      : same
        ? given.onLean?.tests.get(test.id)?.outcome === 'failed'
          ? needsGap
          : timesItself(test.body) && onClock
        : (objectionTo(test) ?? doubtAbout(test, given, missing()))
    if (reason) ruling.excluded.push({ test: test.id, reason, print: test.print })
    else
      ruling.entries.push({
        ...test,
        owner: own.has(test.id) ? id : ((same ?? ledger.entries.get(test.id))?.owner ?? suiteOwner),
      })
  }
  return ruling
}

/** A new or changed test that passes before its step may rest on behaviour that no request ever asked for. */
function doubtAbout(
  { id, file }: TestVersion,
  { ledger, onStart, onLean }: StepFacts,
  missing: Need | undefined,
): string | undefined {
  if (passes(onStart, id)) return undefined
  if (missing) return `it needs ${missing.words[0]}, which no request gives`
  const hasRun = [...(onLean?.tests.values() ?? [])].some((test) => test.file === file)
  if (onLean && hasRun && !passes(onLean, id)) return needsGap
  return ledger.entries.has(id) ? undefined : 'it passes before its step, but is not known to pass on the start tree'
}

/** The parts of a step's changed test files that are in no test. In a compiled language every line has to compile. */
export async function sharedPassages(
  { dig, library, paths }: CommitRange,
  span: StepSpan,
  after: TreeResults,
): Promise<TestExcerpt[]> {
  const [old, now] = await endsOf(dig.trees, span)
  const changed = changedPaths(old, now).filter((path) => now.has(path) && paths.isTest(path))
  return Promise.all(
    changed.map(async (path) => {
      const rest = await library.readOutsideTests(now, path, [...after.tests.values()])
      const language = languageOf(path)
      if (!language) return { ...rest, names: new Set<string>() }
      return isCompiledLanguage(language)
        ? { ...(await library.readOutsideTests(now, path, [])), strings: rest.strings }
        : rest
    }),
  )
}
