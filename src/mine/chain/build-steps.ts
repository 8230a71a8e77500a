import { type Files, suiteOwner } from '../../store/index.js'
import { passes, passing } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { fallbackRequest } from '../requests/compose.js'
import { draftRequest } from '../requests/draft-request.js'
import { findNeeds } from '../requests/find-needs.js'
import { sortGaps } from '../requests/gaps.js'
import { findReversals } from '../requests/reversals.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { readSharedPassages } from './fairness.js'
import { onStartTree, type ResultWithoutEarlierSteps, relevantTestFiles, testOnStartTree } from './on-start-tree.js'
import { assertsOnClock, type ExcludedTest, readTestVersions, TestTracker, type TrackedTest } from './test-tracker.js'

export interface MinedStep {
  id: string
  span: StepSpan
  request: string
  /** `composed`, or the agent that wrote it. */
  writer: string
  /** What the fairness check added to it. */
  mended: string[]
  /** Every test that is required once the step is done. */
  required: Map<string, TrackedTest>
  own: TrackedTest[]
  excluded: ExcludedTest[]
  reversed: string[]
  /** The commits besides the last that the request covers. */
  gaps: Commit[]
  flags: string[]
  alone: ResultWithoutEarlierSteps
}

/** What one step hands to the next. */
interface ChainState {
  start: Files
  tracker: TestTracker
  requests: string
  unasked: Commit[]
  /** Tests that the real grader has seen fail on a reference. */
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
  const { context, testRunner, sourceIndex, paths } = range
  const start = await context.trees.of((window[0] as StepSpan).base)
  const suite = await readTestVersions(sourceIndex, start, passing(await testRunner.run('finding', start), paths))
  const entries = suite
    .filter(({ id, body }) => !unreliable.has(id) && !assertsOnClock(body))
    .map((test) => ({ ...test, owner: suiteOwner }))
  const state: ChainState = {
    start,
    tracker: new TestTracker(new Map(entries.map((entry) => [entry.id, entry])), new Set()),
    requests: '',
    unasked: [],
    unreliable,
  }
  const steps: MinedStep[] = []
  for (const [index, span] of window.entries()) {
    steps.push(await buildStep(range, String(index + 1), span, state))
    onStep()
  }
  return steps
}

async function buildStep(range: CommitRange, id: string, span: StepSpan, state: ChainState): Promise<MinedStep> {
  const { context, testRunner, sourceIndex, paths, commits } = range
  const { tracker } = state
  const now = await context.trees.of(span.end)
  const after = await testRunner.run('finding', now)
  const between = commits.slice(commits.indexOf(span.base) + 1, commits.indexOf(span.end))
  const isGap = (commit: Commit) => commit.paths.some(paths.isSolution)
  const [gaps, reversals, startRun, needs, shared, alone] = await Promise.all([
    sortGaps(range, span, [...state.unasked, ...between.filter(isGap)], await relevantTestFiles(range, span)),
    findReversals(range, span, [...tracker.entries.values()]),
    onStartTree(range, state.start, span),
    findNeeds(range, state.start, now),
    readSharedPassages(range, span, after),
    testOnStartTree(range, state.start, span),
  ])
  const own = new Set(span.failToPass.map((test) => test.id))
  const reasons = new Map(state.unreliable)
  const unstated = new Set(reversals.slice(mostReversals).flatMap(({ tests }) => tests))
  if ([...own].some((test) => !unstated.has(test)))
    for (const test of unstated)
      reasons.set(test, 'it reverses behaviour, and the request has too many reversals to state it')
  const reliable = passing(after, paths).filter((test) => !reasons.has(test.id))
  const facts = {
    id,
    tracker,
    own,
    needs,
    shared,
    requests: state.requests,
    onStartTree: startRun,
    withoutGaps: gaps.run,
  }
  const { request, mended, size, decision } = await draftRequest(range, span, gaps, reversals.slice(0, mostReversals), {
    ...facts,
    passing: await readTestVersions(sourceIndex, now, reliable),
  })

  const required = new Map(decision.entries.map((entry) => [entry.id, entry]))
  state.tracker = new TestTracker(
    required,
    new Set([...tracker.excludedFingerprints, ...decision.excluded.map(({ fingerprint }) => fingerprint)]),
  )
  state.requests += `\n${request}`
  state.unasked = gaps.unasked
  const kept = decision.entries.filter((entry) => own.has(entry.id))
  const excludedAsUnreliable = [...reasons]
    .filter(([test]) => passes(after, test))
    .map(([test, reason]) => ({ test, reason }))
  return {
    id,
    span,
    request,
    writer: context.options.writer?.name ?? 'composed',
    mended,
    required,
    own: kept,
    alone: alone(kept),
    excluded: [...decision.excluded.map(({ test, reason }) => ({ test, reason })), ...excludedAsUnreliable],
    reversed: reversals.flatMap(({ tests }) => tests),
    gaps: [...gaps.needed, ...gaps.entangled],
    flags: [
      request.startsWith(fallbackRequest) && 'no message describes it',
      size >= largeBundle && `a bundle of ${size} commits`,
      decision.timed.length > 0 && 'its tests assert on the clock',
      decision.untold.some(({ isPrivate }) => isPrivate) && 'its request gives private names',
    ].filter((flag) => flag !== false),
  }
}
