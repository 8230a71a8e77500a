import { type Files, suiteOwner } from '../../store/index.js'
import { passes, passing } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import { undescribed } from '../requests/compose.js'
import { requestFor } from '../requests/draft-request.js'
import { findNeeds } from '../requests/find-needs.js'
import { sortGaps } from '../requests/gaps.js'
import { reversalsOf } from '../requests/reversals.js'
import type { CommitRange, StepSpan } from '../steps/commit-range.js'
import { sharedPassages } from './fairness.js'
import { type Alone, filesInPlay, onStart, tryAlone } from './on-start-tree.js'
import { type Exclusion, TestTracker, type TrackedTest, timesItself, versionsOf } from './test-tracker.js'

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
  excluded: Exclusion[]
  reversed: string[]
  /** The commits besides the last that the request covers. */
  gaps: Commit[]
  flags: string[]
  alone: Alone
}

/** What one step hands to the next. */
interface Sofar {
  start: Files
  ledger: TestTracker
  requests: string
  unasked: Commit[]
  /** Tests that the real grader has seen fail on a reference. */
  unsteady: Map<string, string>
}

const largeBundle = 5
const mostReversals = 12

/** Gives each span of a window its request and its list of tests. */
export async function buildSteps(
  stretch: CommitRange,
  window: StepSpan[],
  unsteady: Map<string, string>,
  onStep: () => void,
): Promise<MinedStep[]> {
  const { dig, lab, library, paths } = stretch
  const start = await dig.trees.of((window[0] as StepSpan).base)
  const suite = await versionsOf(library, start, passing(await lab.run('finding', start), paths))
  const entries = suite
    .filter(({ id, body }) => !unsteady.has(id) && !timesItself(body))
    .map((test) => ({ ...test, owner: suiteOwner }))
  const sofar: Sofar = {
    start,
    ledger: new TestTracker(new Map(entries.map((entry) => [entry.id, entry])), new Set()),
    requests: '',
    unasked: [],
    unsteady,
  }
  const steps: MinedStep[] = []
  for (const [index, span] of window.entries()) {
    steps.push(await buildStep(stretch, String(index + 1), span, sofar))
    onStep()
  }
  return steps
}

async function buildStep(stretch: CommitRange, id: string, span: StepSpan, sofar: Sofar): Promise<MinedStep> {
  const { dig, lab, library, paths, commits } = stretch
  const { ledger } = sofar
  const now = await dig.trees.of(span.end)
  const after = await lab.run('finding', now)
  const between = commits.slice(commits.indexOf(span.base) + 1, commits.indexOf(span.end))
  const isGap = (commit: Commit) => commit.paths.some(paths.isSolution)
  const [gaps, reversals, startRun, needs, shared, alone] = await Promise.all([
    sortGaps(stretch, span, [...sofar.unasked, ...between.filter(isGap)], await filesInPlay(stretch, span)),
    reversalsOf(stretch, span, [...ledger.entries.values()]),
    onStart(stretch, sofar.start, span),
    findNeeds(stretch, sofar.start, now),
    sharedPassages(stretch, span, after),
    tryAlone(stretch, sofar.start, span),
  ])
  const own = new Set(span.failToPass.map((test) => test.id))
  const reasons = new Map(sofar.unsteady)
  const unsaid = new Set(reversals.slice(mostReversals).flatMap(({ tests }) => tests))
  if ([...own].some((test) => !unsaid.has(test)))
    for (const test of unsaid)
      reasons.set(test, 'it reverses behaviour, and the request has too many reversals to state it')
  const steady = passing(after, paths).filter((test) => !reasons.has(test.id))
  const facts = { id, ledger, own, needs, shared, requests: sofar.requests, onStart: startRun, onLean: gaps.run }
  const { request, mended, size, ruling } = await requestFor(stretch, span, gaps, reversals.slice(0, mostReversals), {
    ...facts,
    passing: await versionsOf(library, now, steady),
  })

  const required = new Map(ruling.entries.map((entry) => [entry.id, entry]))
  sofar.ledger = new TestTracker(required, new Set([...ledger.barred, ...ruling.excluded.map(({ print }) => print)]))
  sofar.requests += `\n${request}`
  sofar.unasked = gaps.unasked
  const kept = ruling.entries.filter((entry) => own.has(entry.id))
  const unreliable = [...reasons].filter(([test]) => passes(after, test)).map(([test, reason]) => ({ test, reason }))
  return {
    id,
    span,
    request,
    writer: dig.options.writer?.name ?? 'composed',
    mended,
    required,
    own: kept,
    alone: alone(kept),
    excluded: [...ruling.excluded.map(({ test, reason }) => ({ test, reason })), ...unreliable],
    reversed: reversals.flatMap(({ tests }) => tests),
    gaps: [...gaps.needed, ...gaps.entangled],
    flags: [
      request.startsWith(undescribed) && 'no message describes it',
      size >= largeBundle && `a bundle of ${size} commits`,
      ruling.timed.length > 0 && 'its tests assert on the clock',
      ruling.untold.some(({ isPrivate }) => isPrivate) && 'its request gives private names',
    ].filter((flag) => flag !== false),
  }
}
