import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { CannotRunError, Interrupted } from '../../../support/index.js'
import type { TemporalDesign } from '../../config/design.js'
import type { BenchWatcher } from '../../progress.js'
import { type Client, type ClientConnection, loadSdk, version, type Workflow } from '../sdk.js'
import { causeOf, connect, listWorkers, resolveServer, type ServerSettings, type WorkerIdentity } from '../server.js'

const [usualTimeoutMs, lookEveryMs, patienceMs] = [30_000, 2000, 10_000]
/** gRPC's codes for a deadline, a busy server and one that is out of reach. */
const passingCodes = [4, 8, 14]

/** A Temporal server and its workers, as `tieoff bench` sees them. */
export class TemporalClient {
  /** How long a worker may be silent before it is presumed dead. */
  readonly timeoutMs: number
  /** Those of this version. */
  workers: WorkerIdentity[] = []
  onChange = () => {}
  readonly #client: Client
  readonly #closed = new AbortController()
  readonly #warned = new Set<string>()
  #absence = ''

  private constructor(
    private readonly server: ServerSettings,
    private readonly connection: ClientConnection,
    design: TemporalDesign,
    private readonly watcher: BenchWatcher,
  ) {
    this.timeoutMs = design.workerTimeoutMs ?? usualTimeoutMs
    this.#client = new (loadSdk('client').Client)({ connection, namespace: server.namespace })
    setMaxListeners(0, this.#closed.signal)
  }

  static async connect(design: TemporalDesign, watcher: BenchWatcher): Promise<TemporalClient> {
    const server = resolveServer(design)
    const client = new TemporalClient(server, await connect(server), design, watcher)
    await client.#look()
    void client.#watch()
    return client
  }

  async close(): Promise<void> {
    this.#closed.abort()
    await this.connection.close()
  }

  /** Starts a workflow, in place of any that has its id. */
  async start(type: string, workflowId: string, argument: unknown, signal?: AbortSignal): Promise<Workflow> {
    const { queue, stepQueue } = this.server
    const options = {
      workflowId,
      taskQueue: queue,
      args: [{ queue: stepQueue, timeoutMs: this.timeoutMs }, argument],
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      workflowTaskTimeout: Math.min(this.timeoutMs, 10_000),
    }
    const { workflow } = this.#client
    const { firstExecutionRunId } = await this.callWithRetry(() => workflow.start(type, options), signal)
    // The handle that `start` gives would also signal a workflow that has taken this one's place.
    return workflow.getHandle(workflowId, firstExecutionRunId)
  }

  /** Has any one worker answer a question. Workers are often started at the same time, so it waits a little for one. */
  async askAnyWorker(question: unknown): Promise<unknown> {
    const workflow = await this.start('meeting', `tieoff/meeting/${randomUUID()}`, question, this.watcher.signal)
    const deserted = new AbortController()
    const began = Date.now()
    const timer = setInterval(() => {
      if (this.workers.length === 0 && Date.now() - began > this.timeoutMs) deserted.abort()
      else if (this.workers.length > 0 && Date.now() - began > patienceMs)
        this.#warn('No worker has answered yet. They are busy, or have ended in the last few minutes.')
    }, 250)
    try {
      return await this.callWithRetry(
        () => workflow.result(),
        AbortSignal.any([deserted.signal, this.watcher.signal ?? []].flat()),
      )
    } catch (error) {
      await this.callQuietly(() => workflow.terminate('Nobody waits for the answer.'))
      throw deserted.signal.aborted ? new CannotRunError(this.#absence) : error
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
        if (!isPassing(error))
          throw new CannotRunError(`Temporal gave up: ${causeOf(error)}. Repeat the command to go on.`)
        this.#warnOfServer()
        await sleep(lookEveryMs, undefined, { signal }).catch(() => {})
      }
    }
    throw new Interrupted()
  }

  /** Makes a call that only tidies up. */
  async callQuietly(call: () => Promise<unknown>): Promise<void> {
    await this.connection.withAbortSignal(AbortSignal.timeout(patienceMs), call).catch(() => {})
  }

  async #watch(): Promise<void> {
    const { signal } = this.#closed
    while (await sleep(lookEveryMs, true, { signal }).catch(() => false)) {
      await this.#look()
      if (this.workers.length === 0 && this.#absence && !signal.aborted) this.#warn(this.#absence)
    }
  }

  async #look(): Promise<void> {
    const { address, queue } = this.server
    let hasAnswered = false
    await this.callQuietly(async () => {
      const all = await listWorkers(this.server, this.connection)
      const others = all.filter((worker) => worker.version !== version)
      const mismatch = others.map(
        (other) => `The worker ${other.name} has tieoff ${other.version} and this is ${version}, so it gets no steps.`,
      )
      this.workers = all.filter((worker) => worker.version === version)
      this.#absence =
        others.length > 0
          ? `${mismatch.join(' ')} Install the same version on every machine.`
          : `No worker is on the queue "${queue}" at ${address}. Start one with \`tieoff worker --temporal ${address}\`, and the same --namespace and --queue.`
      if (this.workers.length > 0) for (const message of mismatch) this.#warn(message)
      this.onChange()
      hasAnswered = true
    })
    if (!hasAnswered && !this.#closed.signal.aborted) this.#warnOfServer()
  }

  #warnOfServer(): void {
    this.#warn(`The Temporal server at ${this.server.address} does not answer. Waiting for it.`)
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.watcher.onProgress?.({ type: 'warning', message })
    this.#warned.add(message)
  }
}

function isPassing(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  return ('code' in error && passingCodes.includes(Number(error.code))) || isPassing(error.cause)
}
