import { CannotRunError, InputError } from '../../support/index.js'
import type { MineContext } from '../context.js'
import type { Commit } from '../history/commits.js'
import type { CommitRange } from './commit-range.js'
import { findSpans, isLikelyStep } from './find-spans.js'
import { openNewestRange } from './open-range.js'

const mostRanges = 3

/** A few more steps than are needed, to choose a window from and to replace any that fail their proof. */
export const stepsToFind = (steps: number, chains: number) => steps * chains + Math.ceil(steps / 4)

/** Looks for steps in one range after another, the newest first. Says how many chains to take from each. */
export async function chooseRanges(context: MineContext, history: Commit[]): Promise<[CommitRange, number][]> {
  const { steps, chains } = context.options
  const ranges: CommitRange[] = []
  const possibleChains: { range: CommitRange; length: number }[] = []
  const chainsMissing = () => chains - possibleChains.filter(({ length }) => length === steps).length
  for (let rest = history; rest.length > 1 && chainsMissing() > 0 && ranges.length < mostRanges; ) {
    const wanted = stepsToFind(steps, chainsMissing())
    const range = await openNewestRange(context, rest, wanted).catch((error) => {
      if (ranges.length === 0 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      context.warn(`The history up to ${rest.at(-1)?.id.slice(0, 10)} was not mined. ${error.message}`)
    })
    if (!range) break
    ranges.push(range)
    const likely = range.commits.filter((commit) => isLikelyStep(commit, range.paths)).length
    context.progress.setTotals(Math.min(likely, wanted), Math.min(likely, steps * chains))
    const finding = findSpans(range, wanted, steps * chainsMissing())
    const { spans, newestBroken } = await finding.finally(() => range.testRunner.pool.close())
    for (let left = spans.length; left > 0; left -= steps) possibleChains.push({ range, length: Math.min(left, steps) })
    if (chainsMissing() > 0) rest = await cutOlderHistory(range, rest, newestBroken)
  }
  const longest = possibleChains.sort((a, b) => b.length - a.length).slice(0, chains)
  const chainsFrom = (range: CommitRange) => longest.filter((chain) => chain.range === range).length
  return ranges.filter(chainsFrom).map((range) => [range, chainsFrom(range)])
}

/** The commits before those that ran in a range's environment. Warns that no chain can span the two parts. */
async function cutOlderHistory(range: CommitRange, history: Commit[], newestBroken?: number): Promise<Commit[]> {
  const { commits, trees, paths, dropLog, warn } = range
  const changesRunner = newestBroken === undefined
  const boundary = commits[changesRunner ? 0 : Math.min(newestBroken + 1, commits.length - 1)] as Commit
  const older = history.slice(0, history.indexOf(boundary))
  if (older.length === 0 || (changesRunner && !paths.hasTests(await trees.of(boundary)))) return []
  const cause = changesRunner ? 'changes the test runner' : 'is the oldest that runs in this environment'
  warn(`No chain reaches across commit ${boundary.id.slice(0, 10)}, which ${cause}.`)
  if (changesRunner) dropLog.dropCandidate(boundary.id, { kind: 'it changes the test runner' })
  return older
}
