import { cpSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { type ExecContext, pytest, type Suite } from '../../runners/index.js'
import type { Files } from '../../store/index.js'
import { assetPath, groupBy } from '../../support/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import { type AuditContext, prepareAuditTree } from '../context.js'
import { prepareJavaScriptBatch, runInPytest } from './batches.js'
import { driverStyleOf } from './drivers.js'
import type { BatchResult, FileRun, FileRunResult, RunBatch } from './file-run.js'
import { watchVariables } from './watchdog.js'

type PlannedBatch = Pick<RunBatch, 'suite' | 'runs'>
type Results = Map<FileRun, FileRunResult>

// Starting a runner costs as much as this many runs in a shared process.
const fewestWorthAStart = 24
const mostInOneProcess = 120

/** Runs test files on an instrumented tree with mutants switched on, as many to a process as their runner allows. */
export class MutantRunner {
  readonly tree: PreparedTree
  /** Test files that break when they are loaded twice in one process. */
  readonly unshared = new Set<string>()

  constructor(
    private readonly context: AuditContext,
    instrumented: Files,
    private readonly selfContained: ReadonlySet<string>,
  ) {
    this.tree = prepareAuditTree(context, instrumented, Math.max(context.budgetMs, 30 * 60_000))
  }

  isShared = (file: string): boolean =>
    driverStyleOf(this.#suiteOf(file))?.sharing !== undefined && !this.unshared.has(file)

  /** A run that the deadline cuts off is absent from the result. `limitMs` is for one test. */
  async runAll(runs: FileRun[], deadline: number, limitMs?: number): Promise<Results> {
    const results: Results = new Map()
    for (let batches = this.#planBatches(runs); batches.length > 0 && Date.now() < deadline; ) {
      const ended = await this.tree.use(async (execContext) => {
        const limit = pLimit(this.context.jobs)
        // Every driver is written before any runner looks for files.
        const starts = batches.map((batch) => this.#prepare(batch, execContext, deadline, limitMs))
        const running = starts.map((start) => limit(start))
        // No runner may outlive the use of the tree, even when another has thrown.
        await Promise.allSettled(running)
        return Promise.all(running)
      })
      const isLate = Date.now() >= deadline
      batches = batches.flatMap((batch, index) => collectResults(results, batch, ended[index] as BatchResult, isLate))
    }
    return results
  }

  #suiteOf(file: string): Suite {
    return this.context.change.suiteOf(file) as Suite
  }

  #planBatches(all: FileRun[]): PlannedBatch[] {
    return [...groupBy(all, ({ file }) => this.#suiteOf(file))].flatMap(([suite, runs]) => {
      // Where a runner loads all driver files into one process, a run that cannot share needs a start of its own.
      const hasOneProcess = driverStyleOf(suite) && suite.runner?.isolation === 'none'
      const lone = runs.filter(({ file }) => hasOneProcess && !this.isShared(file))
      const rest = runs.filter((run) => !lone.includes(run))
      const fewest = rest.every(({ file }) => this.isShared(file)) ? fewestWorthAStart : 4
      const parallel = Math.min(this.context.jobs, Math.ceil(rest.length / fewest))
      const parts = Math.max(parallel, Math.ceil(rest.length / mostInOneProcess))
      const dealt = Array.from({ length: parts }, (_, part) => rest.filter((_, index) => index % parts === part))
      return [...dealt, ...lone.map((run) => [run])].map((some) => ({ suite, runs: some }))
    })
  }

  #prepare(planned: PlannedBatch, given: ExecContext, deadline: number, limitMs?: number): () => Promise<BatchResult> {
    const folder = mkdtempSync(join(given.scratch, 'audit-'))
    cpSync(assetPath('audit'), folder, { recursive: true })
    const log = join(folder, 'log.jsonl')
    const watch = watchVariables({ log, deadline, quietMs: limitMs ? 10_000 + 2 * limitMs : 120_000 })
    const exec: ExecContext['exec'] = (argv, options) =>
      given.exec(argv, { ...options, env: { ...options?.env, ...watch } })
    const batch: RunBatch = { ...planned, limitMs, execContext: { ...given, exec }, folder, log }
    if (batch.suite.runner === pytest) return () => runInPytest(batch)
    return prepareJavaScriptBatch(batch, this.isShared, this.selfContained)
  }
}

/** Keeps a batch's results, and returns what must be tried again. A run is blamed for a crash only when it ran alone. */
function collectResults(results: Results, { suite, runs }: PlannedBatch, ended: BatchResult, isLate: boolean) {
  for (const [run, result] of ended.finished) results.set(run, result)
  const lost = runs.filter((run) => !results.has(run))
  const suspects = lost.filter((run) => ended.suspects.includes(run))
  if (lost.length === 0 || isLate) return []
  if (runs.length > 1 && (suspects.length > 0 || ended.finished.size > 0)) {
    const retries = [...suspects.map((run) => [run]), lost.filter((run) => !suspects.includes(run))]
    return retries.filter((some) => some.length > 0).map((some) => ({ suite, runs: some }))
  }
  for (const run of lost) {
    const outcome = !suspects.includes(run) ? 'unclear' : ended.isTimedOut ? 'time-out' : 'crash'
    results.set(run, { tests: new Map(), ending: { outcome, message: ended.problem ?? 'It never ended.' } })
  }
  return []
}
