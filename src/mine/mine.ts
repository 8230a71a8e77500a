import { accessSync, constants, mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { stateFolder, tryLock } from '../store/index.js'
import { CannotRunError, DiskCache, InputError, Interrupted, messageOf } from '../support/index.js'
import type { MinedChain } from './chain/publish.js'
import { SourceIndex } from './code/source-index.js'
import type { MineOptions } from './context.js'
import { type CommitCounts, DropLog, type DroppedCommit } from './drop-log.js'
import { type MinedRepository, openRepository, openStore } from './history/repository.js'
import { HistoryTrees } from './history/trees.js'
import { makeChains } from './make-chains.js'
import { MiningProgress, type RunProfile } from './progress.js'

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
  const lock = tryLock(repo.home)
  if (!lock) throw new CannotRunError(`Another tieoff is mining ${repo.name}. Wait for it to finish.`)
  try {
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
  } finally {
    lock.release()
  }
}

function makeOutputFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true })
    accessSync(folder, constants.W_OK)
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}. Give --out a folder that you may write to. (${messageOf(error)})`)
  }
}
