import { join } from 'node:path'
import { openLayer, writeLayer } from '../../../environment/index.js'
import type { AllowedHosts } from '../../../plan/index.js'
import type { NetworkAddress } from '../../../sandbox/index.js'
import type { TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import { TaskContainer } from './container.js'
import { allowsConnection } from './network.js'
import type { TaskContext } from './root-filesystem.js'

type Admits = (address: NetworkAddress) => boolean

/** The box that a task's agent works in. It lasts, processes and all, until another snapshot is wanted in it. */
export class AgentContainer {
  #box: TaskContainer | undefined
  /** The snapshot that the box holds, until something is run there. */
  #tree: TreeId | undefined
  /** Where its processes may connect, while that is not what the environment says. */
  #admits: Admits | undefined

  constructor(
    readonly context: TaskContext,
    /** The snapshot that stands for the environment as it was built. */
    readonly start: TreeId,
    private readonly desk: string,
    private readonly agentsHosts: NetworkAddress[],
  ) {}

  get current(): TaskContainer | undefined {
    return this.#box
  }

  holds(tree: TreeId): boolean {
    return tree === this.#tree && this.#box?.container.isUp === true
  }

  /** The box, holding `tree`. */
  async restore(tree: TreeId): Promise<TaskContainer> {
    if (this.#box && this.holds(tree)) return this.#box
    const { task, host, warn } = this.context
    const { environment } = task
    const isFirst = tree === this.start
    this.close()
    const layer = isFirst ? undefined : await openLayer(host.store, tree)
    const admits: Admits = (address) => this.#admits?.(address) ?? allowsConnection(environment.reach, address)
    const box = await TaskContainer.open(this.context, environment, {
      home: join(this.desk, 'container'),
      layer,
      network: { admits, local: this.agentsHosts },
    })
    this.#box = box
    await box.initialise()
    if (isFirst && environment.given) await box.uploadFolder(environment.given)
    if (layer?.wasBusy)
      warn(
        `${task.name} goes on from a snapshot, which holds its files but not the processes that its steps had started.`,
      )
    await box.awaitHealth(environment.healthcheck, "The environment's").catch((error) => {
      // Later on it may be the agent's work that fails the check, which is for the verifier to judge.
      if (isFirst || !(error instanceof CannotRunError)) throw error
    })
    this.#tree = tree
    return box
  }

  /** The box as it stands, for something that will change it. */
  forWork(): TaskContainer {
    if (!this.#box) throw new Error('No snapshot has been restored.')
    this.#tree = undefined
    return this.#box
  }

  /** Gives the box another network for as long as `work` takes. */
  async withNetwork<T>(reach: AllowedHosts | Admits, work: () => Promise<T>): Promise<T> {
    this.#admits = typeof reach === 'function' ? reach : (address) => allowsConnection(reach, address)
    try {
      return await work()
    } finally {
      this.#admits = undefined
    }
  }

  async snapshot(): Promise<TreeId> {
    const { store } = this.context.host
    // What a killed process left in its layer is of no use: the round starts again.
    if (!this.#box) return this.start
    if (!this.#box.container.isUp) await this.#box.restart()
    this.#tree = await writeLayer(store, await this.#box.container.captureLayer(store))
    return this.#tree
  }

  close(): void {
    this.#box?.container.stop()
    this.#box = undefined
    this.#tree = undefined
  }
}
