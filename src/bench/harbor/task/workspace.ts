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

/** The agent's box, as the engine sees it. */
export class TaskWorkspace implements Workspace {
  readonly workTree = { snapshot: () => this.agents.snapshot(), restore: (tree: TreeId) => this.prepare(tree) }

  constructor(
    private readonly agents: AgentContainer,
    private readonly scripts: StepScripts,
    private readonly agentConfig: AgentConfig,
    private readonly state: AttemptState,
  ) {}

  get folder(): string {
    return this.agents.current?.workdir ?? '/'
  }

  get seenAt(): string | undefined {
    return this.agents.current?.container.top
  }

  async prepare(tree: TreeId): Promise<undefined> {
    const { name } = this.#pending
    const { prepared } = stateOfStep(this.state, name)
    const isLost = this.agents.context.task.hasServices && !this.agents.holds(tree)
    // Before any work, the step can be prepared again, which brings its processes back.
    if (isLost && prepared?.tree === tree) await this.scripts.prepare(name, prepared.base)
    else await this.agents.restore(tree)
  }

  async exec(command: Omit<Command, 'cwd'>, belongings?: AgentDirs): Promise<Exit> {
    if (!belongings) throw new Error('Only an agent runs its own commands in a task.')
    const [box, { agent }, agentConfig] = [this.agents.forWork(), this.#pending, this.agentConfig]
    const user = agent.user ?? box.container.root.user
    const view = prepareAgentCommand(box, agentConfig, box.container.findUser(user), belongings, command.argv)
    const inside = { ...command, ...view, env: { ...view.env, ...command.env }, cwd: box.workdir, user }
    const admits = (address: NetworkAddress) => {
      if (isAddressAllowed(address, agentConfig.hosts) || allowsConnection(agent.reach, address)) return true
      box.context.warn(refusedHostWarning(agentConfig, address))
      return false
    }
    return this.agents
      .withNetwork(admits, () => box.container.run(inside))
      .finally(() => saveRefreshedLogins(belongings))
  }

  close(): void {
    this.agents.close()
  }

  get #pending(): HarborStep {
    return stepNamed(this.agents.context.task, pendingStep(this.state)?.id)
  }
}
