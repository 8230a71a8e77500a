import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { type BenchEstimate, readStudy } from '../measures/index.js'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { benchmarkFile, Store, stateFolder } from '../store/index.js'
import { realPath, removePath, writeJson } from '../support/index.js'
import { isBuiltIn } from './attempt/built-in-agents.js'
import { GradingCache } from './attempt/grading-cache.js'
import { findHiddenPaths } from './attempt/hidden-paths.js'
import { Budget } from './budget.js'
import { inspectAgent } from './config/agents.js'
import { loadAxes } from './config/axes.js'
import type { AgentDesign, Design } from './config/design.js'
import { estimateRemaining } from './estimate.js'
import { fillMatrix } from './matrix.js'
import { AttemptPool } from './pool.js'
import { compactStore, lockResultsFolder, lockWorkFolder, openResultsStore, readManifest } from './results-folder.js'
import { TemporalExecutor } from './temporal/client/executor.js'

export interface BenchmarkEnded {
  out: string
  /** The ids of the attempts that were asked for. */
  attempts: string[]
  /** Why any that are unfinished were left so. */
  stopped?: string
}

/** Makes every attempt of a design that its folder lacks, or holds unfinished. `readStudy` reads the results. */
export async function runBenchmark(given: Design, options: ProgressOptions = {}): Promise<BenchmarkEnded> {
  await using temporal = await connectTemporal(given, options)
  const design = localDesign(given)
  const { out } = design
  // A worker checks its own machine.
  if (!temporal && design.agents.some(({ agent }) => !isBuiltIn(agent?.toLowerCase())))
    await requireSandboxOnMachine(stateFolder(), design)
  using _lock = lockResultsFolder(out)
  const store = openResultsStore(out)
  const inspect = (agent: AgentDesign) => temporal?.inspectAgent(agent, store) ?? inspectAgent(agent, design)
  const { manifest, axes, groups, estimate } = await planAttempts(design, store, options, inspect)
  using work = lockWorkFolder(manifest)
  const saveManifest = () => writeJson(benchmarkFile(out), manifest)
  saveManifest()
  options.onProgress?.({ type: 'planned', estimate })

  const hidden = await findHiddenPaths(axes.chains, axes.agentConfigs, design)
  const context = { out, work: work.folder, store, hidden, cache: new GradingCache(join(work.folder, 'gradings')) }
  const budget = new Budget(design.budget, estimate.spent)
  const executor = temporal?.forBenchmark(context, manifest.id)
  await new AttemptPool(context, { ...options, jobs: design.jobs, executor, budget, saveManifest }).run(groups)
  await compactStore(store)
  const stopped = options.signal?.aborted
    ? 'Stopped on request. Repeat the command to go on.'
    : (executor?.signal.reason ?? budget.stopReason)
  return { out, attempts: groups.flat().map(({ planned }) => planned.id), stopped }
}

/** Says what `runBenchmark` would do. It calls no agent, runs no check, and leaves the folder as it is. */
export async function estimateBenchmark(given: Design, options: ProgressOptions = {}): Promise<BenchEstimate> {
  await using temporal = await connectTemporal(given, options)
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(stateFolder(), 'estimate-')))
  try {
    const inspect = (agent: AgentDesign) => temporal?.inspectAgent(agent) ?? inspectAgent(agent)
    return (await planAttempts(localDesign(given), store, options, inspect)).estimate
  } finally {
    removePath(store.folder)
  }
}

async function connectTemporal(design: Design, options: ProgressOptions) {
  return design.temporal && TemporalExecutor.connect(design, design.temporal, options)
}

/** A design as this machine sees it. Under Temporal, the paths to hide and to lend are the workers'. */
function localDesign(design: Design): Design {
  return { ...design, out: realPath(design.out), ...(design.temporal && { hide: [], lend: [] }) }
}

async function planAttempts(design: Design, store: Store, options: ProgressOptions, inspect: typeof inspectAgent) {
  const { out } = design
  const manifest = readManifest(out)
  const axes = await loadAxes(design, store, options, inspect)
  const groups = fillMatrix(manifest, out, axes, (message) => options.onProgress?.({ type: 'warning', message }))
  const study = existsSync(benchmarkFile(out)) ? readStudy(out) : undefined
  return { manifest, axes, groups, estimate: estimateRemaining(design, groups, study) }
}
