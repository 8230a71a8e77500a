import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { WorkflowHandle } from '@temporalio/client'
import { sum } from 'd3-array'
import { type AttemptState, fold, type ProgressOptions, recordedProgress } from '../../../engine/index.js'
import { createAgentMask } from '../../../project/index.js'
import { benchmarkStoreFolder, type Store, stateFolder } from '../../../store/index.js'
import { CannotRunError, InputError, Interrupted, memoize, realPath } from '../../../support/index.js'
import type { AttemptOptions, BenchContext } from '../../attempt/attempt-handle.js'
import { isOver, openAttemptJournal } from '../../attempt/fork.js'
import { type AgentConfig, agentFlags } from '../../config/agents.js'
import type { LoadedChain } from '../../config/chains.js'
import type { AgentDesign, Design, TemporalDesign } from '../../config/design.js'
import type { Executor } from '../../pool.js'
import {
  type ActivityInput,
  type ActivityResult,
  activityResult,
  agentQuery,
  agentQueryResult,
  parseMessage,
  type WorkflowInput,
} from '../messages.js'
import { packChain } from '../storage/chain-bundle.js'
import { CheckpointStorage } from '../storage/storage.js'
import { AttemptMirror } from './attempt-mirror.js'
import { TemporalClient } from './client.js'

/** Runs a benchmark's attempts on Temporal's workers. The pool still decides which attempts run, and when. */
export class TemporalExecutor {
  private constructor(
    private readonly client: TemporalClient,
    private readonly design: Design,
    private readonly storage: string,
  ) {}

  static async connect(design: Design, temporal: TemporalDesign, options: ProgressOptions): Promise<TemporalExecutor> {
    const { remote, workerTimeoutMs = 1000 } = temporal
    if (workerTimeoutMs < 1000) throw new InputError('Give a --worker-timeout of a second or more.')
    if (remote?.trim() === '') throw new InputError('--remote is empty. Give the URL of a git repository.')
    if (remote && (/^https?:\/\/[^/]*@/i.test(remote) || createAgentMask({})(remote) !== remote))
      throw new InputError('--remote holds a login, which Temporal would keep. Use a credential helper or an SSH key.')
    design.agents.forEach(refuseSecrets)
    const folder = remote?.replace(/^file:\/\//, '') ?? benchmarkStoreFolder(design.out)
    const storage = remote && !existsSync(folder) ? remote : realPath(resolve(folder))
    return new TemporalExecutor(await TemporalClient.connect(temporal, options), design, storage)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.client.close()
  }

  /** Asks a worker, since this machine need not have the agent. With a `store`, both also try the storage. */
  async inspectAgent(design: AgentDesign, store?: Store): Promise<AgentConfig[]> {
    if (store) await new CheckpointStorage(store, this.storage).check()
    const query = { agent: design, lend: this.design.lend ?? [], storage: store && this.storage }
    const answer = parseMessage(agentQueryResult, await this.client.askAnyWorker(parseMessage(agentQuery, query)))
    if (answer.error) throw answer.isInput ? new InputError(answer.error) : new CannotRunError(answer.error)
    const call = () => Promise.reject(new Error('Only a worker calls the agent.'))
    return answer.entrants.map(({ isOpaque, ...inspected }) => {
      const { name, kind, resumes } = inspected.record
      if (kind === 'built-in')
        return { ...inspected, hosts: [], design: { ...design, agent: design.agent?.toLowerCase() } }
      return { ...inspected, hosts: [], design, agent: { name, resumes, isOpaque, state: [], call } }
    })
  }

  forBenchmark({ out, store, hidden }: BenchContext, benchmark: string): Executor {
    const { client, storage } = this
    const { hide = [], lend = [], budget } = this.design
    const common = { benchmark, launch: randomUUID(), storage, out, answers: [...hidden, stateFolder()], hide, lend }
    const superseded = new AbortController()
    const onSuperseded = () =>
      superseded.abort('Another `tieoff bench` has taken this benchmark over, so this one has stopped.')
    const packOnce = memoize((chain: LoadedChain) => packChain(chain, store))
    return {
      signal: superseded.signal,
      async openAttempt({ planned, policy, chain, agentConfig }, options) {
        const { bundle, tree } = await packOnce(chain)
        const agent = parseMessage(agentQuery.shape.agent, agentConfig.design)
        const input = { ...common, planned, policy, agent, parcel: bundle, forksAt: options.parent?.sequence }
        const mirror = new AttemptMirror(new CheckpointStorage(store, storage, benchmark), out, planned)
        const hasBudget = budget !== undefined
        return new RemoteAttempt(client, mirror, input, { ...options, hasBudget, onSuperseded }).open(tree)
      },
      onCapacity(resize) {
        client.onChange = () => resize(sum(client.workers, ({ jobs }) => jobs) || 1)
        client.onChange()
      },
    }
  }
}

function refuseSecrets(design: AgentDesign): void {
  const { agent, command, args } = design
  const mask = createAgentMask(agentFlags(design))
  const line = [agent, command, ...(args ?? [])].filter(Boolean).join(' ')
  // A variable is expanded on the worker, which is where its value belongs.
  const literal = line.replace(/\$\{?\w+\}?/g, '')
  if (mask(literal) === literal) return
  throw new InputError(
    `The agent's command holds a secret, which Temporal would keep: ${mask(line)}\nSet it in the workers' environment instead.`,
  )
}

interface RemoteOptions extends AttemptOptions {
  hasBudget: boolean
  onSuperseded(): void
}

/** An attempt that workers advance: a workflow, with an activity for each call of `advance`. */
class RemoteAttempt {
  #state: AttemptState | undefined
  #workflow: WorkflowHandle | undefined
  #activities = 0
  /** How many of the journal's events the pool has heard of. */
  #reported: number

  constructor(
    private readonly client: TemporalClient,
    private readonly mirror: AttemptMirror,
    private readonly input: Omit<WorkflowInput, 'sitting'>,
    private readonly options: RemoteOptions,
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
