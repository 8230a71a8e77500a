import { setMaxListeners } from 'node:events'
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import {
  type AttemptState,
  attemptLeftProgress,
  fold,
  formatCost,
  isAgentDue,
  type Progress,
  type ProgressOptions,
  type RecordedProgress,
} from '../engine/index.js'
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
import type { AgentConfig } from './config/agents.js'
import type { AttemptSpec, ForkGroup } from './matrix.js'

const mostErrorsInARow = 10

export const defaultJobs = () => Math.min(4, availableParallelism())

/** Runs attempts somewhere other than in this process. Their journals still arrive in `--out`. */
export interface Executor {
  openAttempt(spec: AttemptSpec, options: AttemptOptions): Promise<Omit<AttemptHandle, 'attempt'>>
  /** Tells how many attempts it can run at once, now and whenever that changes. */
  onCapacity(resize: (jobs: number) => void): void
  /** Stops the pool, with a message as the reason. */
  signal: AbortSignal
}

interface PoolOptions extends ProgressOptions {
  jobs?: number
  executor?: Executor
  budget: Budget
  /** Called when an attempt's `error` has been set or cleared. */
  saveManifest(): void
}

/** Runs attempts, a few fork groups at a time. */
export class AttemptPool {
  readonly #crashed = new AbortController()
  readonly #signal: AbortSignal
  readonly #errorsInARow = new Map<AgentConfig, number>()

  constructor(
    private readonly context: BenchContext,
    private readonly options: PoolOptions,
  ) {
    this.#signal = AbortSignal.any([this.#crashed.signal, options.signal ?? [], options.executor?.signal ?? []].flat())
    // Every running process listens to it.
    setMaxListeners(0, this.#signal)
  }

  async run(groups: ForkGroup[]): Promise<void> {
    const { jobs, executor } = this.options
    const limit = pLimit(jobs ?? defaultJobs())
    if (jobs === undefined)
      executor?.onCapacity((capacity) => {
        limit.concurrency = capacity
      })
    // After a bug in tieoff, the other attempts still end in good order.
    await limit.map(groups, (group) => this.#runGroup(group).catch((error) => this.#crashed.abort(error)))
    this.#crashed.signal.throwIfAborted()
  }

  async #runGroup([lead, ...forks]: ForkGroup): Promise<void> {
    if (this.#signal.aborted) return
    const { out, work } = this.context
    for (const { planned } of forks) forgetSharedError(out, planned)
    await this.#runAttempt(lead, forks.length > 0)
    const leadJournal = openAttemptJournal(out, lead.planned.id)
    const parent = leadJournal && forkPoint(leadJournal)
    for (const fork of forks) {
      const isBegun = openAttemptJournal(out, fork.planned.id) !== undefined
      if (parent) await this.#runAttempt(fork, false, parent)
      else if (!isBegun) {
        if (leadJournal) shareEnding(out, fork.planned, fork.policy, leadJournal)
        // An error counts as not passed only in an attempt with no journal, and a fork must count as its lead does.
        this.#leave(fork, this.#readState(fork), leadJournal ? undefined : lead.planned.error)
      }
    }
    if (forks.every(({ planned }) => openAttemptJournal(out, planned.id)))
      new AttemptWorkdir(work, lead.planned).trimForkCopy()
  }

  async #runAttempt(spec: AttemptSpec, hasForks: boolean, parent?: Journal['parent']): Promise<void> {
    const { budget, executor } = this.options
    const before = this.#readState(spec)
    const hasGivenUp = (this.#errorsInARow.get(spec.agentConfig) ?? 0) >= mostErrorsInARow
    if ((before && isOver(before)) || this.#signal.aborted || budget.stopReason || hasGivenUp) return
    let wasAgentAtFault = false
    const onProgress = (progress: Progress) => {
      if (progress.type === 'recorded') budget.record(progress)
      if (progress.type === 'recorded' && progress.event.type.startsWith('round-'))
        wasAgentAtFault = progress.event.type === 'round-abandoned'
      this.options.onProgress?.({ ...progress, attempt: spec.planned })
    }
    try {
      const options = { parent, hasForks, onProgress, signal: this.#signal }
      const handle = await (executor
        ? executor.openAttempt(spec, options)
        : openBenchAttempt(this.context, spec, options))
      const mayCall = () => !budget.stopReason
      try {
        do await handle.advance(mayCall)
        while (!handle.state.isAtRest && (mayCall() || !isAgentDue(handle.state)))
      } finally {
        await handle.close()
      }
      const { state } = handle
      this.#leave(spec, state)
      this.#countError(spec.agentConfig, wasAgentAtFault && state.halted !== undefined && !state.halted.stopped)
    } catch (error) {
      if (!isOperationalError(error) && !(error instanceof InputError)) throw error
      this.#leave(spec, undefined, error instanceof Interrupted ? undefined : messageOf(error))
    }
  }

  /** A login that has run out would otherwise turn every remaining attempt into an error. */
  #countError(agentConfig: AgentConfig, isError: boolean): void {
    const errors = isError ? (this.#errorsInARow.get(agentConfig) ?? 0) + 1 : 0
    this.#errorsInARow.set(agentConfig, errors)
    if (errors !== mostErrorsInARow) return
    const message = `${agentConfig.record.name} could not run ${errors} times in a row, so its other attempts are left for later.`
    this.options.onProgress?.({ type: 'warning', message })
  }

  #leave({ planned }: AttemptSpec, state: AttemptState | undefined, error?: string): void {
    if (planned.error !== error) {
      planned.error = error
      this.options.saveManifest()
    }
    this.options.onProgress?.(attemptLeftProgress(planned, state))
  }

  #readState({ planned }: AttemptSpec): AttemptState | undefined {
    const journal = openAttemptJournal(this.context.out, planned.id)
    return journal && fold(journal.events)
  }
}

/** Keeps a whole benchmark to its budget. A round that has begun is finished, since cutting it short would count against the agent. */
export class Budget {
  #unpricedAgent: string | undefined

  constructor(
    private readonly limit: number | undefined,
    /** In US dollars, with each shared round counted once. */
    private spent: number,
  ) {}

  record({ cost = 0, unpricedAgent }: RecordedProgress): void {
    this.spent += cost
    this.#unpricedAgent = unpricedAgent ?? this.#unpricedAgent
  }

  /** Why no agent may be called again. */
  get stopReason(): string | undefined {
    if (this.limit === undefined) return undefined
    if (this.#unpricedAgent)
      return `${this.#unpricedAgent} reports tokens but no cost, so the budget cannot be kept. Set "prices" in a config file, then repeat the command.`
    if (this.spent < this.limit) return undefined
    return `The budget of ${formatCost(this.limit)} is spent (${formatCost(this.spent)}). To go on, repeat the command with a higher --budget.`
  }
}
