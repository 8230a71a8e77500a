import { count } from '../../support/index.js'
import { type AuditContext, deadlineOf } from '../context.js'
import type { Mutant } from '../mutants/mutant.js'
import type { LabelDecision } from '../results/label.js'
import { type FileRun, type FileRunResult, isFailure, type MutantResult, type RunLimits } from '../runs/file-run.js'
import type { MutantRunner } from '../runs/mutant-runner.js'
import { crowding } from '../runs/watchdog.js'
import type { Matrix } from './matrix.js'
import { nextPairings, type Pairing } from './schedule.js'
import type { TracedTest } from './trace.js'

interface Planned {
  round: FileRun
  mutant: Mutant
  tests: TracedTest[]
}

const longestWaveMs = 15_000
const mostConfirmations = 4

/** Tries mutants until every label is settled or the time is up, then tries each one that a label cites again. */
export class Experiment {
  /** Files whose tests depend on each other, so that none may be skipped. */
  readonly #whole = new Set<string>()
  readonly #confirmed = new Map<TracedTest, Set<Mutant>>()
  /** How much longer things take than estimated. */
  #pace = crowding()

  constructor(
    private readonly setting: AuditContext,
    private readonly lab: MutantRunner,
    private readonly matrix: Matrix,
    private readonly judge: () => Map<TracedTest, LabelDecision>,
  ) {}

  /** Tries the mutants on changed lines, and no others. */
  async tryChanged(): Promise<void> {
    const end = deadlineOf(this.setting, 0.4)
    while (Date.now() < end) {
      const pairings = nextPairings(this.matrix, this.judge()).filter(([{ isOnChangedLine }]) => isOnChangedLine)
      if (pairings.length === 0) return
      await this.#wave(pairings, end)
    }
  }

  /** Returns whether there was time for everything. */
  async run(): Promise<boolean> {
    const end = deadlineOf(this.setting, 0.9)
    for (let confirmations = 0; ; ) {
      const pairings = nextPairings(this.matrix, this.judge())
      if (pairings.length > 0 && Date.now() < end) await this.#wave(pairings, end)
      else if (confirmations++ === mostConfirmations || !(await this.#confirm())) return pairings.length === 0
    }
  }

  async #wave(pairings: Pairing[], end: number): Promise<void> {
    const { grader, jobs } = this.setting
    const roomMs = Math.min(longestWaveMs, (end - Date.now()) / 2 / this.#pace) * jobs
    const planned: Planned[] = []
    let estimateMs = 0
    for (const pairing of pairings) {
      if (estimateMs > roomMs && planned.length > 0) break
      for (const each of this.#plan(pairing)) {
        planned.push(each)
        estimateMs += this.#estimate(each)
      }
    }
    const tried = new Set(this.matrix.tests.flatMap((test) => [...this.matrix.resultsOf(test).keys()])).size
    grader.runtime.onActivity(`trying mutants: ${tried} tried, ${pairings.length} waiting`)
    const began = Date.now()
    const played = await this.lab.play(
      planned.map(({ round }) => round),
      this.#limits(planned),
      end,
    )
    if (estimateMs > 2000) this.#pace = ((Date.now() - began) * jobs) / estimateMs
    const spoiled = this.#spoiledFiles(planned, played)
    for (const { round, mutant, tests } of planned) {
      const result = played.get(round)
      if (!result || spoiled.has(round.file)) continue
      for (const test of tests) this.matrix.resultsOf(test).set(mutant, resultIn(result, test))
    }
    await this.#checkAlone(spoiled)
  }

  /** Returns whether anything turned out otherwise than the first time. */
  async #confirm(): Promise<boolean> {
    const cited = new Map<Mutant, TracedTest[]>()
    for (const [test, { caught, survivor, coveredBy = [] }] of this.judge()) {
      for (const mutant of [caught ?? [], survivor ?? []].flat()) {
        const tests = [test, ...coveredBy.filter((other) => this.matrix.catches(other, mutant))]
        const fresh = tests.filter((each) => !this.#confirmed.get(each)?.has(mutant))
        cited.set(mutant, [...new Set([...(cited.get(mutant) ?? []), ...fresh])])
      }
    }
    const planned = [...cited].flatMap((pairing) => this.#plan(pairing))
    if (planned.length === 0) return false
    this.setting.grader.runtime.onActivity(`confirming ${count(planned.length, 'result')}`)
    const controls = new Map(planned.map(({ round }) => [selectionOf(round), { file: round.file, only: round.only }]))
    const rounds = [...planned.map(({ round }) => round), ...controls.values()]
    const played = await this.lab.play(rounds, this.#limits(planned), deadlineOf(this.setting, 1) + 60_000)
    let isUpset = false
    for (const { round, mutant, tests } of planned) {
      const [again, control] = [played.get(round), played.get(controls.get(selectionOf(round)) as FileRun)]
      for (const test of again && control ? tests : []) {
        const [second, unmutated] = [resultIn(again as FileRunResult, test), resultIn(control as FileRunResult, test)]
        const agrees = second.outcome === 'unclear' || isFailure(second) === this.matrix.catches(test, mutant)
        if (agrees && !isFailure(unmutated))
          this.#confirmed.set(test, new Set([...(this.#confirmed.get(test) ?? []), mutant]))
        else {
          isUpset = true
          if (round.only) this.#whole.add(test.file)
          else if (this.lab.isShared(test.file)) this.lab.unshared.add(test.file)
          else test.trouble = { kind: 'flaky', message: unmutated.message }
          this.matrix.resultsOf(test).clear()
        }
      }
    }
    return isUpset
  }

  #plan([mutant, tests]: Pairing): Planned[] {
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
        round: { file, mutant: mutant.id, isEarly, mostTurns, only: isWhole ? undefined : only },
      }
    })
  }

  #estimate({ round, tests }: Planned): number {
    const isFork = this.setting.change.suiteOf(round.file)?.name === 'pytest' && !round.isEarly
    return (isFork || this.lab.isShared(round.file) ? 30 : 250) + tests.reduce((sum, { ms }) => sum + ms + 1, 0)
  }

  #limits(planned: Planned[]): RunLimits {
    const files = new Set(planned.map(({ round }) => round.file))
    const tests = this.matrix.tests.filter(({ file, trouble }) => files.has(file) && !trouble)
    // The tests were timed under much the same load, so only part of it is allowed for again.
    return { limitMs: Math.round((1000 + 5 * most(tests.map(({ ms }) => ms))) * Math.sqrt(crowding())) }
  }

  /** Files whose process a mutant has left unsound. Their rounds get a process each from now on. */
  #spoiledFiles(planned: Planned[], played: Map<FileRun, FileRunResult>): Set<string> {
    const spoiled = planned.filter(({ round, tests }) => {
      const control = played.get(round)?.control
      return control && tests.some((test) => isFailure(resultIn(control, test)))
    })
    return new Set(spoiled.map(({ round }) => round.file))
  }

  /** A control may also fail because a test is flaky, which shows when it runs alone. */
  async #checkAlone(files: Set<string>): Promise<void> {
    for (const file of files) this.lab.unshared.add(file)
    const rounds = [...files].flatMap((file): FileRun[] => [{ file }, { file }, { file }])
    for (const [{ file }, played] of await this.lab.play(rounds, {}, deadlineOf(this.setting, 1))) {
      for (const test of this.matrix.tests.filter((each) => each.file === file)) {
        const result = resultIn(played, test)
        if (isFailure(result)) test.trouble ??= { kind: 'flaky', message: result.message }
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
