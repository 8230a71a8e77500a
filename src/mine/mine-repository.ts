import { CannotRunError, count } from '../support/index.js'
import { type MinedChain, publishChain } from './chain/publish.js'
import { type Rejections, tryWindow } from './chain/try-window.js'
import { chooseWindows } from './chain/windows.js'
import type { MineContext } from './context.js'
import { DropLog } from './drop-log.js'
import { type Commit, findRootCommit, readCommits } from './history/commits.js'
import { chooseRanges, stepsToFind } from './steps/choose-ranges.js'
import type { CommitRange, StepSpan } from './steps/commit-range.js'
import { findSpans } from './steps/find-spans.js'

export interface RepositoryResult {
  chains: MinedChain[]
  dropLog: DropLog
  warnings: string[]
}

/** Each try that fails adds an objection. This many show that the trouble lies with no one commit. */
const mostTries = 8

export async function mineRepository(context: MineContext): Promise<RepositoryResult> {
  const { repo, options } = context
  context.progress.stage('reading the history')
  const history = await readCommits(repo, options.from, options.commits)
  const result: RepositoryResult = { chains: [], dropLog: new DropLog(), warnings: [] }
  const ranges: CommitRange[] = []
  try {
    const shares = await chooseRanges(context, history, { ...result, ranges })
    const repository = `${repo.name}@${(await findRootCommit(repo, (history.at(-1) as Commit).id)).slice(0, 10)}`
    for (const range of ranges) {
      const chains = shares.filter((each) => each === range).length
      if (chains > 0) await makeChains(range, chains, repository, result)
    }
  } finally {
    for (const { testRunner } of ranges) await testRunner.pool.close()
  }
  const limit = repo.isShallow
    ? 'This is a shallow clone: run `git fetch --unshallow` in it for the rest of its history.'
    : history.length > options.commits
      ? 'Raise --commits to look further back.'
      : `It has ${count(history.length, 'first-parent commit')}.`
  const steps = result.chains.map((chain) => chain.steps.length)
  if (steps.length < options.chains || steps.some((length) => length < options.steps)) {
    const found =
      steps.length === 0
        ? 'no step'
        : `${count(steps.length, 'chain')} of ${steps.join(' and ')} ${steps.join() === '1' ? 'step' : 'steps'}`
    result.warnings.push(
      `The history of ${repo.name} gave ${found}, where ${options.chains > 1 ? `${options.chains} chains of ` : ''}${options.steps} were wanted. ${limit}`,
    )
  }
  return result
}

async function makeChains(
  range: CommitRange,
  chains: number,
  repository: string,
  { chains: made, dropLog, warnings }: RepositoryResult,
): Promise<void> {
  const { options, progress } = range.context
  const rejections: Rejections = { banned: new Map(), unreliable: new Map() }
  warnings.push(...range.warnings)
  let commits = range.commits
  for (let left = chains, tries = 0; left > 0; tries++) {
    if (tries === mostTries) {
      const message = `The grader keeps failing a chain: ${[...rejections.banned.values()].at(-1)?.detail ?? 'the tests are too flaky.'}`
      if (made.length === 0) throw new CannotRunError(message)
      warnings.push(message)
      return
    }
    const part = { ...range, commits }
    const { spans, drops, reached } = await findSpans(
      part,
      stepsToFind(options.steps, left),
      options.steps * left,
      rejections.banned,
    )
    dropLog.record(commits.slice(reached + 1), spans, drops)
    for (const [test, reason] of [...drops.values()].flatMap(({ unreliable = [] }) => [...unreliable]))
      rejections.unreliable.set(test, reason)
    const [window] = await chooseWindows(part, spans, options.steps, left)
    if (!window) return
    const done = made.reduce((sum, chain) => sum + chain.steps.length, 0)
    progress.expect(spans.length, done + Math.min(spans.length, options.steps * left))
    const settled = await tryWindow(part, window, rejections, repository, done)
    if (!settled) continue
    dropLog.keep(window)
    const first = commits.indexOf((window[0] as StepSpan).base)
    const covered = commits.slice(first + 1, commits.indexOf((window.at(-1) as StepSpan).end))
    made.push(publishChain(range, settled, repository, dropLog.droppedAmong(covered)))
    commits = commits.slice(0, first + 1)
    left--
    tries = -1
  }
}
