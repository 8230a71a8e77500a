import { setMaxListeners } from 'node:events'
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import { type AttemptState, fold, next, type Progress } from '../engine/index.js'
import type { Journal } from '../store/index.js'
import { InputError, Interrupted, isOperationalError, messageOf } from '../support/index.js'
import {
  type AttemptHandle,
  type AttemptOptions,
  type BenchContext,
  openBenchAttempt,
} from './attempt/attempt-handle.js'
import { forgetSharedError, forkPoint, isOver, openAttemptJournal, shareEnding } from './attempt/fork.js'
import { AttemptWorkdir } from './attempt/workdir.js'
import type { Budget } from './budget.js'
import type { AgentConfig } from './config/agents.js'
import type { AttemptSpec, ForkGroup } from './matrix.js'
import type { BenchProgress } from './progress.js'

const mostErrorsInARow = 10

export const defaultJobs = () => Math.min(4, availableParallelism())

/** Another place than this process for attempts to be made in. Their journals still arrive in the hall. */
export interface Executor {
  openAttempt(spec: AttemptSpec, options: AttemptOptions): Promise<Omit<AttemptHandle, 'attempt'>>
  /** Tells how many attempts it has room for, now and whenever that changes. */
  onCapacity(resize: (jobs: number) => void): void
  /** Stops the pool, with a message as the reason. */
  signal: AbortSignal
}

export interface PoolOptions {
  jobs?: number
  executor?: Executor
  budget: Budget
  signal?: AbortSignal
  tell(progress: BenchProgress): void
  /** Called when an attempt's `error` has been set or cleared. */
  save(): void
}

/** Makes attempts, a few families at a time. */
export class AttemptPool {
  readonly #broken = new AbortController()
  readonly #signal: AbortSignal
  readonly #errorsInARow = new Map<AgentConfig, number>()

  constructor(
    private readonly context: BenchContext,
    private readonly options: PoolOptions,
  ) {
    this.#signal = AbortSignal.any([this.#broken.signal, options.signal ?? [], options.executor?.signal ?? []].flat())
    // Every running process listens to it.
    setMaxListeners(0, this.#signal)
  }

  async run(groups: ForkGroup[]): Promise<void> {
    const { jobs, executor } = this.options
    const limit = pLimit(jobs ?? defaultJobs())
    if (jobs === undefined)
      executor?.onCapacity((room) => {
        limit.concurrency = room
      })
    // After a fault of tieoff's own the other attempts still end in good order.
    await limit.map(groups, (group) => this.#runFamily(group).catch((error) => this.#broken.abort(error)))
    this.#broken.signal.throwIfAborted()
  }

  async #runFamily([lead, ...forks]: ForkGroup): Promise<void> {
    if (this.#signal.aborted) return
    const { out, work } = this.context
    for (const { planned } of forks) forgetSharedError(out, planned)
    await this.#make(lead, forks.length > 0)
    const past = openAttemptJournal(out, lead.planned.id)
    const parent = past && forkPoint(past)
    for (const fork of forks) {
      const isBegun = openAttemptJournal(out, fork.planned.id) !== undefined
      if (parent) await this.#make(fork, false, parent)
      else if (!isBegun) {
        if (past) shareEnding(out, fork.planned, fork.policy, past)
        // An error counts as not passed only in an attempt with no journal, and a fork must count as its lead does.
        this.#ended(fork, this.#stateOf(fork), past ? undefined : lead.planned.error)
      }
    }
    if (forks.every(({ planned }) => openAttemptJournal(out, planned.id)))
      new AttemptWorkdir(work, lead.planned).trimForkCopy()
  }

  async #make(spec: AttemptSpec, hasForks: boolean, parent?: Journal['parent']): Promise<void> {
    const { budget, tell, executor } = this.options
    const before = this.#stateOf(spec)
    const hasGivenUp = (this.#errorsInARow.get(spec.agentConfig) ?? 0) >= mostErrorsInARow
    if ((before && isOver(before)) || this.#signal.aborted || budget.stopReason || hasGivenUp) return
    let wasAgentAtFault = false
    const onProgress = (progress: Progress) => {
      if (progress.type === 'recorded') budget.record(progress.event, progress.state)
      if (progress.type === 'recorded' && progress.event.type.startsWith('round-'))
        wasAgentAtFault = progress.event.type === 'round-abandoned'
      tell({ type: 'attempt', attempt: spec.planned, progress })
    }
    try {
      const options = { parent, hasForks, onProgress, signal: this.#signal }
      const sitting = await (executor ? executor.openAttempt(spec, options) : openBenchAttempt(this.context, spec, options))
      const mayCall = () => !budget.stopReason
      try {
        do await sitting.advance(mayCall)
        while (!sitting.state.isAtRest && (mayCall() || next(sitting.state).kind !== 'call'))
      } finally {
        await sitting.close()
      }
      const { state } = sitting
      this.#ended(spec, state)
      this.#countError(spec.agentConfig, wasAgentAtFault && state.halted !== undefined && !state.halted.stopped)
    } catch (error) {
      if (!isOperationalError(error) && !(error instanceof InputError)) throw error
      this.#ended(spec, undefined, error instanceof Interrupted ? undefined : messageOf(error))
    }
  }

  /** A login that has run out would otherwise turn every remaining attempt into an error. */
  #countError(agentConfig: AgentConfig, isError: boolean): void {
    const errors = isError ? (this.#errorsInARow.get(agentConfig) ?? 0) + 1 : 0
    this.#errorsInARow.set(agentConfig, errors)
    if (errors !== mostErrorsInARow) return
    const message = `${agentConfig.record.name} could not run ${errors} times in a row, so its other attempts are left for later.`
    this.options.tell({ type: 'warning', message })
  }

  #ended({ planned }: AttemptSpec, state: AttemptState | undefined, error?: string): void {
    if (planned.error !== error) {
      planned.error = error
      this.options.save()
    }
    this.options.tell({ type: 'left', attempt: planned, state })
  }

  #stateOf({ planned }: AttemptSpec): AttemptState | undefined {
    const journal = openAttemptJournal(this.context.out, planned.id)
    return journal && fold(journal.events)
  }
}
