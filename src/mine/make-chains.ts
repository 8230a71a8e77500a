import { sum } from 'd3-array'
import { CannotRunError, count } from '../support/index.js'
import { type MinedChain, publishChain } from './chain/publish.js'
import { chooseWindow, type Rejections, tryWindow } from './chain/window.js'

import type { MineContext } from './context.js'
import { type Commit, findRootCommit, readCommits } from './history/commits.js'
import { chooseRanges, stepsToFind } from './steps/choose-ranges.js'
import type { CommitRange, StepSpan } from './steps/commit-range.js'
import { findSpans } from './steps/find-spans.js'

/** Each failed try rejects a commit or a test. After this many, the fault lies with no single one. */
const mostTries = 8

/** Mines one repository: finds steps in its history, then builds, proves and publishes chains of them. */
export async function makeChains(context: MineContext): Promise<MinedChain[]> {
  const { repo, options, progress } = context
  progress.show('reading the history')
  const history = await readCommits(repo, options.from, options.commits)
  const rootCommit = await findRootCommit(repo, (history.at(-1) as Commit).id)
  const chains: MinedChain[] = []
  for (const [range, wanted] of await chooseRanges(context, history)) {
    try {
      await addChains(range, wanted, `${repo.name}@${rootCommit.slice(0, 10)}`, chains)
    } finally {
      await range.testRunner.pool.close()
    }
  }
  const lengths = chains.map((chain) => chain.steps.length)
  if (lengths.length < options.chains || lengths.some((length) => length < options.steps))
    context.warn(describeShortfall(context, history, lengths))
  return chains
}

/** Adds up to `wanted` chains from one range, the newest first. */
async function addChains(whole: CommitRange, wanted: number, repositoryId: string, chains: MinedChain[]) {
  const { options, progress, dropLog, warn } = whole
  const rejections: Rejections = { commits: new Map(), tests: new Map() }
  for (const warning of whole.environment.warnings) warn(warning)
  let range = whole
  for (let left = wanted, failedTries = 0; left > 0; ) {
    const needed = options.steps * left
    const { spans, drops } = await findSpans(range, stepsToFind(options.steps, left), needed, rejections.commits)
    for (const [test, reason] of [...drops.values()].flatMap(({ unreliable = [] }) => [...unreliable]))
      rejections.tests.set(test, reason)
    const window = await chooseWindow(range, spans, options.steps, left)
    if (window.length === 0) return
    const stepsDone = sum(chains, (chain) => chain.steps.length)
    progress.setTotals(spans.length, stepsDone + Math.min(spans.length, needed))
    const steps = await tryWindow(range, window, rejections, repositoryId, stepsDone)
    if (steps) {
      dropLog.markKept(window)
      const first = range.commits.indexOf((window[0] as StepSpan).base)
      const covered = range.commits.slice(first + 1, range.commits.indexOf((window.at(-1) as StepSpan).end))
      chains.push(publishChain(range, steps, repositoryId, dropLog.listDropped(covered)))
      range = { ...range, commits: range.commits.slice(0, first + 1) }
      left--
      failedTries = 0
    } else if (++failedTries === mostTries) {
      const cause = [...rejections.commits.values()].at(-1)?.detail ?? 'the tests are too flaky.'
      const message = `The grader keeps failing a chain: ${cause}`
      if (chains.length === 0) throw new CannotRunError(message)
      return warn(message)
    }
  }
}

function describeShortfall({ repo, options }: MineContext, history: Commit[], lengths: number[]): string {
  const unit = lengths.join() === '1' ? 'step' : 'steps'
  const found =
    lengths.length === 0 ? 'no step' : `${count(lengths.length, 'chain')} of ${lengths.join(' and ')} ${unit}`
  const wanted = options.chains > 1 ? `${options.chains} chains of ${options.steps}` : options.steps
  const advice = repo.isShallow
    ? 'This is a shallow clone: run `git fetch --unshallow` in it for the rest of its history.'
    : history.length > options.commits
      ? 'Raise --commits to look further back.'
      : `It has ${count(history.length, 'first-parent commit')}.`
  return `The history of ${repo.name} gave ${found}, where ${wanted} were wanted. ${advice}`
}
