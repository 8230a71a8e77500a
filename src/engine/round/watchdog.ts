import type { AgentLimits } from '../../store/index.js'

export type StopCause = 'timed-out' | 'silent' | 'hung' | 'over-budget'

const graceMs = 10_000

/** Ends a round that runs too long, falls silent, or goes on after the agent's last message. */
export class Watchdog {
  cause: StopCause | undefined
  readonly signal: AbortSignal
  readonly #controller = new AbortController()
  readonly #total: NodeJS.Timeout
  readonly #silence: NodeJS.Timeout
  #grace: NodeJS.Timeout | undefined

  constructor(
    private readonly limits: AgentLimits,
    interruption: AbortSignal,
  ) {
    this.signal = AbortSignal.any([this.#controller.signal, interruption])
    this.#total = setTimeout(() => this.end('timed-out'), limits.timeoutMs)
    this.#silence = setTimeout(() => this.end('silent'), limits.silenceMs)
  }

  noteOutput(): void {
    this.#silence.refresh()
  }

  /** The agent has sent its last message, or has taken that back by going on. */
  setFinished(isFinished: boolean): void {
    clearTimeout(this.#grace)
    if (isFinished) this.#grace = setTimeout(() => this.end('hung'), Math.min(graceMs, this.limits.silenceMs))
  }

  end(cause: StopCause): void {
    this.cause ??= cause
    this.#controller.abort()
  }

  [Symbol.dispose](): void {
    for (const timer of [this.#total, this.#silence, this.#grace]) clearTimeout(timer)
  }
}
