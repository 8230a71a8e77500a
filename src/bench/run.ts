import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { readStudy } from '../measures/study.js'
import { benchmarkIn } from '../store/benchmark.js'
import { stateFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { realPath, removePath } from '../support/paths.js'
import { axesOf, placesOf } from './axes.js'
import { GradingCache } from './cache.js'
import type { Design } from './design.js'
import { type Estimate, estimateOf } from './estimate.js'
import { compact, openStore, readRoster, takeFolder, takeWorkFolder, writeRoster } from './folder.js'
import { fillMatrix } from './matrix.js'
import { Pool } from './pool.js'
import type { BenchWatcher } from './progress.js'
import { Purse } from './purse.js'
import { placesOfAnswers } from './reach.js'

export interface BenchmarkEnded {
  out: string
  /** The ids of the attempts that were asked for. */
  attempts: string[]
  /** Why any that are unfinished were left so. */
  stopped?: string
}

/** Makes every attempt of a design that its folder lacks, or holds unfinished. `readStudy` reads the results. */
export async function runBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<BenchmarkEnded> {
  const { onProgress: tell = () => {}, signal } = watcher
  const out = realPath(design.out)
  const locks = [takeFolder(out)]
  try {
    const store = openStore(out)
    const { roster, axes, families, estimate } = await plan(design, out, store, watcher)
    const { work, lock } = takeWorkFolder(roster)
    locks.push(lock)
    writeRoster(out, roster)
    tell({ type: 'planned', estimate })

    const lent = axes.entrants.flatMap((entrant) => entrant.lent)
    const [found, granted] = [await placesOfAnswers(axes.chains, out, lent), placesOf(design.lend)]
    const hidden = [out, ...found.filter((path) => !granted.includes(path)), ...placesOf(design.hide)]
    const hall = { out, work, store, hidden, cache: new GradingCache(join(work, 'gradings')) }
    const purse = new Purse(design.budget, estimate.spent)
    const jobs = design.jobs ?? Math.min(4, availableParallelism())
    await new Pool(hall, { jobs, purse, signal, tell, save: () => writeRoster(out, roster) }).run(families)
    await compact(store)
    const stopped = signal?.aborted ? 'Stopped on request. Repeat the command to go on.' : purse.objection
    return { out, attempts: families.flat().map(({ planned }) => planned.id), stopped }
  } finally {
    for (const lock of locks) lock.release()
  }
}

/** Says what `runBenchmark` would do. It calls no agent, runs no check, and leaves the folder as it is. */
export async function estimateBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<Estimate> {
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(stateFolder(), 'estimate-')))
  try {
    return (await plan(design, realPath(design.out), store, watcher)).estimate
  } finally {
    removePath(store.folder)
  }
}

async function plan(design: Design, out: string, store: Store, watcher: BenchWatcher) {
  const roster = readRoster(out)
  const axes = await axesOf(design, store, out, watcher)
  const families = fillMatrix(roster, out, axes, (message) => watcher.onProgress?.({ type: 'warning', message }))
  const study = existsSync(benchmarkIn(out)) ? readStudy(out) : undefined
  const money = { spent: study?.spent.cost ?? 0, budget: design.budget ?? null }
  return { roster, axes, families, estimate: { ...estimateOf(out, families, study?.rows ?? []), ...money } }
}
