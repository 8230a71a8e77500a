import { formatCost, type Progress, type ProgressOptions } from '../../engine/index.js'
import { statusMark, styleFor } from '../../report/index.js'
import type { PlannedAttempt } from '../../store/index.js'
import { clip, formatDuration, oneLine } from '../../support/index.js'
import { estimateLines } from './estimate-text.js'
import { type ProgressView, withProgress } from './progress.js'

/** Shows a benchmark's progress while `work` runs: a line for each attempt that ends, and a live one below. */
export function withBenchProgress<T>(work: (options: ProgressOptions) => Promise<T>): Promise<T> {
  return withProgress(({ signal }, view) => work({ signal, onProgress: new BenchProgressView(view).onProgress }))
}

class BenchProgressView {
  /** The step that each attempt under way is at. */
  readonly #places = new Map<string, string>()
  #began = Date.now()
  #total = 0
  #ended = 0
  #spent = 0

  constructor(private readonly view: ProgressView) {}

  readonly onProgress = (progress: Progress): void => {
    if (progress.type === 'warning') this.view.warnOnce(progress.message)
    else if (progress.type === 'planned') {
      this.#total = progress.estimate.attempts.left
      this.#spent = progress.estimate.spent
      this.#began = Date.now()
      this.view.print([...estimateLines(progress.estimate), ''])
    } else if (progress.attempt) this.#follow(progress.attempt, progress)
    else if (progress.type === 'doing') this.view.show('Before the first attempt', progress.activity)
  }

  #follow(attempt: PlannedAttempt, progress: Progress): void {
    if (progress.type === 'attempt-left') this.#leave(attempt, progress)
    else if (progress.type === 'doing') {
      const place = this.#places.get(attempt.id) ?? ''
      this.view.show(this.#summary(), `${attemptName(attempt)}${place}: ${progress.activity}`)
    } else if (progress.type === 'recorded') {
      const { event, step, cost = 0 } = progress
      this.#spent += cost
      if (event.type === 'limited')
        this.view.warnOnce(`${attempt.agent} must wait: ${clip(oneLine(event.message), 200)}`)
      if (step && 'step' in event) this.#places.set(attempt.id, `, step ${event.step} of ${step.total}`)
    }
  }

  #leave(attempt: PlannedAttempt, left: Extract<Progress, { type: 'attempt-left' }>): void {
    const { isFinished, error, statuses = ['error'] } = left
    this.#places.delete(attempt.id)
    if (error === undefined && !isFinished) return
    const style = styleFor(process.stderr)
    const position = `[${String(++this.#ended).padStart(String(this.#total).length)}/${this.#total}]`
    const marks = statuses.map((status) => statusMark(status, style)).join('')
    this.view.print([`${style.colors.dim(position)} ${marks}  ${attemptName(attempt)}`])
    if (error !== undefined) this.view.print([style.colors.red(`  ${clip(oneLine(error), 600)}`)])
  }

  #summary(): string {
    const leftMs = ((Date.now() - this.#began) / this.#ended) * (this.#total - this.#ended)
    const parts = [`${this.#ended} of ${this.#total} attempts`]
    if (this.#spent > 0) parts.push(formatCost(this.#spent))
    if (this.#ended > 0 && leftMs > 60_000)
      parts.push(`about ${formatDuration(Math.round(leftMs / 60_000) * 60_000)} left`)
    return parts.join(' · ')
  }
}

export function attemptName({ chain, agent, model, arm, attempt }: PlannedAttempt): string {
  return oneLine([chain, clip(agent, 40), model, arm, `#${attempt}`].filter(Boolean).join(' '))
}
