import { changedPaths, suiteOwner } from '../../store/index.js'
import { isCompiledLanguage, languageOf, memoize } from '../../support/index.js'
import type { TestExcerpt } from '../code/source-index.js'
import { passes, type TreeResults } from '../environment/results.js'
import { isTold, type Need } from '../requests/needs.js'
import { type CommitRange, readEnds, type StepSpan } from '../steps/commit-range.js'
import {
  assertsOnClock,
  type ExcludedTest,
  type TestTracker,
  type TestVersion,
  type TrackedTest,
} from './test-tracker.js'

/** What is known of one step, before its request is final. */
export interface StepFacts {
  id: string
  tracker: TestTracker
  /** The tests that pass on the reference, and that can be relied on. */
  reliable: TestVersion[]
  /** The ids of the tests that the step makes pass. */
  own: Set<string>
  /** What the reference has and the start tree lacks. */
  needs: Need[]
  /** Imports, helpers and data, without which no test of their file runs. */
  shared: TestExcerpt[]
  /** All that the agent has been told. */
  requests: string
  /** How the step's test files run on the start tree, and on the reference without the commits that no request asks for. */
  onStartTree: TreeResults
  withoutGaps?: TreeResults
}

export interface FairnessDecision {
  required: TrackedTest[]
  excluded: (ExcludedTest & Pick<TestVersion, 'fingerprint'>)[]
  /** What must be added to the request. */
  untold: Need[]
  reliesOnClock: boolean
}

const needsGap = 'it needs a change that no request asks for'
const onClock = 'it asserts on the clock'

/** Decides which tests an agent can fairly be held to after a step, and what it must be told for that. */
export function decideFairTests(given: StepFacts): FairnessDecision {
  const { id, tracker, reliable, own, requests, shared } = given
  const open = given.needs.filter((need) => !isTold(need, requests))
  const needsUsedBy = memoize((excerpt: TestExcerpt) => open.filter((need) => need.isUsedBy(excerpt)))
  const untold = new Set(shared.flatMap(needsUsedBy))
  const whyUnfair = ({ body }: TestVersion) => {
    const hidden = needsUsedBy(body).find((need) => need.isPrivate && !untold.has(need))
    return hidden ? `it needs a private name: ${hidden.words[0]}` : assertsOnClock(body) ? onClock : undefined
  }
  const ownTests = reliable.filter((test) => own.has(test.id))
  // A step with nothing else to go by keeps such tests, and its request gives the names.
  const fair = ownTests.filter((test) => !whyUnfair(test))
  const kept = new Set(fair.length > 0 ? fair : ownTests)
  for (const { body } of kept) for (const need of needsUsedBy(body)) untold.add(need)

  const whyExcluded = (test: TestVersion, isUnchanged: boolean) => {
    if (own.has(test.id)) return !kept.has(test) && whyUnfair(test)
    if (!isUnchanged) {
      const missing = needsUsedBy(test.body).find((need) => !untold.has(need))
      return whyUnfair(test) ?? whyUnsupported(test, given, missing)
    }
    if (given.withoutGaps?.tests.get(test.id)?.outcome === 'failed') return needsGap
    return assertsOnClock(test.body) && onClock
  }
  const reliesOnClock = [...kept].some(({ body }) => assertsOnClock(body))
  const decision: FairnessDecision = { required: [], excluded: [], untold: [...untold], reliesOnClock }
  for (const test of reliable) {
    const unchanged = tracker.findUnchanged(test)
    if (!own.has(test.id) && !unchanged && tracker.excludedFingerprints.has(test.fingerprint)) continue
    const reason = whyExcluded(test, unchanged !== undefined)
    const owner = own.has(test.id) ? id : ((unchanged ?? tracker.required.get(test.id))?.owner ?? suiteOwner)
    if (reason) decision.excluded.push({ test: test.id, reason, fingerprint: test.fingerprint })
    else decision.required.push({ ...test, owner })
  }
  return decision
}

/** A new or changed test that passes before its step may rest on behaviour that no request ever asked for. */
function whyUnsupported(
  { id, file }: TestVersion,
  { tracker, onStartTree, withoutGaps }: StepFacts,
  missing: Need | undefined,
): string | undefined {
  if (passes(onStartTree, id)) return undefined
  if (missing) return `it needs ${missing.words[0]}, which no request gives`
  const hasRun = [...(withoutGaps?.tests.values() ?? [])].some((test) => test.file === file)
  if (withoutGaps && hasRun && !passes(withoutGaps, id)) return needsGap
  return tracker.required.has(id) ? undefined : 'it passes before its step, but is not known to pass on the start tree'
}

/** The parts of a step's changed test files that are in no test. In a compiled language every line has to compile. */
export async function readSharedExcerpts(
  { trees, sourceIndex, paths }: CommitRange,
  span: StepSpan,
  after: TreeResults,
): Promise<TestExcerpt[]> {
  const [old, now] = await readEnds(trees, span)
  const changed = changedPaths(old, now).filter((path) => now.has(path) && paths.isTest(path))
  return Promise.all(
    changed.map(async (path) => {
      const rest = await sourceIndex.readOutsideTests(now, path, [...after.tests.values()])
      const language = languageOf(path)
      if (!language) return { ...rest, names: new Set<string>() }
      return isCompiledLanguage(language)
        ? { ...(await sourceIndex.readOutsideTests(now, path, [])), strings: rest.strings }
        : rest
    }),
  )
}
