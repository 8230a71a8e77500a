import pLimit, { type LimitFunction } from 'p-limit'
import type { ProgressOptions } from '../engine/index.js'
import type { GradingContext } from '../grading/index.js'
import { Interrupted } from '../support/index.js'

/** Graders that are opened as they are needed, each with a checkout of its own. */
export class Pool {
  readonly #limit: LimitFunction
  readonly #idle: GradingContext[] = []
  readonly #busy = new Set<Promise<unknown>>()
  #isClosing = false

  constructor(
    jobs: number,
    private readonly open: () => Promise<GradingContext>,
  ) {
    this.#limit = pLimit(jobs)
  }

  use<T>(work: (grader: GradingContext) => Promise<T>): Promise<T> {
    const done = this.#limit(async () => {
      if (this.#isClosing) throw new Interrupted()
      const grader = this.#idle.pop() ?? (await this.open())
      return work(grader).finally(() => this.#idle.push(grader))
    })
    const settled = done.catch(() => {}).finally(() => this.#busy.delete(settled))
    this.#busy.add(settled)
    return done
  }

  /** Waits for what is running, drops what is queued, and gives the checkouts back. It can be used again after. */
  async close(): Promise<void> {
    this.#isClosing = true
    while (this.#busy.size > 0) await Promise.all(this.#busy)
    for (const grader of this.#idle.splice(0)) grader.installations.close()
    this.#isClosing = false
  }
}

/** Passes on what is running, but not the opening of each grader. */
export function quietly({ signal, onProgress }: ProgressOptions): ProgressOptions {
  return { signal, onProgress: (progress) => progress.type !== 'opened' && onProgress?.(progress) }
}
