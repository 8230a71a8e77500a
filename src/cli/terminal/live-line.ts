import type { RecordedProgress } from '../../engine/index.js'
import { formatDuration, oneLine } from '../../support/index.js'

/** What the live line says: where the work is, for how long it has been at that step, and what is running. */
export class LiveLine {
  #activity = 'reading the checkout'
  #step: string | undefined
  #isInRound = false
  #began: number
  #lastEvent: number

  constructor(
    private place: string,
    private readonly now: () => number = Date.now,
  ) {
    this.#began = now()
    this.#lastEvent = this.#began
  }

  get text(): string {
    const wholeSeconds = Math.floor((this.now() - this.#began) / 1000) * 1000
    return oneLine(`${this.place} · ${formatDuration(wholeSeconds)} · ${this.#activity}`)
  }

  show(activity: string, place = this.place): void {
    this.place = place
    // Checks are repeated while the agent works, and must not push its words off the line.
    if (!this.#isInRound || /^(the )?agent /.test(activity)) this.#activity = activity
  }

  follow({ event, step }: RecordedProgress): void {
    const lastEvent = this.#lastEvent
    this.#lastEvent = this.now()
    if (!step || !('step' in event)) return
    // Work on a step begins when the event before its first one is recorded.
    if (event.step !== this.#step) this.#began = lastEvent
    this.#step = event.step
    const place = `Step ${event.step} (${step.position} of ${step.total})`
    switch (event.type) {
      case 'round-started':
        this.place = `${place}, round ${event.round}`
        this.#isInRound = true
        break
      case 'round-ended':
      case 'round-abandoned':
      case 'limited':
        this.#isInRound = false
        this.#activity = 'reading the work'
        break
      case 'probed':
      case 'reapplied':
        if (!this.#isInRound) this.place = place
        break
      case 'kept':
      case 'kept-provisionally':
      case 'skipped':
        this.place = `After step ${event.step}`
        this.#began = this.#lastEvent
    }
  }
}
