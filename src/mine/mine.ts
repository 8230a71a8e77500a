import { accessSync, constants, mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { sum } from 'd3-array'
import type { ProgressOptions } from '../engine/index.js'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { stateFolder, tryLock } from '../store/index.js'
import { CannotRunError, count, DiskCache, InputError, Interrupted, messageOf } from '../support/index.js'
import { type MinedChain, publishChain } from './chain/chain-folder.js'
import { chooseWindow, type Rejections, tryWindow } from './chain/window.js'
import { SourceIndex } from './code/source-index.js'
import type { MineContext, MineOptions } from './context.js'
import { type CommitCounts, DropLog, type DroppedCommit } from './drop-log.js'
import { type Commit, findRootCommit, readCommits } from './history/commits.js'
import { type MinedRepository, openRepository, openStore } from './history/repository.js'
import { HistoryTrees } from './history/trees.js'
import { MiningProgress, type RunProfile } from './progress.js'
import { chooseRanges, stepsToFind } from './steps/choose-ranges.js'
import type { CommitRange, StepSpan } from './steps/commit-range.js'
import { findSpans } from './steps/find-spans.js'

/** How the mining of one repository went. */
export interface RepositorySummary {
  repository: string
  seconds: number
  /** How many commits were looked at, tried, kept and dropped. */
  funnel?: CommitCounts
  /** The test runs that were not in the cache. */
  profile: RunProfile
  warnings: string[]
  /** Why it could not be mined. */
  error?: string
}

export interface Mined {
  chains: MinedChain[]
  dropped: DroppedCommit[]
  repositories: RepositorySummary[]
}

/** Mines each repository into chain folders under `options.out`. Among several, one that fails does not stop the rest. */
export async function mine(repositories: string[], given: MineOptions, watcher: ProgressOptions = {}): Promise<Mined> {
  if (given.writer) await requireSandboxOnMachine(stateFolder(), given.writer.agent)
  const options = { ...given, out: resolve(given.out) }
  const repos = new Map<string, MinedRepository>()
  for (const pathOrUrl of repositories) {
    const repo = await openRepository(pathOrUrl)
    repos.set(repo.home, repo)
  }
  makeOutputFolder(options.out)
  const mined: Mined = { chains: [], dropped: [], repositories: [] }
  for (const repo of repos.values()) {
    const began = Date.now()
    const progress = new MiningProgress(repo.name, watcher)
    const summary: RepositorySummary = { repository: repo.name, seconds: 0, profile: progress.profile, warnings: [] }
    try {
      const { chains, dropLog, warnings } = await mineRepository(repo, options, progress)
      mined.chains.push(...chains)
      mined.dropped.push(...dropLog.listDropped())
      Object.assign(summary, { funnel: dropLog.counts, warnings })
    } catch (error) {
      if (error instanceof Interrupted)
        throw new CannotRunError('Stopped on request. Run the same command to go on: no finished test run is repeated.')
      if (repos.size === 1 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      summary.error = error.message
    }
    mined.repositories.push({ ...summary, seconds: Math.round((Date.now() - began) / 1000) })
  }
  return mined
}

async function mineRepository(repo: MinedRepository, options: MineOptions, progress: MiningProgress) {
  using lock = tryLock(repo.home)
  if (!lock) throw new CannotRunError(`Another tieoff is mining ${repo.name}. Wait for it to finish.`)
  const trees = new HistoryTrees(await openStore(repo))
  const dropLog = new DropLog()
  const warnings: string[] = []
  const chains = await makeChains({
    repo,
    options,
    trees,
    sourceIndex: new SourceIndex(trees),
    cache: new DiskCache(join(repo.home, 'results')),
    progress,
    dropLog,
    warn: (message) => warnings.push(message),
    draftFolder: join(repo.home, 'draft', repo.name),
  })
  return { chains, dropLog, warnings }
}

function makeOutputFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true })
    accessSync(folder, constants.W_OK)
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}. Give --out a folder that you may write to. (${messageOf(error)})`)
  }
}

/** Each failed try rejects a commit or a test. After this many, the fault lies with no single one. */
const mostTries = 8

/** Mines one repository: finds steps in its history, then builds, proves and publishes chains of them. */
async function makeChains(context: MineContext): Promise<MinedChain[]> {
  const { repo, options, progress } = context
  progress.show('reading the history')
  const history = await readCommits(repo, options.from, options.commits)
  const rootCommit = await findRootCommit(repo, (history.at(-1) as Commit).id)
  const chains: MinedChain[] = []
  for (const [range, wanted] of await chooseRanges(context, history)) {
    await using _pool = range.testRunner.pool
    await addChains(range, wanted, `${repo.name}@${rootCommit.slice(0, 10)}`, chains)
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
  const shortfall = `The history of ${repo.name} gave ${found}, where ${wanted} were wanted.`
  if (repo.isShallow)
    return `${shortfall} This is a shallow clone: run \`git fetch --unshallow\` in it for the rest of its history.`
  if (history.length > options.commits) return `${shortfall} Raise --commits to look further back.`
  return `${shortfall} It has ${count(history.length, 'first-parent commit')}.`
}
