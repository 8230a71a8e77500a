import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { agentMask } from '../../engine/mask.js'
import { benchmarkStoreIn } from '../../store/benchmark.js'
import { stateFolder } from '../../store/state-folder.js'
import type { Store } from '../../store/store.js'
import { CannotRunError, InputError } from '../../support/errors.js'
import { realPath } from '../../support/paths.js'
import type { LoadedChain } from '../chains.js'
import type { AgentDesign, Design, TemporalDesign } from '../design.js'
import type { Entrant } from '../entrants.js'
import type { Cell } from '../matrix.js'
import type { Venue } from '../pool.js'
import type { BenchWatcher } from '../progress.js'
import type { Hall, SittingOptions } from '../sitting.js'
import { treeOfNamed } from './checkpoint.js'
import { Crew } from './crew.js'
import { answer, type Order, type Parcel, parsed, question } from './orders.js'
import { packChain } from './parcel.js'
import { AttemptRecord } from './record.js'
import { RemoteSitting } from './remote-sitting.js'
import { Storage } from './storage.js'

/** Has a benchmark's attempts made by Temporal's workers. The pool still decides what is made, and when. */
export class Workers {
  readonly #launch = randomUUID()
  readonly #parcels = new Map<LoadedChain, Promise<{ parcel: Parcel; tree: string }>>()
  readonly #ousted = new AbortController()

  private constructor(
    private readonly crew: Crew,
    private readonly design: Design,
    private readonly storage: string,
  ) {}

  static async join(design: Design, temporal: TemporalDesign, watcher: BenchWatcher): Promise<Workers> {
    const { remote, workerTimeoutMs = 1000 } = temporal
    if (workerTimeoutMs < 1000) throw new InputError('Give a --worker-timeout of a second or more.')
    if (remote?.trim() === '') throw new InputError('--remote is empty. Give the URL of a git repository.')
    if (remote && (/^https?:\/\/[^/]*@/i.test(remote) || agentMask({})(remote) !== remote))
      throw new InputError('--remote holds a login, which Temporal would keep. Use a credential helper or an SSH key.')
    design.agents.forEach(refuseSecrets)
    const folder = remote?.replace(/^file:\/\//, '') ?? benchmarkStoreIn(design.out)
    const storage = remote && !existsSync(folder) ? remote : realPath(resolve(folder))
    return new Workers(await Crew.join(temporal, watcher), design, storage)
  }

  close(): Promise<void> {
    return this.crew.close()
  }

  /** Asks a worker, since this machine need not have the agent. With a `store`, both also try the storage. */
  async entrantsOf(design: AgentDesign, store?: Store): Promise<Entrant[]> {
    if (store) await new Storage(store, this.storage).check()
    const asked = parsed(question, { agent: design, lend: this.design.lend ?? [], storage: store && this.storage })
    const { error, isInput, entrants } = parsed(answer, await this.crew.meet(asked))
    if (error) throw isInput ? new InputError(error) : new CannotRunError(error)
    const call = () => Promise.reject(new Error('Only a worker calls the agent.'))
    return entrants.map(({ isOpaque, ...entrant }) => {
      const { name, kind, resumes } = entrant.record
      const agent = kind === 'built-in' ? undefined : { name, resumes, isOpaque, state: [], call }
      return {
        ...entrant,
        design: agent ? design : { ...design, agent: design.agent?.toLowerCase() },
        agent,
        hosts: [],
      }
    })
  }

  venueFor(hall: Hall, benchmark: string): Venue {
    const { crew } = this
    return {
      signal: this.#ousted.signal,
      takeUp: (cell, options) => this.#takeUp(hall, benchmark, cell, options),
      onRoom(resize) {
        crew.onChange = () => resize(crew.workers.reduce((sum, { jobs }) => sum + jobs, 0) || 1)
        crew.onChange()
      },
    }
  }

  async #takeUp({ out, store, hidden }: Hall, benchmark: string, cell: Cell, options: SittingOptions) {
    const { planned, policy, chain, entrant } = cell
    const { parcel, tree } = await this.#parcelOf(chain, store)
    const record = new AttemptRecord(new Storage(store, this.storage, benchmark), out, planned)
    const order: Omit<Order, 'sitting'> = {
      benchmark,
      launch: this.#launch,
      storage: this.storage,
      planned,
      policy,
      agent: parsed(question.shape.agent, entrant.design),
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
    return new RemoteSitting(this.crew, record, order, { ...options, hasBudget, onOusted }).open(tree)
  }

  #parcelOf(chain: LoadedChain, store: Store) {
    const pack = async () => {
      const parcel = await packChain(chain, store)
      return { parcel, tree: await treeOfNamed(store, JSON.stringify([parcel, chain.references])) }
    }
    const packed = this.#parcels.get(chain) ?? pack()
    this.#parcels.set(chain, packed)
    return packed
  }
}

function refuseSecrets({ agent, command, args }: AgentDesign): void {
  const mask = agentMask({ agent, agentCmd: command, agentArgs: args })
  const line = [agent, command, ...(args ?? [])].filter(Boolean).join(' ')
  // A variable is expanded on the worker, which is where its value belongs.
  const literal = line.replace(/\$\{?\w+\}?/g, '')
  if (mask(literal) === literal) return
  throw new InputError(
    `The agent's command holds a secret, which Temporal would keep: ${mask(line)}\nSet it in the workers' environment instead.`,
  )
}
