import type { BenchProgress, BenchWatcher } from '../../bench/index.js'
import { type AttemptState, formatCost, type Progress, stepStatuses } from '../../engine/index.js'
import { statusMark, styleFor, type TextStyle } from '../../report/index.js'
import { costOf, type PlannedAttempt } from '../../store/index.js'
import { clip, formatDuration, oneLine } from '../../support/index.js'
import { estimateLines } from './estimate-text.js'
import type { ProgressView } from './progress-view.js'
import { withProgress } from './with-progress.js'

/** Shows a benchmark's progress while `work` runs: a line for each attempt that ends, and a live one below. */
export function withBenchProgress<T>(work: (watcher: BenchWatcher) => Promise<T>): Promise<T> {
  return withProgress(({ signal }, view) => work({ signal, onProgress: new BenchProgressView(view).onProgress }))
}

class BenchProgressView {
  readonly #warned = new Set<string>()
  /** The step that each attempt under way is at. */
  readonly #places = new Map<string, string>()
  #began = Date.now()
  #total = 0
  #ended = 0
  #spent = 0

  constructor(private readonly view: ProgressView) {}

  readonly onProgress = (progress: BenchProgress): void => {
    if (progress.type === 'doing') this.view.show('Before the first attempt', progress.activity)
    else if (progress.type === 'warning') this.#warn(progress.message)
    else if (progress.type === 'attempt') this.#follow(progress.attempt, progress.progress)
    else if (progress.type === 'left') this.#leave(progress.attempt, progress.state)
    else {
      this.#total = progress.estimate.attempts.left
      this.#spent = progress.estimate.spent
      this.#began = Date.now()
      this.view.print([...estimateLines(progress.estimate), ''])
    }
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.view.onProgress({ type: 'warning', message })
    this.#warned.add(message)
  }

  #follow(attempt: PlannedAttempt, progress: Progress): void {
    if (progress.type === 'warning') this.#warn(progress.message)
    if (progress.type === 'recorded') {
      const { event, state } = progress
      if (event.type === 'used') this.#spent += costOf(event.usage, state.launch.limits.prices) ?? 0
      if (event.type === 'limited') this.#warn(`${attempt.agent} must wait: ${clip(oneLine(event.message), 200)}`)
      if ('step' in event) this.#places.set(attempt.id, `, step ${event.step} of ${state.launch.outline.steps.length}`)
    }
    if (progress.type === 'doing')
      this.view.show(
        this.#summary(),
        `${attemptName(attempt)}${this.#places.get(attempt.id) ?? ''}: ${progress.activity}`,
      )
  }

  #leave(attempt: PlannedAttempt, state: AttemptState | undefined): void {
    const error = attempt.error ?? (state?.halted?.stopped ? undefined : state?.halted?.message)
    this.#places.delete(attempt.id)
    if (error === undefined && (!state?.isAtRest || state.halted)) return
    const style = styleFor(process.stderr)
    const position = `[${String(++this.#ended).padStart(String(this.#total).length)}/${this.#total}]`
    const line = `${style.colors.dim(position)} ${state ? marksOf(state, style) : statusMark('error', style)}  ${attemptName(attempt)}`
    this.view.print([line, ...(error === undefined ? [] : [style.colors.red(`  ${clip(oneLine(error), 600)}`)])])
  }

  #summary(): string {
    const leftMs = ((Date.now() - this.#began) / this.#ended) * (this.#total - this.#ended)
    return [
      `${this.#ended} of ${this.#total} attempts`,
      ...(this.#spent > 0 ? [formatCost(this.#spent)] : []),
      ...(this.#ended > 0 && leftMs > 60_000
        ? [`about ${formatDuration(Math.round(leftMs / 60_000) * 60_000)} left`]
        : []),
    ].join(' · ')
  }
}

export function attemptName({ chain, agent, model, arm, attempt }: PlannedAttempt): string {
  return oneLine([chain, clip(agent, 40), model, arm, `#${attempt}`].filter(Boolean).join(' '))
}

/** A step is marked by what it did itself: failures that it inherited are marked where they began. */
function marksOf(state: AttemptState, style: TextStyle): string {
  const isBlameless = (id: string) =>
    state.kept.find(({ step }) => step === id)?.verdict.failures.every(({ inherited }) => inherited)
  return stepStatuses(state)
    .map(({ step, status }) => statusMark(status === 'failed' && isBlameless(step.id) ? 'verified' : status, style))
    .join('')
}
