import { max, sum } from 'd3-array'
import { pytest } from '../../runners/index.js'
import { count, groupBy } from '../../support/index.js'
import { type AuditContext, deadlineOf } from '../context.js'
import type { Mutant } from '../mutants/mutant.js'
import type { LabelDecision } from '../results/label.js'
import { type FileRun, type FileRunResult, isFailure, type MutantResult } from '../runs/file-run.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import { machineLoad } from '../runs/watchdog.js'
import type { MutationMatrix } from './matrix.js'
import { type MutantWithTests, nextMutants } from './schedule.js'
import type { TracedTest } from './trace.js'

interface PlannedRun extends FileRun {
  tried: Mutant
  /** The tests whose results are wanted. */
  tests: TracedTest[]
}

const longestBatchMs = 15_000
const mostConfirmations = 4

/** Tries mutants until every label is settled or the time is up, then tries each one that a label cites again. */
export class MutationTester {
  /** Files whose tests depend on each other, so that none may be skipped. */
  readonly #runWhole = new Set<string>()
  readonly #confirmed = new Map<TracedTest, Set<Mutant>>()
  /** How many times longer things take than estimated. */
  #slowdown = machineLoad()

  constructor(
    private readonly context: AuditContext,
    private readonly runner: MutantRunner,
    readonly matrix: MutationMatrix,
    private readonly decideLabels: () => Map<TracedTest, LabelDecision>,
  ) {}

  /** Tries the mutants on changed lines, and no others. */
  async tryChanged(): Promise<void> {
    const deadline = deadlineOf(this.context, 0.4)
    while (Date.now() < deadline) {
      const waiting = nextMutants(this.matrix, this.decideLabels()).filter(([mutant]) => mutant.isOnChangedLine)
      if (waiting.length === 0) return
      await this.#trySome(waiting, deadline)
    }
  }

  /** Returns whether there was time for everything. */
  async tryAll(): Promise<boolean> {
    const deadline = deadlineOf(this.context, 0.9)
    for (let confirmations = 0; ; ) {
      const waiting = nextMutants(this.matrix, this.decideLabels())
      if (waiting.length > 0 && Date.now() < deadline) await this.#trySome(waiting, deadline)
      else if (confirmations++ === mostConfirmations || !(await this.#confirm())) return waiting.length === 0
    }
  }

  /** Tries only a few seconds' worth, since the results change what is worth trying next. */
  async #trySome(waiting: MutantWithTests[], deadline: number): Promise<void> {
    const { show, jobs } = this.context
    const roomMs = Math.min(longestBatchMs, (deadline - Date.now()) / 2 / this.#slowdown) * jobs
    const runs: PlannedRun[] = []
    let estimateMs = 0
    for (const next of waiting) {
      if (estimateMs > roomMs && runs.length > 0) break
      const planned = this.#plan(next)
      runs.push(...planned)
      estimateMs += sum(planned, (run) => this.#estimateMs(run))
    }
    const triedCount = new Set(this.matrix.tests.flatMap((test) => [...this.matrix.resultsOf(test).keys()])).size
    show(`trying mutants: ${triedCount} tried, ${waiting.length} waiting`)
    const began = Date.now()
    const results = await this.runner.runAll(runs, deadline, this.#testLimitMs(runs))
    if (estimateMs > 2000) this.#slowdown = ((Date.now() - began) * jobs) / estimateMs
    const failsControl = (run: PlannedRun) => {
      const control = results.get(run)?.control
      return control && run.tests.some((test) => isFailure(resultIn(control, test)))
    }
    const unsoundFiles = new Set(runs.filter(failsControl).map(({ file }) => file))
    for (const run of runs) {
      const result = results.get(run)
      if (!result || unsoundFiles.has(run.file)) continue
      for (const test of run.tests) this.matrix.resultsOf(test).set(run.tried, resultIn(result, test))
    }
    await this.#stopSharing(unsoundFiles)
  }

  /** Tries each mutant that a label cites again, beside a run without it. Returns whether any result was overturned. */
  async #confirm(): Promise<boolean> {
    const cited = new Map<Mutant, TracedTest[]>()
    for (const [test, { caught, survivor, coveredBy = [] }] of this.decideLabels()) {
      for (const mutant of [caught ?? [], survivor ?? []].flat()) {
        const tests = [test, ...coveredBy.filter((other) => this.matrix.catches(other, mutant))]
        const unconfirmed = tests.filter((each) => !this.#confirmed.get(each)?.has(mutant))
        cited.set(mutant, [...new Set([...(cited.get(mutant) ?? []), ...unconfirmed])])
      }
    }
    const runs = [...cited].flatMap((next) => this.#plan(next))
    if (runs.length === 0) return false
    this.context.show(`confirming ${count(runs.length, 'result')}`)
    const controls = new Map(runs.map((run) => [selectionKeyOf(run), { file: run.file, only: run.only }]))
    const deadline = deadlineOf(this.context, 1) + 60_000
    const results = await this.runner.runAll([...runs, ...controls.values()], deadline, this.#testLimitMs(runs))
    let isOverturned = false
    for (const run of runs) {
      const again = results.get(run)
      const control = results.get(controls.get(selectionKeyOf(run)) as FileRun)
      if (!again || !control) continue
      for (const test of run.tests) {
        const [second, unmutated] = [resultIn(again, test), resultIn(control, test)]
        const agrees = second.outcome === 'unclear' || isFailure(second) === this.matrix.catches(test, run.tried)
        if (agrees && !isFailure(unmutated)) {
          this.#confirmed.set(test, (this.#confirmed.get(test) ?? new Set<Mutant>()).add(run.tried))
          continue
        }
        isOverturned = true
        if (run.only) this.#runWhole.add(test.file)
        else if (this.runner.isShared(test.file)) this.runner.unshared.add(test.file)
        else test.unusable = { kind: 'flaky', message: unmutated.message }
        this.matrix.resultsOf(test).clear()
      }
    }
    return isOverturned
  }

  #plan([mutant, allTests]: MutantWithTests): PlannedRun[] {
    return [...groupBy(allTests, ({ file }) => file)].map(([file, tests]) => {
      const isEarly = tests.some(({ outside }) => outside.has(mutant.id))
      const names = tests.map(({ name }) => name)
      const definitions = [...new Set(tests.flatMap(({ definition }) => definition?.id ?? []))]
      const only = this.#runWhole.has(file) ? undefined : { names, definitions }
      const running = only ? tests : this.matrix.tests.filter((test) => test.file === file)
      const mostTurns = 100_000 + 20 * (max(running, ({ turns }) => turns) ?? 0)
      return { file, mutant: mutant.id, isEarly, mostTurns, only, tried: mutant, tests }
    })
  }

  #estimateMs({ file, isEarly, tests }: PlannedRun): number {
    // The pytest plugin forks a loaded process, unless the mutant runs while modules load.
    const isForked = this.context.change.suiteOf(file)?.runner === pytest && !isEarly
    return (isForked || this.runner.isShared(file) ? 30 : 250) + sum(tests, ({ ms }) => ms + 1)
  }

  #testLimitMs(runs: FileRun[]): number {
    const files = new Set(runs.map(({ file }) => file))
    const tests = this.matrix.tests.filter(({ file, unusable }) => files.has(file) && !unusable)
    // The tests were timed under much the same load, so only part of it is allowed for again.
    return Math.round((1000 + 5 * (max(tests, ({ ms }) => ms) ?? 0)) * Math.sqrt(machineLoad()))
  }

  /** Gives each run of these files a process from now on. Their control may also have failed because a test is flaky. */
  async #stopSharing(files: Set<string>): Promise<void> {
    for (const file of files) this.runner.unshared.add(file)
    const runs = [...files].flatMap((file): FileRun[] => [{ file }, { file }, { file }])
    for (const [{ file }, fileResult] of await this.runner.runAll(runs, deadlineOf(this.context, 1))) {
      for (const test of this.matrix.tests.filter((each) => each.file === file)) {
        const result = resultIn(fileResult, test)
        if (isFailure(result)) test.unusable ??= { kind: 'flaky', message: result.message }
      }
    }
  }
}

const selectionKeyOf = ({ file, only }: FileRun) => JSON.stringify([file, only])

function resultIn({ tests, ending }: FileRunResult, { name }: TracedTest): MutantResult {
  const { outcome, message } = tests.get(name) ?? ending ?? { outcome: 'unclear' }
  return { outcome: outcome === 'skipped' ? 'unclear' : outcome, message: message?.slice(0, 600) }
}
