import { type Files, suiteOwner } from '../../store/index.js'
import { passes } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { fallbackRequest } from '../requests/compose.js'
import { draftRequest } from '../requests/draft-request.js'
import { sortGaps } from '../requests/gaps.js'
import { findNeeds } from '../requests/needs.js'
import { findReversals } from '../requests/reversals.js'
import { type CommitRange, commitsBetween, type StepSpan } from '../steps/commit-range.js'
import { readSharedExcerpts } from './fairness.js'
import {
  findStepTestFiles,
  type OutcomeOnStart,
  readPassingTests,
  runOnStartTree,
  testWithoutEarlierSteps,
} from './on-start-tree.js'
import { assertsOnClock, type ExcludedTest, TestTracker, type TrackedTest } from './test-tracker.js'

export interface MinedStep {
  id: string
  span: StepSpan
  request: string
  /** `composed`, or the agent that wrote it. */
  writer: string
  /** The lines that were added to the request so that its tests are fair. */
  addedLines: string[]
  /** Every test that is required once the step is done. */
  required: Map<string, TrackedTest>
  /** The required tests that this step makes pass. */
  own: TrackedTest[]
  excluded: ExcludedTest[]
  /** Earlier tests whose expectations the step changes on purpose. */
  reversed: string[]
  /** The commits besides the last that the request covers. */
  gaps: Commit[]
  flags: string[]
  outcomeOnStart: OutcomeOnStart
}

/** What one step hands to the next. */
interface ChainState {
  start: Files
  tracker: TestTracker
  /** All that the agent has been told so far. */
  requests: string
  /** Commits that change the source, and that no request has asked for yet. */
  unasked: Commit[]
  unreliable: Map<string, string>
}

const largeBundle = 5
const mostReversals = 12

/** Gives each span of a window its request and its list of tests. */
export async function buildSteps(
  range: CommitRange,
  window: StepSpan[],
  unreliable: Map<string, string>,
  onStep: () => void,
): Promise<MinedStep[]> {
  const start = await range.trees.of((window[0] as StepSpan).base)
  const suite = (await readPassingTests(range, start))
    .filter(({ id, body }) => !unreliable.has(id) && !assertsOnClock(body))
    .map((test) => ({ ...test, owner: suiteOwner }))
  const state: ChainState = { start, tracker: new TestTracker(suite), requests: '', unasked: [], unreliable }
  const steps: MinedStep[] = []
  for (const [index, span] of window.entries()) {
    steps.push(await buildStep(range, String(index + 1), span, state))
    onStep()
  }
  return steps
}

async function buildStep(range: CommitRange, id: string, span: StepSpan, state: ChainState): Promise<MinedStep> {
  const { trees, testRunner, paths, options } = range
  const { start, tracker, requests } = state
  const now = await trees.of(span.end)
  const after = await testRunner.run('finding', now)
  const newGaps = commitsBetween(range, span).filter((commit) => commit.paths.some(paths.isSolution))
  const [gaps, reversals, onStartTree, needs, shared, outcomeOnStartOf] = await Promise.all([
    sortGaps(range, span, [...state.unasked, ...newGaps], await findStepTestFiles(range, span)),
    findReversals(range, span, [...tracker.required.values()]),
    runOnStartTree(range, start, span),
    findNeeds(range, start, now),
    readSharedExcerpts(range, span, after),
    testWithoutEarlierSteps(range, start, span),
  ])
  const own = new Set(span.failToPass.map((test) => test.id))
  const leftOut = new Map(state.unreliable)
  const unstated = new Set(reversals.slice(mostReversals).flatMap(({ tests }) => tests))
  if ([...own].some((test) => !unstated.has(test)))
    for (const test of unstated)
      leftOut.set(test, 'it reverses behaviour, and the request has too many reversals to state it')
  const reliable = (await readPassingTests(range, now)).filter((test) => !leftOut.has(test.id))
  const facts = { id, tracker, reliable, own, needs, shared, requests, onStartTree, withoutGaps: gaps.withoutUnasked }
  const stated = reversals.slice(0, mostReversals)
  const { request, addedLines, commitCount, decision } = await draftRequest(range, span, gaps, stated, facts)

  const excludedFingerprints = decision.excluded.map(({ fingerprint }) => fingerprint)
  state.tracker = new TestTracker(decision.required, [...tracker.excludedFingerprints, ...excludedFingerprints])
  state.requests += `\n${request}`
  state.unasked = gaps.unasked
  const keptOwn = decision.required.filter((test) => own.has(test.id))
  const passingLeftOut = [...leftOut].flatMap(([test, reason]) => (passes(after, test) ? { test, reason } : []))
  return {
    id,
    span,
    request,
    writer: options.writer?.name ?? 'composed',
    addedLines,
    required: state.tracker.required,
    own: keptOwn,
    outcomeOnStart: outcomeOnStartOf(keptOwn),
    excluded: [...decision.excluded.map(({ test, reason }) => ({ test, reason })), ...passingLeftOut],
    reversed: reversals.flatMap(({ tests }) => tests),
    gaps: [...gaps.needed, ...gaps.entangled],
    flags: [
      request.startsWith(fallbackRequest) && 'no message describes it',
      commitCount >= largeBundle && `a bundle of ${commitCount} commits`,
      decision.reliesOnClock && 'its tests assert on the clock',
      decision.untold.some(({ isPrivate }) => isPrivate) && 'its request gives private names',
    ].filter((flag) => flag !== false),
  }
}
