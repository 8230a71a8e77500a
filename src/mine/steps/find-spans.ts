import { clip, oneLine } from '../../support/index.js'
import type { PathKinds } from '../environment/path-kinds.js'
import { whyUnusable } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange, DropReason, StepSpan } from './commit-range.js'
import { testSpan, testsDoNotRun } from './test-span.js'

export interface FoundSpans {
  /** Oldest first. Each begins where the one before ends. */
  spans: StepSpan[]
  drops: Map<string, DropReason>
  /** The oldest commit that was looked at, by its position. */
  reached: number
  /** Set when older commits do not run in this environment: the position of the newest of those. */
  newestBroken?: number
}

/** So many commits in a row that do not run show where an environment ends. */
const mostBrokenInARow = 3

/** Most commits that change both source and tests turn out to be steps. */
export function isLikelyStep(commit: Commit, paths: PathKinds): boolean {
  return commit.paths.some(paths.isTest) && commit.paths.some(paths.isSource)
}

/** The position to begin at, so that about `steps` steps follow before `end`. */
export function startIndexFor(commits: Commit[], paths: PathKinds, end: number, steps: number): number {
  let at = end
  for (let seen = 0; at > 0 && seen < steps; at--) if (isLikelyStep(commits[at] as Commit, paths)) seen++
  return at
}

/** Walks back through first parents until there are `wanted` steps, or at least `needed`. `banned` commits close none. */
export async function findSpans(
  range: CommitRange,
  wanted: number,
  needed: number,
  banned = new Map<string, DropReason>(),
): Promise<FoundSpans> {
  const { commits, paths } = range
  for (let from = startIndexFor(commits, paths, commits.length - 1, wanted); ; ) {
    const found = await findSpansFrom(range, from, banned)
    const missing = needed - found.spans.length
    if (missing <= 0 || from === 0 || found.newestBroken !== undefined) return found
    from = startIndexFor(commits, paths, from, Math.max(mostBrokenInARow + 1, Math.ceil(missing * 1.2)))
  }
}

async function findSpansFrom(range: CommitRange, from: number, banned: Map<string, DropReason>): Promise<FoundSpans> {
  const { commits, paths, context } = range
  const found: FoundSpans = { spans: [], drops: new Map(), reached: from }
  context.progress.advance('finding', 0)
  const start = await findFirstWorking(range, from, found)
  let base = commits[start]
  const judged = new Map<string, Promise<StepSpan | DropReason>>()
  const judge = (first: Commit, end: Commit) => {
    const result = judged.get(first.id + end.id) ?? testSpan(range, first, end)
    judged.set(first.id + end.id, result)
    // Whoever waits for a result hears of its error.
    result.catch(() => {})
    return result
  }
  const later = commits.slice(start + 1)
  let awaitsSource = false
  for (const [index, commit] of later.entries()) {
    const isCandidate = commit.paths.some(paths.isTest) || (awaitsSource && commit.paths.some(paths.isSource))
    if (!base || !isCandidate) continue
    const judging = banned.get(commit.id) ?? judge(base, commit)
    // The spans that will probably come next keep the other cores busy.
    let assumed: Commit = isLikelyStep(commit, paths) ? commit : base
    const coming = later.slice(index + 1).filter((each) => each.paths.some(paths.isTest) && !banned.has(each.id))
    for (const next of coming.slice(0, 2 * (context.options.jobs - 1))) {
      judge(assumed, next)
      if (isLikelyStep(next, paths)) assumed = next
    }
    const result = await Promise.resolve(judging).catch(async (error) => {
      await Promise.allSettled(judged.values())
      throw error
    })
    awaitsSource = 'kind' in result && result.awaitsSource === true
    if ('kind' in result) found.drops.set(commit.id, result)
    else {
      found.spans.push(result)
      base = commit
      context.progress.advance('finding', found.spans.length)
    }
  }
  await Promise.allSettled(judged.values())
  return found
}

/** The first commit from `from` on whose own tests run, or that builds and has none yet. A chain cannot start on any other. */
async function findFirstWorking(
  { commits, paths, testRunner, context }: CommitRange,
  from: number,
  found: FoundSpans,
): Promise<number> {
  const places = commits
    .map((_, at) => at)
    .filter((at) => at === from || (at > from && commits[at]?.paths.some(paths.isTest)))
  const seen: (string | undefined)[] = []
  const whyBrokenAt = async (index: number) => {
    const files = await context.trees.of(commits[places[index] ?? from] as Commit)
    const run = await testRunner.run('finding', files)
    seen[index] = run.isUnbuilt || [...files.keys()].some(paths.isTest) ? whyUnusable(run, paths) : undefined
    return seen[index]
  }
  let [sound, whyBroken] = [0, await whyBrokenAt(0)]
  while (whyBroken && sound < Math.min(mostBrokenInARow, places.length - 1)) whyBroken = await whyBrokenAt(++sound)
  if (whyBroken) {
    // An environment stops fitting at one point in time, so halving finds it.
    let ill = sound
    for (sound = places.length; sound - ill > 1; ) {
      const middle = Math.floor((ill + sound) / 2)
      if (await whyBrokenAt(middle)) ill = middle
      else sound = middle
    }
    found.newestBroken = places[ill]
  }
  const idAt = (index: number) => commits[places[index] ?? -1]?.id ?? ''
  for (let index = 0; index < sound; index++) {
    const detail = clip(oneLine(seen[index] ?? 'nor do those of a later commit'), 300)
    found.drops.set(idAt(index), { kind: testsDoNotRun, detail })
  }
  if (sound > 0 && sound < places.length) found.drops.set(idAt(sound), { kind: 'it is the oldest whose tests run' })
  return places[sound] ?? commits.length
}
