import { CannotRunError, InputError } from '../../support/index.js'
import { SourceIndex } from '../code/source-index.js'
import type { MineContext } from '../context.js'
import type { DropLog } from '../drop-log.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from './commit-range.js'
import { findSpans, isLikely } from './find-spans.js'
import { openNewestStretch } from './open-range.js'

/** What a survey adds to as it goes. Whoever gives it closes the stretches' pools. */
interface Log {
  stretches: CommitRange[]
  fates: DropLog
  warnings: string[]
}

const mostStretches = 3

/** A few more steps than are needed, to choose a window from and to replace any that fail their proof. */
export const withSpare = (steps: number, chains: number) => steps * chains + Math.ceil(steps / 4)

/** Walks back through one stretch after another. Gives the stretch of each of the longest chains to be had. */
export async function survey(
  dig: MineContext,
  history: Commit[],
  { stretches, fates, warnings }: Log,
): Promise<CommitRange[]> {
  const { steps, chains } = dig.options
  const library = new SourceIndex(dig.trees)
  const offers: { stretch: CommitRange; length: number }[] = []
  const lacking = () => chains - offers.filter(({ length }) => length === steps).length
  for (let rest = history; rest.length > 1 && lacking() > 0 && stretches.length < mostStretches; ) {
    const stretch = await openNewestStretch(dig, library, rest, withSpare(steps, lacking())).catch((error) => {
      if (stretches.length === 0 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      warnings.push(`The history up to ${rest.at(-1)?.id.slice(0, 10)} was not mined. ${error.message}`)
    })
    if (!stretch) break
    stretches.push(stretch)
    const likely = stretch.commits.filter((commit) => isLikely(commit, stretch.paths)).length
    dig.meter.expect(Math.min(likely, withSpare(steps, lacking())), Math.min(likely, steps * chains))
    const { spans, drops, reached, wall } = await findSpans(stretch, withSpare(steps, lacking()), steps * lacking())
    await stretch.lab.pool.close()
    fates.record(stretch.commits.slice(reached + 1), spans, drops)
    for (let left = spans.length; left > 0; left -= steps) offers.push({ stretch, length: Math.min(left, steps) })
    const first = rest.indexOf(stretch.commits[0] as Commit)
    const hadTests = [...(await dig.trees.of(stretch.commits[0] as Commit)).keys()].some(stretch.paths.isTest)
    const older = wall === undefined ? (hadTests ? first : 0) : first + Math.min(wall + 1, stretch.commits.length - 1)
    if (older > 0 && lacking() > 0) {
      const cause = wall === undefined ? 'changes the test runner' : 'is the oldest that runs in this environment'
      warnings.push(`No chain reaches across commit ${rest[older]?.id.slice(0, 10)}, which ${cause}.`)
      if (wall === undefined)
        fates.record(
          rest.slice(older, older + 1),
          [],
          new Map([[rest[older]?.id ?? '', { kind: 'it changes the test runner' }]]),
        )
    }
    rest = rest.slice(0, older)
  }
  return offers
    .sort((a, b) => b.length - a.length)
    .slice(0, chains)
    .map(({ stretch }) => stretch)
}
