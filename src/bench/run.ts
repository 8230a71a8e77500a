import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { sum } from 'd3-array'
import { describeBilling } from '../agents/index.js'
import { fold, type ProgressOptions } from '../engine/index.js'
import {
  type AgentEstimate,
  type BenchEstimate,
  type EstimateRange,
  readStudy,
  type StepRow,
  type Study,
} from '../measures/index.js'
import { requireSandboxOnMachine } from '../sandbox/index.js'
import { benchmarkFile, Store, stateFolder } from '../store/index.js'
import { realPath, removePath, writeJson } from '../support/index.js'
import { isBuiltIn } from './attempt/built-in-agents.js'
import { forkPoint, isOver, openAttemptJournal } from './attempt/fork.js'
import { GradingCache } from './attempt/grading-cache.js'
import { findHiddenPaths } from './attempt/hidden-paths.js'
import { type AgentConfig, inspectAgent } from './config/agents.js'
import { loadAxes } from './config/axes.js'
import type { AgentDesign, Design } from './config/design.js'
import { type AttemptSpec, type ForkGroup, fillMatrix } from './matrix.js'
import { AttemptPool, Budget } from './pool.js'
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
  // A worker pays with its own logins.
  for (const name of new Set(temporal ? [] : design.agents.flatMap(({ agent }) => agent ?? []))) {
    const billing = describeBilling(name, { hasBudget: design.budget !== undefined })
    if (billing) options.onProgress?.({ type: 'note', message: billing })
  }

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

const assumedRoundCost = 0.5

/** Counts the rounds that `groups` still need, and prices them. `study` is what the folder holds so far. */
function estimateRemaining({ out, budget }: Design, groups: ForkGroup[], study?: Study): BenchEstimate {
  const specs = groups.flat()
  const left = groups.flatMap((group) => countRoundsLeft(out, group))
  const agents = [...new Set(specs.map(({ agentConfig }) => agentConfig))].map((agentConfig): AgentEstimate => {
    const { record, model, lent } = agentConfig
    const rounds = addRanges(left.filter((each) => each.agentConfig === agentConfig))
    const roundCost = estimateRoundCost(agentConfig, study?.rows ?? [])
    return { agent: record.name, model, version: record.version, rounds, roundCost, hosts: record.hosts, lent }
  })
  const costAt = (end: keyof EstimateRange) => sum(agents, ({ rounds, roundCost }) => rounds[end] * roundCost.value)
  return {
    chains: new Set(specs.map(({ planned }) => planned.chain)).size,
    arms: [...new Set(specs.map(({ planned }) => planned.arm))],
    attempts: { planned: specs.length, left: left.length },
    rounds: addRanges(left),
    cost: { least: costAt('least'), most: costAt('most') },
    agents,
    spent: study?.spent.cost ?? 0,
    budget: budget ?? null,
  }
}

function countRoundsLeft(out: string, group: ForkGroup): (EstimateRange & Pick<AttemptSpec, 'agentConfig'>)[] {
  const lead = openAttemptJournal(out, group[0].planned.id)
  const parent = lead && forkPoint(lead)
  return group.flatMap(({ planned, chain, agentConfig, policy }) => {
    const own = openAttemptJournal(out, planned.id)
    const events = own?.events ?? lead?.events.slice(0, parent?.sequence)
    const state = events && fold(events)
    if (own && state && isOver(state)) return []
    const open = chain.project.plan.chain.steps.filter(({ id }) => !state?.kept.some(({ step }) => step === id))
    const roundsDone = open.map(({ id }) => state?.steps.get(id)?.rounds.length ?? 0)
    const leftAt = (roundsPerStep: number) => sum(roundsDone, (done) => Math.max(0, roundsPerStep - done))
    const most = leftAt(1 + policy.repairs)
    if (planned.forks === undefined || parent) return { agentConfig, least: leftAt(1), most }
    // Until it forks, its rounds are its lead's. Even if it forks at once, the lead has paid for the round that failed.
    return { agentConfig, least: 0, most: roundsDone[0] ? most : Math.max(0, most - 1) }
  })
}

function estimateRoundCost({ record, model, design }: AgentConfig, rows: StepRow[]): AgentEstimate['roundCost'] {
  if (record.kind === 'built-in') return { value: 0, basis: 'free' }
  const own = rows.filter((row) => row.agent === record.name && row.model === model)
  const priced = own.filter(({ cost, rounds }) => cost !== null && rounds > 0)
  if (priced.length > 0)
    return { value: sum(priced, ({ cost }) => cost) / sum(priced, ({ rounds }) => rounds), basis: 'measured' }
  return { value: design.roundCost ?? assumedRoundCost, basis: design.roundCost === undefined ? 'assumed' : 'given' }
}

function addRanges(ranges: EstimateRange[]): EstimateRange {
  return { least: sum(ranges, ({ least }) => least), most: sum(ranges, ({ most }) => most) }
}
