import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { readStudy } from '../measures/index.js'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { benchmarkFile, Store, stateFolder } from '../store/index.js'
import { realPath, removePath } from '../support/index.js'
import { isBuiltIn } from './attempt/built-in-agents.js'
import { GradingCache } from './attempt/grading-cache.js'
import { findAnswerPaths, resolveUserPaths } from './attempt/hidden-paths.js'
import { Budget } from './budget.js'
import { inspectAgent } from './config/agents.js'
import { loadAxes } from './config/axes.js'
import type { AgentDesign, Design } from './config/design.js'
import { type BenchEstimate, estimateRemaining } from './estimate.js'
import { fillMatrix } from './matrix.js'
import { AttemptPool } from './pool.js'
import type { BenchWatcher } from './progress.js'
import {
  compactStore,
  lockResultsFolder,
  lockWorkFolder,
  openResultsStore,
  readManifest,
  writeManifest,
} from './results-folder.js'
import type { TemporalExecutor } from './temporal/client/executor.js'

export interface BenchmarkEnded {
  out: string
  /** The ids of the attempts that were asked for. */
  attempts: string[]
  /** Why any that are unfinished were left so. */
  stopped?: string
}

/** Makes every attempt of a design that its folder lacks, or holds unfinished. `readStudy` reads the results. */
export function runBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<BenchmarkEnded> {
  return withWorkers(design, watcher, (here, workers) => makeAttempts(here, watcher, workers))
}

async function makeAttempts(
  design: Design,
  watcher: BenchWatcher,
  workers?: TemporalExecutor,
): Promise<BenchmarkEnded> {
  const { onProgress: tell = () => {}, signal } = watcher
  // Workers answer for their own machines.
  if (!workers && design.agents.some(({ agent }) => !isBuiltIn(agent?.toLowerCase())))
    await requireSandboxOnMachine(stateFolder(), design)
  const out = realPath(design.out)
  const locks = [lockResultsFolder(out)]
  try {
    const store = openResultsStore(out)
    const meet = (agent: AgentDesign) => (workers ? workers.inspectAgent(agent, store) : inspectAgent(agent, design))
    const { roster: manifest, axes, families: groups, estimate } = await plan(design, out, store, watcher, meet)
    const { work, lock } = lockWorkFolder(manifest)
    locks.push(lock)
    writeManifest(out, manifest)
    tell({ type: 'planned', estimate })

    const lent = axes.agentConfigs.flatMap((agentConfig) => agentConfig.lent)
    const [found, granted] = [await findAnswerPaths(axes.chains, out, lent), resolveUserPaths(design.lend)]
    const hidden = [out, ...found.filter((path) => !granted.includes(path)), ...resolveUserPaths(design.hide)]
    const context = { out, work, store, hidden, cache: new GradingCache(join(work, 'gradings')) }
    const budget = new Budget(design.budget, estimate.spent)
    const [jobs, executor] = [design.jobs, workers?.forBenchmark(context, manifest.id)]
    await new AttemptPool(context, {
      jobs,
      executor,
      budget,
      signal,
      tell,
      save: () => writeManifest(out, manifest),
    }).run(groups)
    await compactStore(store)
    const stopped = signal?.aborted
      ? 'Stopped on request. Repeat the command to go on.'
      : (executor?.signal.reason ?? budget.stopReason)
    return { out, attempts: groups.flat().map(({ planned }) => planned.id), stopped }
  } finally {
    for (const lock of locks) lock.release()
  }
}

/** Says what `runBenchmark` would do. It calls no agent, runs no check, and leaves the folder as it is. */
export async function estimateBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<BenchEstimate> {
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(stateFolder(), 'estimate-')))
  try {
    return await withWorkers(design, watcher, async (here, workers) => {
      const meet = workers && ((agent: AgentDesign) => workers.inspectAgent(agent))
      return (await plan(here, realPath(design.out), store, watcher, meet)).estimate
    })
  } finally {
    removePath(store.folder)
  }
}

/** Gives `work` the part of a design that concerns this machine. */
async function withWorkers<T>(
  design: Design,
  watcher: BenchWatcher,
  work: (here: Design, workers?: TemporalExecutor) => Promise<T>,
) {
  if (!design.temporal) return work(design)
  const workers = await (await import('./temporal/client/executor.js')).TemporalExecutor.connect(
    design,
    design.temporal,
    watcher,
  )
  try {
    return await work({ ...design, hide: [], lend: [] }, workers)
  } finally {
    await workers.close()
  }
}

async function plan(design: Design, out: string, store: Store, watcher: BenchWatcher, meet?: typeof inspectAgent) {
  const manifest = readManifest(out)
  const axes = await loadAxes(design, store, out, watcher, meet)
  const groups = fillMatrix(manifest, out, axes, (message) => watcher.onProgress?.({ type: 'warning', message }))
  const study = existsSync(benchmarkFile(out)) ? readStudy(out) : undefined
  const money = { spent: study?.spent.cost ?? 0, budget: design.budget ?? null }
  return { roster: manifest, axes, families: groups, estimate: { ...estimateRemaining(out, groups, study?.rows ?? []), ...money } }
}
