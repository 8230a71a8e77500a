import { cpSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import type { ExecContext, Suite } from '../../runners/index.js'
import { assetPath } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { BatchResult, FileRun, FileRunResult, RunBatch, RunLimits } from './file-run.js'
import { prepareScripts } from './javascript.js'
import { runInPytest } from './pytest.js'
import { watchedBy } from './watchdog.js'

export interface MutantRunnerOptions {
  /** The instrumented tree. */
  stage: PreparedTree
  suiteOf(file: string): Suite
  selfContained: ReadonlySet<string>
  jobs: number
}

interface Group {
  suite: Suite
  runs: FileRun[]
}

// A start of a runner costs as much as this many rounds in a shared process.
const fewestWorthAStart = 24
const mostInOneProcess = 120

/** Plays rounds, as many to a process as their runner allows. */
export class MutantRunner {
  /** Test files that do not bear being loaded twice in one process. */
  readonly unshared = new Set<string>()

  constructor(private readonly options: MutantRunnerOptions) {}

  isShared = (file: string): boolean =>
    /^(Vitest|Jest|Mocha)$/.test(this.options.suiteOf(file).name) && !this.unshared.has(file)

  /** A round that the deadline cuts off is absent from the result. */
  async runAll(
    runs: FileRun[],
    limits: RunLimits,
    deadline: number,
    jobs = this.options.jobs,
  ): Promise<Map<FileRun, FileRunResult>> {
    const finished = new Map<FileRun, FileRunResult>()
    for (let groups = this.#groupsOf(runs, jobs); groups.length > 0 && Date.now() < deadline; ) {
      const endings = await this.options.stage.use(async (site) => {
        // Every driver is written before any runner looks for files.
        const starts = groups.map((group) => this.#prepare(group, site, limits, deadline))
        const limit = pLimit(jobs)
        const settled = await Promise.allSettled(starts.map((start) => limit(start)))
        return settled.map((each) => {
          if (each.status === 'rejected') throw each.reason
          return each.value
        })
      })
      const isLate = Date.now() >= deadline
      groups = groups.flatMap((group, index) => collectResults(finished, group, endings[index] as BatchResult, isLate))
    }
    return finished
  }

  #groupsOf(runs: FileRun[], jobs: number): Group[] {
    const { suiteOf } = this.options
    return [...new Set(runs.map(({ file }) => suiteOf(file)))].flatMap((suite) => {
      const own = runs.filter(({ file }) => suiteOf(file) === suite)
      // Mocha has one process for all its files.
      const lone = own.filter(({ file }) => suite.name === 'Mocha' && !this.isShared(file))
      const rest = own.filter((run) => !lone.includes(run))
      const worth = rest.every(({ file }) => this.isShared(file)) ? fewestWorthAStart : 4
      const parts = Math.max(Math.min(jobs, Math.ceil(rest.length / worth)), Math.ceil(rest.length / mostInOneProcess))
      const dealt = Array.from({ length: parts }, (_, part) => rest.filter((_, index) => index % parts === part))
      return [...dealt, ...lone.map((run) => [run])].map((some) => ({ suite, runs: some }))
    })
  }

  #prepare(group: Group, site: ExecContext, limits: RunLimits, deadline: number): () => Promise<BatchResult> {
    const folder = mkdtempSync(join(site.scratch, 'audit-'))
    cpSync(assetPath('audit'), folder, { recursive: true })
    const log = join(folder, 'log.jsonl')
    const watch = watchedBy({ log, deadline, quietMs: limits.limitMs ? 10_000 + 2 * limits.limitMs : 120_000 })
    const exec: ExecContext['exec'] = (argv, options) =>
      site.exec(argv, { ...options, env: { ...options?.env, ...watch } })
    const batch: RunBatch = { ...group, ...limits, site: { ...site, exec }, folder, log }
    if (group.suite.name === 'pytest') return () => runInPytest(batch)
    return prepareScripts(batch, this.isShared, this.options.selfContained)
  }
}

/** Keeps what a group gave, and returns what must be tried again. A round is blamed only for what it does alone. */
function collectResults(
  finished: Map<FileRun, FileRunResult>,
  { suite, runs }: Group,
  ending: BatchResult,
  isLate: boolean,
): Group[] {
  for (const [run, result] of ending.finished) finished.set(run, result)
  const lost = runs.filter((run) => !finished.has(run))
  const suspects = lost.filter((run) => ending.suspects.includes(run))
  if (lost.length === 0 || isLate) return []
  if (runs.length > 1 && (suspects.length > 0 || ending.finished.size > 0)) {
    const others = lost.filter((run) => !suspects.includes(run))
    return [...suspects.map((run) => [run]), others].flatMap((some) => (some.length > 0 ? { suite, runs: some } : []))
  }
  for (const run of lost) {
    const outcome = !suspects.includes(run) ? 'unclear' : ending.isTimedOut ? 'time-out' : 'crash'
    finished.set(run, { tests: new Map(), ending: { outcome, message: ending.problem ?? 'It never ended.' } })
  }
  return []
}
