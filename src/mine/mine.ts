import { accessSync, constants, mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { stateFolder, tryLock } from '../store/index.js'
import { CannotRunError, DiskCache, InputError, Interrupted, messageOf } from '../support/index.js'
import type { MinedChain } from './chain/publish.js'
import type { MineOptions } from './context.js'
import type { CommitCounts, DroppedCommit } from './drop-log.js'
import { type MinedRepository, openRepository, openStore } from './history/repository.js'
import { HistoryTrees } from './history/trees.js'
import { mineRepository } from './mine-repository.js'
import { type MineWatcher, MiningProgress, type RunProfile } from './progress.js'

/** How the mining of one repository went. */
export interface RepositorySummary {
  repository: string
  seconds: number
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
export async function mine(repositories: string[], given: MineOptions, watcher: MineWatcher = {}): Promise<Mined> {
  if (given.writer) await requireSandboxOnMachine(stateFolder(), given.writer.agent)
  const options = { ...given, out: resolve(given.out) }
  const sources = new Map<string, MinedRepository>()
  for (const typed of repositories) {
    const repo = await openRepository(typed)
    sources.set(repo.home, repo)
  }
  makeOutput(options.out)
  const mined: Mined = { chains: [], dropped: [], repositories: [] }
  for (const repo of sources.values()) {
    const [began, progress] = [Date.now(), new MiningProgress(repo.name, watcher)]
    const account = (more: Partial<RepositorySummary>) =>
      mined.repositories.push({
        repository: repo.name,
        seconds: Math.round((Date.now() - began) / 1000),
        profile: progress.profile,
        warnings: [],
        ...more,
      })
    const lock = tryLock(repo.home)
    try {
      if (!lock) throw new CannotRunError(`Another tieoff is mining ${repo.name}. Wait for it to finish.`)
      const [trees, cache] = [new HistoryTrees(await openStore(repo)), new DiskCache(join(repo.home, 'results'))]
      const { chains, dropLog, warnings } = await mineRepository({
        repo,
        trees,
        cache,
        progress,
        options,
        watcher,
        draft: join(repo.home, 'draft', repo.name),
      })
      mined.chains.push(...chains)
      mined.dropped.push(...dropLog.droppedAmong())
      account({ funnel: dropLog.funnel, warnings })
    } catch (error) {
      if (error instanceof Interrupted)
        throw new CannotRunError('Stopped on request. Run the same command to go on: no finished test run is repeated.')
      if (sources.size === 1 || !(error instanceof CannotRunError || error instanceof InputError)) throw error
      account({ error: error.message })
    } finally {
      lock?.release()
    }
  }
  return mined
}

function makeOutput(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true })
    accessSync(folder, constants.W_OK)
  } catch (error) {
    throw new InputError(`Cannot write to ${folder}. Give --out a folder that you may write to. (${messageOf(error)})`)
  }
}
