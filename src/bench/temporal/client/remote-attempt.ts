import type { WorkflowHandle } from '@temporalio/client'
import { type AttemptState, fold, recordedProgress } from '../../../engine/index.js'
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
import type { AttemptMirror } from './attempt-mirror.js'
import type { TemporalClient } from './client.js'

interface Options extends AttemptOptions {
  hasBudget: boolean
  onSuperseded(): void
}

/** An attempt that workers advance: a workflow, with an activity for each call of `advance`. */
export class RemoteAttempt {
  #state: AttemptState | undefined
  #workflow: WorkflowHandle | undefined
  #activities = 0
  /** How many of the journal's events the pool has heard of. */
  #reported: number

  constructor(
    private readonly client: TemporalClient,
    private readonly mirror: AttemptMirror,
    private readonly input: Omit<WorkflowInput, 'sitting'>,
    private readonly options: Options,
  ) {
    this.#reported = openAttemptJournal(input.out, input.planned.id)?.events.length ?? input.forksAt ?? 0
  }

  async open(chain: string): Promise<this> {
    const workflowId = `tieoff/${this.input.benchmark}/${this.input.planned.id}`
    const input: WorkflowInput = { ...this.input, sitting: await this.mirror.open(chain) }
    this.#reportNewEvents()
    if (!this.#state || !isOver(this.#state))
      this.#workflow = await this.client.start('attempt', workflowId, input, this.options.signal)
    return this
  }

  get state(): AttemptState {
    if (!this.#state) throw new CannotRunError('The worker stored no journal. Repeat the command.')
    return this.#state
  }

  async advance(mayCall: () => boolean): Promise<void> {
    const { hasBudget, signal, onProgress, onSuperseded } = this.options
    if (!this.#workflow) return
    // Under a budget an activity is one round, so that the pool is asked before each.
    const calls = mayCall() ? (hasBudget ? 1 : undefined) : 0
    const hide = this.client.workers.map(({ state }) => state)
    const activity: ActivityInput = { number: ++this.#activities, since: this.#reported, calls, hide }
    onProgress?.({ type: 'doing', activity: 'with the workers' })
    const { error, warnings } = await this.#runActivity(this.#workflow, activity)
    if (await this.mirror.update()) this.#reportNewEvents()
    else onSuperseded()
    for (const message of warnings) onProgress?.({ type: 'warning', message })
    if (signal?.aborted) throw new Interrupted()
    if (error) throw new CannotRunError(error)
  }

  async close(): Promise<void> {
    const workflow = this.#workflow
    if (workflow) await this.client.callQuietly(() => workflow.signal('end'))
  }

  /** After a stop the worker gets some time to save its round. */
  async #runActivity(workflow: WorkflowHandle, activity: ActivityInput): Promise<ActivityResult> {
    const { client, options } = this
    const overdue = new AbortController()
    let timer: NodeJS.Timeout | undefined
    const stop = () => {
      void this.close()
      timer = setTimeout(() => overdue.abort(), client.workers.length > 0 ? client.timeoutMs : 0)
    }
    if (options.signal?.aborted) throw new Interrupted()
    options.signal?.addEventListener('abort', stop)
    try {
      const update = () => workflow.executeUpdate('step', { args: [activity], updateId: `turn-${activity.number}` })
      return parseMessage(activityResult, await client.callWithRetry(update, overdue.signal))
    } catch (error) {
      await client.callQuietly(() => workflow.terminate('`tieoff bench` no longer waits for it.'))
      return { error: (error as Error).message, warnings: [] }
    } finally {
      clearTimeout(timer)
      options.signal?.removeEventListener('abort', stop)
    }
  }

  #reportNewEvents(): void {
    const events = openAttemptJournal(this.input.out, this.input.planned.id)?.events
    if (!events) return
    const state = fold(events)
    for (const event of events.slice(this.#reported)) this.options.onProgress?.(recordedProgress(event, state))
    this.#state = state
    this.#reported = events.length
  }
}
