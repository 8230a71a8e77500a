import { clip, oneLine } from '../../support/index.js'
import type { PathKinds } from '../environment/path-kinds.js'
import { whyUnusable } from '../environment/results.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange, Drop, StepSpan } from './commit-range.js'
import { ailing, testSpan } from './test-span.js'

export interface FoundSpans {
  /** Oldest first. Each begins where the one before ends. */
  spans: StepSpan[]
  drops: Map<string, Drop>
  /** The oldest commit that was looked at, by its position. */
  reached: number
  /** Set when older commits do not run in this environment: the position of the newest of those. */
  wall?: number
}

/** So many commits in a row that do not run show where an environment ends. */
const mostAiling = 3

/** Most commits that change both source and tests turn out to be steps. */
export function isLikely(commit: Commit, paths: PathKinds): boolean {
  return commit.paths.some(paths.isTest) && commit.paths.some(paths.isSource)
}

/** The position to begin at, so that about `steps` steps follow before `end`. */
export function reachFor(commits: Commit[], paths: PathKinds, end: number, steps: number): number {
  let at = end
  for (let seen = 0; at > 0 && seen < steps; at--) if (isLikely(commits[at] as Commit, paths)) seen++
  return at
}

/** Walks back through first parents until there are `wanted` steps, or at least `needed`. `banned` commits close none. */
export async function findSpans(
  stretch: CommitRange,
  wanted: number,
  needed: number,
  banned = new Map<string, Drop>(),
): Promise<FoundSpans> {
  const { commits, paths } = stretch
  for (let from = reachFor(commits, paths, commits.length - 1, wanted); ; ) {
    const found = await walkFrom(stretch, from, banned)
    const missing = needed - found.spans.length
    if (missing <= 0 || from === 0 || found.wall !== undefined) return found
    from = reachFor(commits, paths, from, Math.max(mostAiling + 1, Math.ceil(missing * 1.2)))
  }
}

async function walkFrom(stretch: CommitRange, from: number, banned: Map<string, Drop>): Promise<FoundSpans> {
  const { commits, paths, dig } = stretch
  const found: FoundSpans = { spans: [], drops: new Map(), reached: from }
  dig.meter.advance('finding', 0)
  const start = await firstSound(stretch, from, found)
  let base = commits[start]
  const judged = new Map<string, Promise<StepSpan | Drop>>()
  const judge = (first: Commit, end: Commit) => {
    const result = judged.get(first.id + end.id) ?? testSpan(stretch, first, end)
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
    let assumed: Commit = isLikely(commit, paths) ? commit : base
    const coming = later.slice(index + 1).filter((each) => each.paths.some(paths.isTest) && !banned.has(each.id))
    for (const next of coming.slice(0, 2 * (dig.options.jobs - 1))) {
      judge(assumed, next)
      if (isLikely(next, paths)) assumed = next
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
      dig.meter.advance('finding', found.spans.length)
    }
  }
  await Promise.allSettled(judged.values())
  return found
}

/** The first commit from `from` on whose own tests run, or that builds and has none yet. A chain cannot start on any other. */
async function firstSound({ commits, paths, lab, dig }: CommitRange, from: number, found: FoundSpans): Promise<number> {
  const places = commits
    .map((_, at) => at)
    .filter((at) => at === from || (at > from && commits[at]?.paths.some(paths.isTest)))
  const seen: (string | undefined)[] = []
  const ailmentAt = async (index: number) => {
    const files = await dig.trees.of(commits[places[index] ?? from] as Commit)
    const run = await lab.run('finding', files)
    seen[index] = run.isUnbuilt || [...files.keys()].some(paths.isTest) ? whyUnusable(run, paths) : undefined
    return seen[index]
  }
  let [sound, ailment] = [0, await ailmentAt(0)]
  while (ailment && sound < Math.min(mostAiling, places.length - 1)) ailment = await ailmentAt(++sound)
  if (ailment) {
    // An environment stops fitting at one point in time, so halving finds it.
    let ill = sound
    for (sound = places.length; sound - ill > 1; ) {
      const middle = Math.floor((ill + sound) / 2)
      if (await ailmentAt(middle)) ill = middle
      else sound = middle
    }
    found.wall = places[ill]
  }
  const idAt = (index: number) => commits[places[index] ?? -1]?.id ?? ''
  for (let index = 0; index < sound; index++) {
    const detail = clip(oneLine(seen[index] ?? 'nor do those of a later commit'), 300)
    found.drops.set(idAt(index), { kind: ailing, detail })
  }
  if (sound > 0 && sound < places.length) found.drops.set(idAt(sound), { kind: 'it is the oldest whose tests run' })
  return places[sound] ?? commits.length
}
