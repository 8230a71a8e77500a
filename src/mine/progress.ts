import type { ProgressOptions } from '../engine/index.js'
import { formatDuration } from '../support/index.js'

export interface MineWatcher extends ProgressOptions {
  /** How far the mining has come. News is worth a line of its own. */
  onStage?: (text: string, isNews: boolean) => void
}

/** Why tests are run. */
export type RunPurpose = 'environment' | 'finding' | 'repeats' | 'fairness' | 'dependence' | 'proof'

export type RunProfile = Partial<Record<RunPurpose, { runs: number; seconds: number }>>

/** Roughly what each stage costs a step, in whole runs of the suite. */
const weights = { finding: 3, composing: 2, proving: 3 }
type MiningPhase = keyof typeof weights
const words: Record<MiningPhase, string> = {
  finding: 'steps found',
  composing: 'requests checked',
  proving: 'steps proved',
}

/** Counts test runs, and says how far the mining of one repository has come. */
export class MiningProgress {
  readonly profile: RunProfile = {}
  readonly #done = { finding: 0, composing: 0, proving: 0 }
  readonly #wanted = { finding: 0, composing: 0, proving: 0 }
  #began: number | undefined

  constructor(
    private readonly name: string,
    private readonly watcher: MineWatcher,
  ) {}

  async timed<T>(purpose: RunPurpose, run: () => Promise<T>): Promise<T> {
    const began = Date.now()
    const result = await run()
    const { runs = 0, seconds = 0 } = this.profile[purpose] ?? {}
    this.profile[purpose] = { runs: runs + 1, seconds: Number((seconds + (Date.now() - began) / 1000).toFixed(1)) }
    return result
  }

  expect(found: number, kept: number): void {
    Object.assign(this.#wanted, { finding: found, composing: kept, proving: kept })
    this.#began ??= Date.now()
  }

  advance(stage: MiningPhase, done: number): void {
    this.#done[stage] = done
    const stages = Object.keys(weights) as MiningPhase[]
    const sum = (part: (stage: MiningPhase) => number) =>
      stages.reduce((total, each) => total + weights[each] * part(each), 0)
    const [spent, left] = [
      sum((each) => this.#done[each]),
      sum((each) => Math.max(0, this.#wanted[each] - this.#done[each])),
    ]
    const leftMs = spent > weights.finding && ((Date.now() - (this.#began ?? 0)) * left) / spent
    const estimate = leftMs && leftMs > 2000 ? `, about ${formatDuration(Math.round(leftMs / 1000) * 1000)} left` : ''
    this.stage(`${done} of ${Math.max(done, this.#wanted[stage])} ${words[stage]}${estimate}`)
  }

  stage(text: string, isNews = false): void {
    this.watcher.onStage?.(`${this.name}: ${text}`, isNews)
  }
}
