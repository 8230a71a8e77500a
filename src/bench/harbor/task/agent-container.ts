import { join } from 'node:path'
import { type AttemptState, pendingStep, type StepScripts, stateOfStep, type Workspace } from '../../../engine/index.js'
import { type AgentDirs, openLayer, writeLayer } from '../../../environment/index.js'
import { type AllowedHosts, type HarborStep, stepNamed } from '../../../plan/index.js'
import {
  type Command,
  type Exit,
  isAddressAllowed,
  type NetworkAddress,
  withLoginsInStep,
} from '../../../sandbox/index.js'
import type { TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import { type AgentConfig, refusedHostWarning } from '../../config/agents.js'
import { prepareAgentCommand } from './agent-mounts.js'
import { TaskContainer } from './container.js'
import { allowsConnection } from './network.js'
import type { TaskContext } from './root-filesystem.js'

type ConnectionFilter = (address: NetworkAddress) => boolean

/** The container that a task's agent works in. It keeps running until another snapshot is restored. */
export class AgentContainer {
  #container: TaskContainer | undefined
  /** The snapshot that the container holds, until something is run there. */
  #tree: TreeId | undefined
  /** Where its processes may connect, while that is not what the environment says. */
  #admits: ConnectionFilter | undefined

  constructor(
    readonly context: TaskContext,
    /** The snapshot that stands for the environment as it was built. */
    readonly start: TreeId,
    readonly workdir: string,
    private readonly agentHosts: NetworkAddress[],
  ) {}

  get current(): TaskContainer | undefined {
    return this.#container
  }

  holds(tree: TreeId): boolean {
    return tree === this.#tree && this.#container?.instance.isUp === true
  }

  /** Gives the container with `tree` in it, and starts a new one if it holds anything else. */
  async restore(tree: TreeId): Promise<TaskContainer> {
    if (this.#container && this.holds(tree)) return this.#container
    const { task, runtime, warn } = this.context
    const { environment } = task
    const isFirst = tree === this.start
    this.close()
    const layer = isFirst ? undefined : await openLayer(runtime.store, tree)
    const admits: ConnectionFilter = (address) =>
      this.#admits?.(address) ?? allowsConnection(environment.allowedHosts, address)
    const network = { admits, local: this.agentHosts }
    const home = join(this.workdir, 'container')
    const container = await TaskContainer.open(this.context, environment, { home, layer, network })
    this.#container = container
    await container.initialise()
    if (isFirst && environment.given) await container.uploadFolder(environment.given)
    if (layer?.wasBusy)
      warn(
        `${task.name} goes on from a snapshot, which holds its files but not the processes that its steps had started.`,
      )
    await container.awaitHealth(environment.healthcheck, "The environment's").catch((error) => {
      // Later on it may be the agent's work that fails the check, which is for the verifier to judge.
      if (isFirst || !(error instanceof CannotRunError)) throw error
    })
    this.#tree = tree
    return container
  }

  /** The container as it stands, for something that will change it. */
  forChange(): TaskContainer {
    if (!this.#container) throw new Error('No snapshot has been restored.')
    this.#tree = undefined
    return this.#container
  }

  /** Gives the container another network for as long as `work` takes. */
  async withNetwork<T>(allowed: AllowedHosts | ConnectionFilter, work: () => Promise<T>): Promise<T> {
    this.#admits = typeof allowed === 'function' ? allowed : (address) => allowsConnection(allowed, address)
    try {
      return await work()
    } finally {
      this.#admits = undefined
    }
  }

  async snapshot(): Promise<TreeId> {
    const { store } = this.context.runtime
    // What a killed process left in its layer is of no use: the round starts again.
    if (!this.#container) return this.start
    if (!this.#container.instance.isUp) await this.#container.restart()
    this.#tree = await writeLayer(store, await this.#container.instance.captureLayer(store))
    return this.#tree
  }

  close(): void {
    this.#container?.instance.stop()
    this.#container = undefined
    this.#tree = undefined
  }
}

/** The agent's container, as the engine sees it. */
export class TaskWorkspace implements Workspace {
  readonly workTree = { snapshot: () => this.agentContainer.snapshot(), restore: (tree: TreeId) => this.prepare(tree) }

  constructor(
    private readonly agentContainer: AgentContainer,
    private readonly scripts: StepScripts,
    private readonly agentConfig: AgentConfig,
    private readonly state: AttemptState,
  ) {}

  get folder(): string {
    return this.agentContainer.current?.workdir ?? '/'
  }

  get seenAt(): string | undefined {
    return this.agentContainer.current?.instance.top
  }

  async prepare(tree: TreeId): Promise<undefined> {
    const { name } = this.#pendingStep
    const { prepared } = stateOfStep(this.state, name)
    const isLost = this.agentContainer.context.task.hasServices && !this.agentContainer.holds(tree)
    // Before any work, the step can be prepared again, which brings its processes back.
    if (isLost && prepared?.tree === tree) await this.scripts.prepare(name, prepared.base)
    else await this.agentContainer.restore(tree)
  }

  async exec(command: Omit<Command, 'cwd'>, agentDirs?: AgentDirs): Promise<Exit> {
    if (!agentDirs) throw new Error('Only an agent runs its own commands in a task.')
    const { agentContainer, agentConfig } = this
    const container = agentContainer.forChange()
    const { agent } = this.#pendingStep
    const user = agent.user ?? container.instance.root.user
    const account = container.instance.findUser(user)
    const prepared = prepareAgentCommand(container, agentConfig, account, agentDirs, command.argv)
    const inside = { ...command, ...prepared, env: { ...prepared.env, ...command.env }, cwd: container.workdir, user }
    const admits = (address: NetworkAddress) => {
      if (isAddressAllowed(address, agentConfig.hosts) || allowsConnection(agent.allowedHosts, address)) return true
      container.context.warn(refusedHostWarning(agentConfig, address))
      return false
    }
    return withLoginsInStep(agentDirs, () => agentContainer.withNetwork(admits, () => container.instance.run(inside)))
  }

  get #pendingStep(): HarborStep {
    return stepNamed(this.agentContainer.context.task, pendingStep(this.state)?.id)
  }
}
