import { count } from '../../support/index.js'
import { type AuditContext, deadlineOf } from '../context.js'
import type { Mutant } from '../mutants/mutant.js'
import type { LabelDecision } from '../results/label.js'
import { type FileRun, type FileRunResult, isFailure, type MutantResult, type RunLimits } from '../runs/file-run.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import { machineLoad } from '../runs/watchdog.js'
import type { MutationMatrix } from './matrix.js'
import { type MutantWithTests, nextMutants } from './schedule.js'
import type { TracedTest } from './trace.js'

interface Planned {
  run: FileRun
  mutant: Mutant
  tests: TracedTest[]
}

const longestBatchMs = 15_000
const mostConfirmations = 4

/** Tries mutants until every label is settled or the time is up, then tries each one that a label cites again. */
export class MutationTester {
  /** Files whose tests depend on each other, so that none may be skipped. */
  readonly #whole = new Set<string>()
  readonly #confirmed = new Map<TracedTest, Set<Mutant>>()
  /** How much longer things take than estimated. */
  #pace = machineLoad()

  constructor(
    private readonly context: AuditContext,
    private readonly runner: MutantRunner,
    private readonly matrix: MutationMatrix,
    private readonly decideLabel: () => Map<TracedTest, LabelDecision>,
  ) {}

  /** Tries the mutants on changed lines, and no others. */
  async tryChanged(): Promise<void> {
    const end = deadlineOf(this.context, 0.4)
    while (Date.now() < end) {
      const waiting = nextMutants(this.matrix, this.decideLabel()).filter(([{ isOnChangedLine }]) => isOnChangedLine)
      if (waiting.length === 0) return
      await this.#runBatch(waiting, end)
    }
  }

  /** Returns whether there was time for everything. */
  async run(): Promise<boolean> {
    const end = deadlineOf(this.context, 0.9)
    for (let confirmations = 0; ; ) {
      const waiting = nextMutants(this.matrix, this.decideLabel())
      if (waiting.length > 0 && Date.now() < end) await this.#runBatch(waiting, end)
      else if (confirmations++ === mostConfirmations || !(await this.#confirm())) return waiting.length === 0
    }
  }

  async #runBatch(waiting: MutantWithTests[], end: number): Promise<void> {
    const { grader, jobs } = this.context
    const roomMs = Math.min(longestBatchMs, (end - Date.now()) / 2 / this.#pace) * jobs
    const planned: Planned[] = []
    let estimateMs = 0
    for (const next of waiting) {
      if (estimateMs > roomMs && planned.length > 0) break
      for (const each of this.#plan(next)) {
        planned.push(each)
        estimateMs += this.#estimate(each)
      }
    }
    const tried = new Set(this.matrix.tests.flatMap((test) => [...this.matrix.resultsOf(test).keys()])).size
    grader.runtime.onActivity(`trying mutants: ${tried} tried, ${waiting.length} waiting`)
    const began = Date.now()
    const finished = await this.runner.runAll(
      planned.map(({ run }) => run),
      this.#limits(planned),
      end,
    )
    if (estimateMs > 2000) this.#pace = ((Date.now() - began) * jobs) / estimateMs
    const spoiled = this.#spoiledFiles(planned, finished)
    for (const { run, mutant, tests } of planned) {
      const result = finished.get(run)
      if (!result || spoiled.has(run.file)) continue
      for (const test of tests) this.matrix.resultsOf(test).set(mutant, resultIn(result, test))
    }
    await this.#checkAlone(spoiled)
  }

  /** Returns whether anything turned out otherwise than the first time. */
  async #confirm(): Promise<boolean> {
    const cited = new Map<Mutant, TracedTest[]>()
    for (const [test, { caught, survivor, coveredBy = [] }] of this.decideLabel()) {
      for (const mutant of [caught ?? [], survivor ?? []].flat()) {
        const tests = [test, ...coveredBy.filter((other) => this.matrix.catches(other, mutant))]
        const fresh = tests.filter((each) => !this.#confirmed.get(each)?.has(mutant))
        cited.set(mutant, [...new Set([...(cited.get(mutant) ?? []), ...fresh])])
      }
    }
    const planned = [...cited].flatMap((next) => this.#plan(next))
    if (planned.length === 0) return false
    this.context.grader.runtime.onActivity(`confirming ${count(planned.length, 'result')}`)
    const controls = new Map(planned.map(({ run }) => [selectionOf(run), { file: run.file, only: run.only }]))
    const runs = [...planned.map(({ run }) => run), ...controls.values()]
    const finished = await this.runner.runAll(runs, this.#limits(planned), deadlineOf(this.context, 1) + 60_000)
    let isUpset = false
    for (const { run, mutant, tests } of planned) {
      const [again, control] = [finished.get(run), finished.get(controls.get(selectionOf(run)) as FileRun)]
      for (const test of again && control ? tests : []) {
        const [second, unmutated] = [resultIn(again as FileRunResult, test), resultIn(control as FileRunResult, test)]
        const agrees = second.outcome === 'unclear' || isFailure(second) === this.matrix.catches(test, mutant)
        if (agrees && !isFailure(unmutated))
          this.#confirmed.set(test, new Set([...(this.#confirmed.get(test) ?? []), mutant]))
        else {
          isUpset = true
          if (run.only) this.#whole.add(test.file)
          else if (this.runner.isShared(test.file)) this.runner.unshared.add(test.file)
          else test.unusable = { kind: 'flaky', message: unmutated.message }
          this.matrix.resultsOf(test).clear()
        }
      }
    }
    return isUpset
  }

  #plan([mutant, tests]: MutantWithTests): Planned[] {
    return [...new Set(tests.map(({ file }) => file))].map((file) => {
      const own = tests.filter((test) => test.file === file)
      const isEarly = own.some(({ outside }) => outside.has(mutant.id))
      const only = {
        names: own.map(({ name }) => name),
        definitions: [...new Set(own.flatMap(({ definition }) => definition?.id ?? []))],
      }
      const isWhole = this.#whole.has(file)
      const running = isWhole ? this.matrix.tests.filter((test) => test.file === file) : own
      const mostTurns = 100_000 + 20 * most(running.map(({ turns }) => turns))
      return {
        mutant,
        tests: own,
        run: { file, mutant: mutant.id, isEarly, mostTurns, only: isWhole ? undefined : only },
      }
    })
  }

  #estimate({ run, tests }: Planned): number {
    const isFork = this.context.change.suiteOf(run.file)?.name === 'pytest' && !run.isEarly
    return (isFork || this.runner.isShared(run.file) ? 30 : 250) + tests.reduce((sum, { ms }) => sum + ms + 1, 0)
  }

  #limits(planned: Planned[]): RunLimits {
    const files = new Set(planned.map(({ run }) => run.file))
    const tests = this.matrix.tests.filter(({ file, unusable }) => files.has(file) && !unusable)
    // The tests were timed under much the same load, so only part of it is allowed for again.
    return { limitMs: Math.round((1000 + 5 * most(tests.map(({ ms }) => ms))) * Math.sqrt(machineLoad())) }
  }

  /** Files whose process a mutant has left unsound. Their rounds get a process each from now on. */
  #spoiledFiles(planned: Planned[], finished: Map<FileRun, FileRunResult>): Set<string> {
    const spoiled = planned.filter(({ run, tests }) => {
      const control = finished.get(run)?.control
      return control && tests.some((test) => isFailure(resultIn(control, test)))
    })
    return new Set(spoiled.map(({ run }) => run.file))
  }

  /** A control may also fail because a test is flaky, which shows when it runs alone. */
  async #checkAlone(files: Set<string>): Promise<void> {
    for (const file of files) this.runner.unshared.add(file)
    const runs = [...files].flatMap((file): FileRun[] => [{ file }, { file }, { file }])
    for (const [{ file }, finished] of await this.runner.runAll(runs, {}, deadlineOf(this.context, 1))) {
      for (const test of this.matrix.tests.filter((each) => each.file === file)) {
        const result = resultIn(finished, test)
        if (isFailure(result)) test.unusable ??= { kind: 'flaky', message: result.message }
      }
    }
  }
}

const most = (amounts: number[]) => amounts.reduce((a, b) => Math.max(a, b), 0)
const selectionOf = ({ file, only }: FileRun) => JSON.stringify([file, only])

function resultIn({ tests, ending }: FileRunResult, { name }: TracedTest): MutantResult {
  const { outcome, message } = tests.get(name) ?? ending ?? { outcome: 'unclear' }
  return { outcome: outcome === 'skipped' ? 'unclear' : outcome, message: message?.slice(0, 600) }
}
