import { type AttemptState, pendingStep, type StepScripts, stateOfStep, type Workspace } from '../../../engine/index.js'
import type { AgentDirs } from '../../../environment/index.js'
import { type HarborStep, stepNamed } from '../../../plan/index.js'
import {
  type Command,
  type Exit,
  isAddressAllowed,
  type NetworkAddress,
  saveRefreshedLogins,
} from '../../../sandbox/index.js'
import type { TreeId } from '../../../store/index.js'
import { type AgentConfig, refusedHostWarning } from '../../config/agents.js'
import type { AgentContainer } from './agent-container.js'
import { prepareAgentCommand } from './agent-mounts.js'
import { allowsConnection } from './network.js'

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
    const prepared = prepareAgentCommand(
      container,
      agentConfig,
      container.instance.findUser(user),
      agentDirs,
      command.argv,
    )
    const inside = { ...command, ...prepared, env: { ...prepared.env, ...command.env }, cwd: container.workdir, user }
    const admits = (address: NetworkAddress) => {
      if (isAddressAllowed(address, agentConfig.hosts) || allowsConnection(agent.allowedHosts, address)) return true
      container.context.warn(refusedHostWarning(agentConfig, address))
      return false
    }
    return agentContainer
      .withNetwork(admits, () => container.instance.run(inside))
      .finally(() => saveRefreshedLogins(agentDirs))
  }

  get #pendingStep(): HarborStep {
    return stepNamed(this.agentContainer.context.task, pendingStep(this.state)?.id)
  }
}
