import { clip, oneLine } from '../../support/index.js'
import type { DropReason } from '../drop-log.js'
import type { PathKinds } from '../environment/path-kinds.js'
import { whyUnusable } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange, StepSpan } from './commit-range.js'
import { testSpan, testsDoNotRun } from './test-span.js'

export interface FoundSpans {
  /** Oldest first. Each begins where the one before ends. */
  spans: StepSpan[]
  drops: Map<string, DropReason>
  /** Set when older commits do not run in this environment: the index of the newest of those. */
  newestBroken?: number
}

/** After this many commits in a row whose tests do not run, the environment is taken not to fit that far back. */
const mostBrokenInARow = 3

/** Most commits that change both source and tests turn out to be steps. */
export function isLikelyStep(commit: Commit, paths: PathKinds): boolean {
  return commit.paths.some(paths.isTest) && commit.paths.some(paths.isSource)
}

/** The index to begin at, so that about `steps` steps follow before `end`. */
export function startIndexFor(commits: Commit[], paths: PathKinds, end: number, steps: number): number {
  let at = end
  for (let seen = 0; at > 0 && seen < steps; at--) if (isLikelyStep(commits[at] as Commit, paths)) seen++
  return at
}

/** Aims at `wanted` steps, and starts further back until there are at least `needed`. A `rejected` commit ends none. */
export async function findSpans(
  range: CommitRange,
  wanted: number,
  needed: number,
  rejected = new Map<string, DropReason>(),
): Promise<FoundSpans> {
  const { commits, paths, dropLog } = range
  for (let from = startIndexFor(commits, paths, commits.length - 1, wanted); ; ) {
    const found = await findSpansFrom(range, from, rejected)
    const missing = needed - found.spans.length
    if (missing <= 0 || from === 0 || found.newestBroken !== undefined) {
      dropLog.record(commits.slice(from + 1), found.spans, found.drops)
      return found
    }
    from = startIndexFor(commits, paths, from, Math.max(mostBrokenInARow + 1, Math.ceil(missing * 1.2)))
  }
}

async function findSpansFrom(range: CommitRange, from: number, rejected: Map<string, DropReason>): Promise<FoundSpans> {
  const { commits, paths, progress, options } = range
  const found: FoundSpans = { spans: [], drops: new Map() }
  progress.advance('finding', 0)
  const start = await findFirstWorking(range, from, found)
  let base = commits[start] as Commit
  const started = new Map<string, Promise<StepSpan | DropReason>>()
  const startTesting = (first: Commit, end: Commit) => {
    const result = started.get(first.id + end.id) ?? testSpan(range, first, end)
    started.set(first.id + end.id, result)
    // An error matters only if the result is awaited later.
    result.catch(() => {})
    return result
  }
  const later = commits.slice(start + 1)
  let awaitsSource = false
  try {
    for (const [index, commit] of later.entries()) {
      if (!commit.paths.some(paths.isTest) && !(awaitsSource && commit.paths.some(paths.isSource))) continue
      const testing = rejected.get(commit.id) ?? startTesting(base, commit)
      // The spans that will probably come next keep the other cores busy.
      let likelyBase: Commit = isLikelyStep(commit, paths) ? commit : base
      const coming = later.slice(index + 1).filter((next) => next.paths.some(paths.isTest) && !rejected.has(next.id))
      for (const next of coming.slice(0, 2 * (options.jobs - 1))) {
        startTesting(likelyBase, next)
        if (isLikelyStep(next, paths)) likelyBase = next
      }
      const result = await testing
      awaitsSource = 'kind' in result && result.awaitsSource === true
      if ('kind' in result) found.drops.set(commit.id, result)
      else {
        found.spans.push(result)
        base = commit
        progress.advance('finding', found.spans.length)
      }
    }
  } finally {
    await Promise.allSettled(started.values())
  }
  return found
}

/** The first commit from `from` on whose own tests run, or that builds and has none yet. A chain cannot start on any other. */
async function findFirstWorking(range: CommitRange, from: number, found: FoundSpans): Promise<number> {
  const { commits, paths, testRunner, trees } = range
  const candidates = commits.slice(from).filter((commit, index) => index === 0 || commit.paths.some(paths.isTest))
  const reasons: (string | undefined)[] = []
  const works = async (index: number) => {
    const files = await trees.of(candidates[index] as Commit)
    const results = await testRunner.run('finding', files)
    reasons[index] = results.isUnbuilt || paths.hasTests(files) ? whyUnusable(results, paths) : undefined
    return !reasons[index]
  }
  const triedInTurn = Math.min(mostBrokenInARow + 1, candidates.length)
  let first = 0
  while (first < triedInTurn && !(await works(first))) first++
  if (first === triedInTurn) {
    // An environment stops fitting at one point in time, so a binary search finds it.
    first = await findFirstIndex(first, candidates.length, works)
    found.newestBroken = commits.indexOf(candidates[first - 1] as Commit)
  }
  for (const [index, { id }] of candidates.slice(0, first).entries()) {
    const detail = clip(oneLine(reasons[index] ?? 'nor do those of a later commit'), 300)
    found.drops.set(id, { kind: testsDoNotRun, detail })
  }
  const working = candidates[first]
  if (first > 0 && working) found.drops.set(working.id, { kind: 'it is the oldest whose tests run' })
  return working ? commits.indexOf(working) : commits.length
}

/** A binary search for the first index from `low` on at which `holds` is true. Gives `high` if it is true at none before that. */
export async function findFirstIndex(low: number, high: number, holds: (index: number) => Promise<boolean>) {
  while (low < high) {
    const middle = Math.floor((low + high - 1) / 2)
    if (await holds(middle)) high = middle
    else low = middle + 1
  }
  return low
}
