import { CannotRunError, InputError } from '../../support/index.js'
import { SourceIndex } from '../code/source-index.js'
import type { MineContext } from '../context.js'
import type { DropLog } from '../drop-log.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from './commit-range.js'
import { findSpans, isLikelyStep } from './find-spans.js'
import { openNewestRange } from './open-range.js'

/** What a survey adds to as it goes. Whoever gives it closes the stretches' pools. */
interface Log {
  ranges: CommitRange[]
  dropLog: DropLog
  warnings: string[]
}

const mostRanges = 3

/** A few more steps than are needed, to choose a window from and to replace any that fail their proof. */
export const stepsToFind = (steps: number, chains: number) => steps * chains + Math.ceil(steps / 4)

/** Walks back through one stretch after another. Gives the stretch of each of the longest chains to be had. */
export async function chooseRanges(
  context: MineContext,
  history: Commit[],
  { ranges, dropLog, warnings }: Log,
): Promise<CommitRange[]> {
  const { steps, chains } = context.options
  const sourceIndex = new SourceIndex(context.trees)
  const offers: { range: CommitRange; length: number }[] = []
  const lacking = () => chains - offers.filter(({ length }) => length === steps).length
  for (let rest = history; rest.length > 1 && lacking() > 0 && ranges.length < mostRanges; ) {
    const range = await openNewestRange(context, sourceIndex, rest, stepsToFind(steps, lacking())).catch((error) => {
      if (ranges.length === 0 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      warnings.push(`The history up to ${rest.at(-1)?.id.slice(0, 10)} was not mined. ${error.message}`)
    })
    if (!range) break
    ranges.push(range)
    const likely = range.commits.filter((commit) => isLikelyStep(commit, range.paths)).length
    context.progress.expect(Math.min(likely, stepsToFind(steps, lacking())), Math.min(likely, steps * chains))
    const { spans, drops, reached, newestBroken } = await findSpans(
      range,
      stepsToFind(steps, lacking()),
      steps * lacking(),
    )
    await range.testRunner.pool.close()
    dropLog.record(range.commits.slice(reached + 1), spans, drops)
    for (let left = spans.length; left > 0; left -= steps) offers.push({ range, length: Math.min(left, steps) })
    const first = rest.indexOf(range.commits[0] as Commit)
    const hadTests = [...(await context.trees.of(range.commits[0] as Commit)).keys()].some(range.paths.isTest)
    const older =
      newestBroken === undefined ? (hadTests ? first : 0) : first + Math.min(newestBroken + 1, range.commits.length - 1)
    if (older > 0 && lacking() > 0) {
      const cause =
        newestBroken === undefined ? 'changes the test runner' : 'is the oldest that runs in this environment'
      warnings.push(`No chain reaches across commit ${rest[older]?.id.slice(0, 10)}, which ${cause}.`)
      if (newestBroken === undefined)
        dropLog.record(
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
    .map(({ range }) => range)
}
