import { CannotRunError, count } from '../support/index.js'
import { type MinedChain, publish } from './chain/publish.js'
import { type Objections, settle } from './chain/try-window.js'
import { chooseWindows } from './chain/windows.js'
import type { MineContext } from './context.js'
import { DropLog } from './drop-log.js'
import { type Commit, readCommits, rootCommitOf } from './history/commits.js'
import { survey, withSpare } from './steps/choose-ranges.js'
import type { CommitRange, StepSpan } from './steps/commit-range.js'
import { findSpans } from './steps/find-spans.js'

export interface Yield {
  chains: MinedChain[]
  fates: DropLog
  warnings: string[]
}

/** Each try that fails adds an objection. This many show that the trouble lies with no one commit. */
const mostTries = 8

export async function mineRepository(dig: MineContext): Promise<Yield> {
  const { source, options } = dig
  dig.meter.stage('reading the history')
  const history = await readCommits(source, options.from, options.commits)
  const result: Yield = { chains: [], fates: new DropLog(), warnings: [] }
  const stretches: CommitRange[] = []
  try {
    const shares = await survey(dig, history, { ...result, stretches })
    const repository = `${source.name}@${(await rootCommitOf(source, (history.at(-1) as Commit).id)).slice(0, 10)}`
    for (const stretch of stretches) {
      const chains = shares.filter((each) => each === stretch).length
      if (chains > 0) await makeChains(stretch, chains, repository, result)
    }
  } finally {
    for (const { lab } of stretches) await lab.pool.close()
  }
  const limit = source.isShallow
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
      `The history of ${source.name} gave ${found}, where ${options.chains > 1 ? `${options.chains} chains of ` : ''}${options.steps} were wanted. ${limit}`,
    )
  }
  return result
}

async function makeChains(
  stretch: CommitRange,
  chains: number,
  repository: string,
  { chains: made, fates, warnings }: Yield,
): Promise<void> {
  const { options, meter } = stretch.dig
  const objections: Objections = { banned: new Map(), unsteady: new Map() }
  warnings.push(...stretch.warnings)
  let commits = stretch.commits
  for (let left = chains, tries = 0; left > 0; tries++) {
    if (tries === mostTries) {
      const message = `The grader keeps failing a chain: ${[...objections.banned.values()].at(-1)?.detail ?? 'the tests are too flaky.'}`
      if (made.length === 0) throw new CannotRunError(message)
      warnings.push(message)
      return
    }
    const part = { ...stretch, commits }
    const { spans, drops, reached } = await findSpans(
      part,
      withSpare(options.steps, left),
      options.steps * left,
      objections.banned,
    )
    fates.record(commits.slice(reached + 1), spans, drops)
    for (const [test, reason] of [...drops.values()].flatMap(({ unsteady = [] }) => [...unsteady]))
      objections.unsteady.set(test, reason)
    const [window] = await chooseWindows(part, spans, options.steps, left)
    if (!window) return
    const done = made.reduce((sum, chain) => sum + chain.steps.length, 0)
    meter.expect(spans.length, done + Math.min(spans.length, options.steps * left))
    const settled = await settle(part, window, objections, repository, done)
    if (!settled) continue
    fates.keep(window)
    const first = commits.indexOf((window[0] as StepSpan).base)
    const covered = commits.slice(first + 1, commits.indexOf((window.at(-1) as StepSpan).end))
    made.push(publish(stretch, settled, repository, fates.droppedAmong(covered)))
    commits = commits.slice(0, first + 1)
    left--
    tries = -1
  }
}
