import { sum } from 'd3-array'
import type { Progress, ProgressOptions } from '../engine/index.js'
import { formatDuration } from '../support/index.js'

/** Why tests are run. */
export type RunPurpose = 'environment' | 'finding' | 'repeats' | 'fairness' | 'dependence' | 'proof'

export type RunProfile = Partial<Record<RunPurpose, { runs: number; seconds: number }>>

/** Counts test runs, and reports how far the mining of one repository has come. */
export class MiningProgress {
  readonly profile: RunProfile = {}
  readonly signal?: AbortSignal
  readonly onProgress: (progress: Progress) => void
  /** `cost` is roughly what the phase takes for one step, in whole runs of the suite. */
  readonly #phases = {
    finding: { label: 'steps found', cost: 3, done: 0, total: 0 },
    composing: { label: 'requests checked', cost: 2, done: 0, total: 0 },
    proving: { label: 'steps proved', cost: 3, done: 0, total: 0 },
  }
  #began: number | undefined

  constructor(
    private readonly name: string,
    { signal, onProgress }: ProgressOptions,
  ) {
    this.signal = signal
    // Mining opens many environments, and that is no news to the user.
    this.onProgress = (progress) => progress.type !== 'opened' && onProgress?.(progress)
  }

  async timeRun<T>(purpose: RunPurpose, run: () => Promise<T>): Promise<T> {
    const began = Date.now()
    const result = await run()
    const { runs = 0, seconds = 0 } = this.profile[purpose] ?? {}
    this.profile[purpose] = { runs: runs + 1, seconds: Number((seconds + (Date.now() - began) / 1000).toFixed(1)) }
    return result
  }

  setTotals(stepsToFind: number, stepsToKeep: number): void {
    this.#phases.finding.total = stepsToFind
    this.#phases.composing.total = stepsToKeep
    this.#phases.proving.total = stepsToKeep
    this.#began ??= Date.now()
  }

  advance(name: 'finding' | 'composing' | 'proving', steps: number): void {
    const phase = this.#phases[name]
    phase.done = steps
    const spent = sum(Object.values(this.#phases), ({ cost, done }) => cost * done)
    const left = sum(Object.values(this.#phases), ({ cost, done, total }) => cost * Math.max(0, total - done))
    const leftMs = spent > this.#phases.finding.cost ? ((Date.now() - (this.#began ?? 0)) * left) / spent : 0
    const estimate = leftMs > 2000 ? `, about ${formatDuration(Math.round(leftMs / 1000) * 1000)} left` : ''
    this.show(`${steps} of ${Math.max(steps, phase.total)} ${phase.label}${estimate}`)
  }

  /** Replaces the status line. */
  show(text: string): void {
    this.onProgress({ type: 'doing', place: `${this.name}: ${text}`, activity: '' })
  }

  /** Prints a line that stays. */
  note(text: string): void {
    this.onProgress({ type: 'note', message: `${this.name}: ${text}` })
  }
}
