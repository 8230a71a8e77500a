import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { readStudy } from '../measures/study.js'
import { benchmarkIn } from '../store/benchmark.js'
import { stateFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { InputError, Interrupted } from '../support/errors.js'
import { realPath, removePath } from '../support/paths.js'
import { armOf } from './arms.js'
import { GradingCache } from './cache.js'
import { findChains, type LoadedChain, loadChain } from './chains.js'
import type { Design } from './design.js'
import { entrantsOf } from './entrants.js'
import { type Estimate, estimateOf } from './estimate.js'
import { compact, openStore, readRoster, takeFolder, workFolderOf, writeRoster } from './folder.js'
import { type Axes, fillMatrix } from './matrix.js'
import { Pool } from './pool.js'
import type { BenchWatcher } from './progress.js'
import { Purse } from './purse.js'
import { canHide, placesOfAnswers } from './reach.js'

export interface Sat {
  out: string
  /** The ids of the attempts that were asked for. */
  attempts: string[]
  /** Why it stopped early, if it did. */
  stopped?: string
}

/** Makes every attempt of a design that its folder lacks, or holds unfinished. `readStudy` reads the results. */
export async function runBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<Sat> {
  const { onProgress: tell = () => {}, signal } = watcher
  const out = realPath(design.out)
  const checked = await checkDesign(design, out)
  const lock = takeFolder(out)
  try {
    const roster = readRoster(out)
    const store = openStore(out)
    const axes = await axesOf(checked, store, out, watcher)
    const { families, estimate } = plan(design, out, axes, watcher, roster)
    writeRoster(out, roster)
    tell({ type: 'planned', estimate })

    const lent = axes.entrants.flatMap((entrant) => entrant.lent)
    const hidden = [...(await placesOfAnswers(axes.chains, out, lent)), ...(design.hide ?? []).map(realPath)]
    const work = workFolderOf(roster)
    mkdirSync(work, { recursive: true, mode: 0o700 })
    const hall = { out, work, store, hidden, cache: new GradingCache(join(work, 'gradings')) }
    const purse = new Purse(design.budget, estimate.spent)
    const jobs = design.jobs ?? Math.min(4, availableParallelism())
    await new Pool(hall, { jobs, purse, signal, tell, save: () => writeRoster(out, roster) }).run(families)
    await compact(store)
    const stopped = signal?.aborted ? 'Stopped on request. Repeat the command to go on.' : purse.objection
    return { out, attempts: families.flat().map(({ planned }) => planned.id), stopped }
  } finally {
    lock.release()
  }
}

/** Says what `runBenchmark` would do. It calls no agent, runs no check, and leaves the folder as it is. */
export async function estimateBenchmark(design: Design, watcher: BenchWatcher = {}): Promise<Estimate> {
  const out = realPath(design.out)
  const checked = await checkDesign(design, out)
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(stateFolder(), 'estimate-')))
  try {
    return plan(design, out, await axesOf(checked, store, out, watcher), watcher).estimate
  } finally {
    removePath(store.folder)
  }
}

async function checkDesign(design: Design, out: string) {
  const arms = design.arms.map((arm) => armOf(arm, design.attempts ?? 1))
  const paths = findChains(design.paths)
  readRoster(out)
  const { hide = [], lend = [] } = design
  const missing = [...hide, ...lend].find((path) => !existsSync(path))
  if (missing) throw new InputError(`There is nothing at ${missing} to hide or to lend.`)
  const needed = [...hide, ...lend].map(realPath).find((path) => !canHide(path))
  if (needed)
    throw new InputError(
      `Each attempt has a home and a /tmp of its own, so ${needed} cannot be hidden or lent whole. Name a folder in it.`,
    )
  const entrants = (await Promise.all(design.agents.map(entrantsOf))).flat()
  for (const entrant of entrants) entrant.lent = [...entrant.lent, ...lend.map(realPath)]
  return { paths, arms, entrants }
}

async function axesOf(
  { paths, arms, entrants }: Awaited<ReturnType<typeof checkDesign>>,
  store: Store,
  out: string,
  watcher: BenchWatcher,
): Promise<Axes> {
  const chains: LoadedChain[] = []
  for (const path of paths) {
    if (watcher.signal?.aborted) throw new Interrupted()
    watcher.onProgress?.({ type: 'doing', activity: `reading chain ${chains.length + 1} of ${paths.length}` })
    chains.push(await loadChain(path, store, out))
  }
  const unsolved = chains.find(({ references }) => !references)
  const arm = arms.find(({ policy }) => policy.startFrom === 'reference')
  const needy = entrants.some(({ design }) => design.agent === 'oracle')
    ? 'The agent oracle'
    : arm && `The arm ${arm.name}`
  if (unsolved && needy)
    throw new InputError(
      `${needy} needs a reference solution for each step, which ${unsolved.path} lacks. Leave it out, or use a mined chain.`,
    )
  return { chains, arms, entrants }
}

function plan(design: Design, out: string, axes: Axes, watcher: BenchWatcher, roster = readRoster(out)) {
  const warn = (message: string) => watcher.onProgress?.({ type: 'warning', message })
  const families = fillMatrix(roster, out, axes, warn)
  const isContinuous = axes.arms.some(({ policy }) => policy.conversation === 'continuous')
  for (const { record, agent } of axes.entrants) {
    if (agent && !agent.resumes && isContinuous)
      warn(
        `${record.name} cannot go on with a conversation, so in a continuous arm it keeps only its home from step to step.`,
      )
    if (agent?.isOpaque && design.budget !== undefined)
      warn(`${record.name} reports no cost, so it does not count towards the budget.`)
  }
  const study = existsSync(benchmarkIn(out)) ? readStudy(out) : undefined
  const money = { spent: study?.spent.cost ?? 0, budget: design.budget ?? null }
  return { families, estimate: { ...estimateOf(out, families, study?.rows ?? []), ...money } }
}
