import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Client, Connection, WorkflowHandle, WorkflowStartOptions } from '@temporalio/client'
import type { ProgressOptions } from '../../../engine/index.js'
import { CannotRunError, Interrupted } from '../../../support/index.js'
import type { TemporalDesign } from '../../config/design.js'
import type { AgentQuery } from '../messages.js'
import { loadSdk, version } from '../sdk.js'
import {
  connect,
  describeCause,
  listWorkers,
  resolveServer,
  type ServerSettings,
  type WorkerIdentity,
} from '../server.js'

const [defaultTimeoutMs, pollEveryMs, patienceMs] = [30_000, 2000, 10_000]
/** gRPC's codes for a deadline, a busy server and one that is out of reach. */
const transientCodes = [4, 8, 14]

/** A Temporal server and its workers, as `tieoff bench` sees them. */
export class TemporalClient {
  /** How long a worker may be silent before it is presumed dead. */
  readonly timeoutMs: number
  /** The workers that have this version of tieoff. */
  workers: WorkerIdentity[] = []
  onChange = () => {}
  readonly #client: Client
  readonly #closed = new AbortController()
  readonly #warned = new Set<string>()
  /** What to say if there is no worker. */
  #noWorkerMessage = ''

  private constructor(
    private readonly server: ServerSettings,
    private readonly connection: Connection,
    design: TemporalDesign,
    private readonly options: ProgressOptions,
  ) {
    this.timeoutMs = design.workerTimeoutMs ?? defaultTimeoutMs
    this.#client = new (loadSdk('client').Client)({ connection, namespace: server.namespace })
    setMaxListeners(0, this.#closed.signal)
  }

  static async connect(design: TemporalDesign, options: ProgressOptions): Promise<TemporalClient> {
    const server = resolveServer(design)
    const client = new TemporalClient(server, await connect(server), design, options)
    await client.#refreshWorkers()
    void client.#watchWorkers()
    return client
  }

  async close(): Promise<void> {
    this.#closed.abort()
    await this.connection.close()
  }

  /** Starts a workflow, in place of any that has its id. */
  async start(type: string, workflowId: string, argument: unknown, signal?: AbortSignal): Promise<WorkflowHandle> {
    const { queue, stepQueue } = this.server
    const settings: WorkflowStartOptions = {
      workflowId,
      taskQueue: queue,
      args: [{ queue: stepQueue, timeoutMs: this.timeoutMs }, argument],
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      workflowTaskTimeout: Math.min(this.timeoutMs, 10_000),
    }
    const { workflow } = this.#client
    const { firstExecutionRunId } = await this.callWithRetry(() => workflow.start(type, settings), signal)
    // The handle that `start` gives would also signal a workflow that has taken this one's place.
    return workflow.getHandle(workflowId, firstExecutionRunId)
  }

  /** Has any one worker answer a query. Workers are often started at the same time, so it waits a little for one. */
  async askAnyWorker(query: AgentQuery): Promise<unknown> {
    const workflow = await this.start('meeting', `tieoff/meeting/${randomUUID()}`, query, this.options.signal)
    const noWorker = new AbortController()
    const began = Date.now()
    const timer = setInterval(() => {
      if (this.workers.length === 0 && Date.now() - began > this.timeoutMs) noWorker.abort()
      else if (this.workers.length > 0 && Date.now() - began > patienceMs)
        this.#warn('No worker has answered yet. They are busy, or have ended in the last few minutes.')
    }, 250)
    try {
      const signal = AbortSignal.any([noWorker.signal, this.options.signal ?? []].flat())
      return await this.callWithRetry(() => workflow.result(), signal)
    } catch (error) {
      await this.callQuietly(() => workflow.terminate('Nobody waits for the answer.'))
      throw noWorker.signal.aborted ? new CannotRunError(this.#noWorkerMessage) : error
    } finally {
      clearInterval(timer)
    }
  }

  /** Makes a call that is safe to repeat, and waits for a server that is out of reach. */
  async callWithRetry<T>(call: () => Promise<T>, signal: AbortSignal = this.#closed.signal): Promise<T> {
    while (!signal.aborted) {
      try {
        return await this.connection.withAbortSignal(signal, call)
      } catch (error) {
        if (signal.aborted) break
        if (!isTransient(error))
          throw new CannotRunError(`Temporal gave up: ${describeCause(error)}. Repeat the command to go on.`)
        this.#warnOfServer()
        await sleep(pollEveryMs, undefined, { signal }).catch(() => {})
      }
    }
    throw new Interrupted()
  }

  /** Makes a call whose failure does not matter. Undefined if it fails. */
  callQuietly<T>(call: () => Promise<T>): Promise<T | undefined> {
    return this.connection.withAbortSignal(AbortSignal.timeout(patienceMs), call).catch(() => undefined)
  }

  async #watchWorkers(): Promise<void> {
    const { signal } = this.#closed
    while (await sleep(pollEveryMs, true, { signal }).catch(() => false)) {
      await this.#refreshWorkers()
      if (this.workers.length === 0 && this.#noWorkerMessage && !signal.aborted) this.#warn(this.#noWorkerMessage)
    }
  }

  async #refreshWorkers(): Promise<void> {
    const { address, queue } = this.server
    const all = await this.callQuietly(() => listWorkers(this.server, this.connection))
    if (!all && !this.#closed.signal.aborted) this.#warnOfServer()
    if (!all) return
    const others = all.filter((worker) => worker.version !== version)
    const mismatch = others.map(
      (other) => `The worker ${other.name} has tieoff ${other.version} and this is ${version}, so it gets no steps.`,
    )
    this.workers = all.filter((worker) => worker.version === version)
    this.#noWorkerMessage =
      others.length > 0
        ? `${mismatch.join(' ')} Install the same version on every machine.`
        : `No worker is on the queue "${queue}" at ${address}. Start one with \`tieoff worker --temporal ${address}\`, and the same --namespace and --queue.`
    if (this.workers.length > 0) for (const message of mismatch) this.#warn(message)
    this.onChange()
  }

  #warnOfServer(): void {
    this.#warn(`The Temporal server at ${this.server.address} does not answer. Waiting for it.`)
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.options.onProgress?.({ type: 'warning', message })
    this.#warned.add(message)
  }
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  return ('code' in error && transientCodes.includes(Number(error.code))) || isTransient(error.cause)
}
