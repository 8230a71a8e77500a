import { type AttemptState, fold } from '../../../engine/index.js'
import { CannotRunError, Interrupted } from '../../../support/index.js'
import type { AttemptOptions } from '../../attempt/attempt-handle.js'
import { isOver, openAttemptJournal } from '../../attempt/fork.js'
import {
  type ActivityInput,
  type ActivityResult,
  activityResult,
  parseMessage,
  type WorkflowInput,
} from '../messages.js'
import type { Workflow } from '../sdk.js'
import type { AttemptMirror } from './attempt-mirror.js'
import type { TemporalClient } from './client.js'

interface Options extends AttemptOptions {
  hasBudget: boolean
  onOusted(): void
}

/** An attempt that workers advance: a workflow, with an activity for each turn. */
export class RemoteAttempt {
  #state: AttemptState | undefined
  #workflow: Workflow | undefined
  #turns = 0
  /** How many of the journal's events the pool has heard of. */
  #told: number

  constructor(
    private readonly client: TemporalClient,
    private readonly record: AttemptMirror,
    private readonly order: Omit<WorkflowInput, 'sitting'>,
    private readonly options: Options,
  ) {
    this.#told = openAttemptJournal(order.out, order.planned.id)?.events.length ?? order.forksAt ?? 0
  }

  async open(chain: string): Promise<this> {
    const { benchmark, planned } = this.order
    const order: WorkflowInput = { ...this.order, sitting: await this.record.open(chain) }
    this.#catchUp()
    if (!this.#state || !isOver(this.#state))
      this.#workflow = await this.client.start('attempt', `tieoff/${benchmark}/${planned.id}`, order, this.options.signal)
    return this
  }

  get state(): AttemptState {
    if (!this.#state) throw new CannotRunError('The worker stored no journal. Repeat the command.')
    return this.#state
  }

  async advance(mayCall: () => boolean): Promise<void> {
    const { hasBudget, signal, onProgress, onOusted } = this.options
    if (!this.#workflow) return
    // Under a budget a turn is one round, so that the pool is asked before each.
    const calls = mayCall() ? (hasBudget ? 1 : undefined) : 0
    const hide = this.client.workers.map(({ state }) => state)
    const turn: ActivityInput = { number: ++this.#turns, since: this.#told, calls, hide }
    onProgress?.({ type: 'doing', activity: 'with the workers' })
    const { error, warnings } = await this.#play(this.#workflow, turn)
    if (await this.record.update()) this.#catchUp()
    else onOusted()
    for (const message of warnings) onProgress?.({ type: 'warning', message })
    if (signal?.aborted) throw new Interrupted()
    if (error) throw new CannotRunError(error)
  }

  async close(): Promise<void> {
    const workflow = this.#workflow
    if (workflow) await this.client.callQuietly(() => workflow.signal('end'))
  }

  /** After a stop the worker gets some time to save its round. */
  async #play(workflow: Workflow, turn: ActivityInput): Promise<ActivityResult> {
    const { crew: client, options } = this
    const overdue = new AbortController()
    let timer: NodeJS.Timeout | undefined
    const stop = () => {
      void this.close()
      timer = setTimeout(() => overdue.abort(), client.workers.length > 0 ? client.timeoutMs : 0)
    }
    if (options.signal?.aborted) throw new Interrupted()
    options.signal?.addEventListener('abort', stop)
    try {
      const update = () => workflow.executeUpdate('step', { args: [turn], updateId: `turn-${turn.number}` })
      return parseMessage(activityResult, await client.callWithRetry(update, overdue.signal))
    } catch (error) {
      await client.callQuietly(() => workflow.terminate('`tieoff bench` no longer waits for it.'))
      return { error: (error as Error).message, warnings: [] }
    } finally {
      clearTimeout(timer)
      options.signal?.removeEventListener('abort', stop)
    }
  }

  #catchUp(): void {
    const events = openAttemptJournal(this.order.out, this.order.planned.id)?.events
    if (!events) return
    const state = fold(events)
    for (const event of events.slice(this.#told)) this.options.onProgress?.({ type: 'recorded', event, state })
    this.#state = state
    this.#told = events.length
  }
}
