import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { sum } from 'd3-array'
import type { ProgressOptions } from '../../../engine/index.js'
import { createAgentMask } from '../../../project/index.js'
import { benchmarkStoreFolder, type Store, stateFolder } from '../../../store/index.js'
import { CannotRunError, InputError, memoize, realPath } from '../../../support/index.js'
import type { BenchContext } from '../../attempt/attempt-handle.js'
import { type AgentConfig, agentFlags } from '../../config/agents.js'
import type { LoadedChain } from '../../config/chains.js'
import type { AgentDesign, Design, TemporalDesign } from '../../config/design.js'
import type { Executor } from '../../pool.js'
import { agentQuery, agentQueryResult, parseMessage } from '../messages.js'
import { packChain } from '../storage/chain-bundle.js'
import { CheckpointStorage } from '../storage/storage.js'
import { AttemptMirror } from './attempt-mirror.js'
import { TemporalClient } from './client.js'
import { RemoteAttempt } from './remote-attempt.js'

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
