import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { createAgentMask } from '../../../project/index.js'
import { benchmarkStoreFolder, type Store, stateFolder } from '../../../store/index.js'
import { CannotRunError, InputError, realPath } from '../../../support/index.js'
import type { AttemptOptions, BenchContext } from '../../attempt/attempt-handle.js'
import type { AgentConfig } from '../../config/agents.js'
import type { LoadedChain } from '../../config/chains.js'
import type { AgentDesign, Design, TemporalDesign } from '../../config/design.js'
import type { AttemptSpec } from '../../matrix.js'
import type { Executor } from '../../pool.js'
import type { BenchWatcher } from '../../progress.js'
import { agentQuery, agentQueryResult, type ChainBundle, parseMessage, type WorkflowInput } from '../messages.js'
import { packChain } from '../storage/chain-bundle.js'
import { writeTreeOfReferenced } from '../storage/checkpoint.js'
import { CheckpointStorage } from '../storage/storage.js'
import { AttemptMirror } from './attempt-mirror.js'
import { TemporalClient } from './client.js'
import { RemoteAttempt } from './remote-attempt.js'

/** Has a benchmark's attempts made by Temporal's workers. The pool still decides what is made, and when. */
export class TemporalExecutor {
  readonly #launch = randomUUID()
  readonly #parcels = new Map<LoadedChain, Promise<{ parcel: ChainBundle; tree: string }>>()
  readonly #ousted = new AbortController()

  private constructor(
    private readonly client: TemporalClient,
    private readonly design: Design,
    private readonly storage: string,
  ) {}

  static async connect(design: Design, temporal: TemporalDesign, watcher: BenchWatcher): Promise<TemporalExecutor> {
    const { remote, workerTimeoutMs = 1000 } = temporal
    if (workerTimeoutMs < 1000) throw new InputError('Give a --worker-timeout of a second or more.')
    if (remote?.trim() === '') throw new InputError('--remote is empty. Give the URL of a git repository.')
    if (remote && (/^https?:\/\/[^/]*@/i.test(remote) || createAgentMask({})(remote) !== remote))
      throw new InputError('--remote holds a login, which Temporal would keep. Use a credential helper or an SSH key.')
    design.agents.forEach(refuseSecrets)
    const folder = remote?.replace(/^file:\/\//, '') ?? benchmarkStoreFolder(design.out)
    const storage = remote && !existsSync(folder) ? remote : realPath(resolve(folder))
    return new TemporalExecutor(await TemporalClient.connect(temporal, watcher), design, storage)
  }

  close(): Promise<void> {
    return this.client.close()
  }

  /** Asks a worker, since this machine need not have the agent. With a `store`, both also try the storage. */
  async inspectAgent(design: AgentDesign, store?: Store): Promise<AgentConfig[]> {
    if (store) await new CheckpointStorage(store, this.storage).check()
    const asked = parseMessage(agentQuery, {
      agent: design,
      lend: this.design.lend ?? [],
      storage: store && this.storage,
    })
    const { error, isInput, entrants: agentConfigs } = parseMessage(agentQueryResult, await this.client.askAnyWorker(asked))
    if (error) throw isInput ? new InputError(error) : new CannotRunError(error)
    const call = () => Promise.reject(new Error('Only a worker calls the agent.'))
    return agentConfigs.map(({ isOpaque, ...agentConfig }) => {
      const { name, kind, resumes } = agentConfig.record
      const agent = kind === 'built-in' ? undefined : { name, resumes, isOpaque, state: [], call }
      return {
        ...agentConfig,
        design: agent ? design : { ...design, agent: design.agent?.toLowerCase() },
        agent,
        hosts: [],
      }
    })
  }

  forBenchmark(context: BenchContext, benchmark: string): Executor {
    const { crew: client } = this
    return {
      signal: this.#ousted.signal,
      openAttempt: (spec, options) => this.#takeUp(context, benchmark, spec, options),
      onCapacity(resize) {
        client.onChange = () => resize(client.workers.reduce((sum, { jobs }) => sum + jobs, 0) || 1)
        client.onChange()
      },
    }
  }

  async #takeUp({ out, store, hidden }: BenchContext, benchmark: string, spec: AttemptSpec, options: AttemptOptions) {
    const { planned, policy, chain, agentConfig } = spec
    const { parcel, tree } = await this.#parcelOf(chain, store)
    const record = new AttemptMirror(new CheckpointStorage(store, this.storage, benchmark), out, planned)
    const order: Omit<WorkflowInput, 'sitting'> = {
      benchmark,
      launch: this.#launch,
      storage: this.storage,
      planned,
      policy,
      agent: parseMessage(agentQuery.shape.agent, agentConfig.design),
      parcel,
      forksAt: options.parent?.sequence,
      out,
      answers: [...hidden, stateFolder()],
      hide: this.design.hide ?? [],
      lend: this.design.lend ?? [],
    }
    const onOusted = () =>
      this.#ousted.abort('Another `tieoff bench` has taken this benchmark over, so this one has stopped.')
    const hasBudget = this.design.budget !== undefined
    return new RemoteAttempt(this.client, record, order, { ...options, hasBudget, onOusted }).open(tree)
  }

  #parcelOf(chain: LoadedChain, store: Store) {
    const pack = async () => {
      const parcel = await packChain(chain, store)
      return { parcel, tree: await writeTreeOfReferenced(store, JSON.stringify([parcel, chain.references])) }
    }
    const packed = this.#parcels.get(chain) ?? pack()
    this.#parcels.set(chain, packed)
    return packed
  }
}

function refuseSecrets({ agent, command, args }: AgentDesign): void {
  const mask = createAgentMask({ agent, agentCmd: command, agentArgs: args })
  const line = [agent, command, ...(args ?? [])].filter(Boolean).join(' ')
  // A variable is expanded on the worker, which is where its value belongs.
  const literal = line.replace(/\$\{?\w+\}?/g, '')
  if (mask(literal) === literal) return
  throw new InputError(
    `The agent's command holds a secret, which Temporal would keep: ${mask(line)}\nSet it in the workers' environment instead.`,
  )
}
