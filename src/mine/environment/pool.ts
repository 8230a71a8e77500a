import pLimit, { type LimitFunction } from 'p-limit'
import { Interrupted } from '../../support/index.js'

/** Lends up to `jobs` environments, each with a checkout of its own, and opens them as they are needed. */
export class EnvironmentPool<T extends Disposable> {
  readonly #limit: LimitFunction
  readonly #idle: T[] = []
  readonly #unfinished = new Set<Promise<unknown>>()
  #isClosing = false

  constructor(
    jobs: number,
    private readonly open: () => Promise<T>,
  ) {
    this.#limit = pLimit(jobs)
  }

  use<R>(work: (environment: T) => Promise<R>): Promise<R> {
    const done = this.#limit(async () => {
      if (this.#isClosing) throw new Interrupted()
      const environment = this.#idle.pop() ?? (await this.open())
      return work(environment).finally(() => this.#idle.push(environment))
    })
    this.#unfinished.add(done)
    return done.finally(() => this.#unfinished.delete(done))
  }

  /** Waits for what is running, drops what is queued, and frees the checkouts. The pool can be used again after. */
  async close(): Promise<void> {
    this.#isClosing = true
    while (this.#unfinished.size > 0) await Promise.allSettled(this.#unfinished)
    for (const environment of this.#idle.splice(0)) environment[Symbol.dispose]()
    this.#isClosing = false
  }

  readonly [Symbol.asyncDispose] = () => this.close()
}
