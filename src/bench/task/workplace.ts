import { stepNamed, type TaskStep } from '../../chain/task/task.js'
import type { StepScripts, Workshop } from '../../engine/attempt.js'
import { type State, stateOfStep } from '../../engine/state.js'
import { pendingStep } from '../../engine/status.js'
import type { Belongings } from '../../environment/workplace.js'
import { keepLogins } from '../../sandbox/home.js'
import { type Address, isAllowed } from '../../sandbox/hosts.js'
import type { Command, Exit } from '../../sandbox/process.js'
import type { TreeId } from '../../store/store.js'
import { type Entrant, keptFrom } from '../entrants.js'
import { agentViewOf } from './agent-view.js'
import type { AgentsBox } from './agents-box.js'
import { reaches } from './reach.js'

/** The agent's box, as the engine sees it. */
export class TaskWorkplace implements Workshop {
  readonly workspace = { snapshot: () => this.agents.snapshot(), restore: (tree: TreeId) => this.arrange(tree) }

  constructor(
    private readonly agents: AgentsBox,
    private readonly scripts: StepScripts,
    private readonly entrant: Entrant,
    private readonly state: State,
  ) {}

  get folder(): string {
    return this.agents.current?.workdir ?? '/'
  }

  get seenAt(): string | undefined {
    return this.agents.current?.container.top
  }

  async arrange(tree: TreeId): Promise<undefined> {
    const { name } = this.#pending
    const { prepared } = stateOfStep(this.state, name)
    const isLost = this.agents.ground.task.hasServices && !this.agents.holds(tree)
    // Before any work, the step can be prepared again, which brings its processes back.
    if (isLost && prepared?.tree === tree) await this.scripts.prepare(name, prepared.base)
    else await this.agents.on(tree)
  }

  async exec(command: Omit<Command, 'cwd'>, belongings?: Belongings): Promise<Exit> {
    if (!belongings) throw new Error('Only an agent runs its own commands in a task.')
    const [box, { agent }, entrant] = [this.agents.forWork(), this.#pending, this.entrant]
    const user = agent.user ?? box.container.root.user
    const view = agentViewOf(box, entrant, box.container.userOf(user), belongings, command.argv)
    const inside = { ...command, ...view, env: { ...view.env, ...command.env }, cwd: box.workdir, user }
    const admits = (address: Address) => {
      if (isAllowed(address, entrant.hosts) || reaches(agent.reach, address)) return true
      box.ground.warn(keptFrom(entrant, address))
      return false
    }
    return this.agents.reaching(admits, () => box.container.run(inside)).finally(() => keepLogins(belongings))
  }

  close(): void {
    this.agents.close()
  }

  get #pending(): TaskStep {
    return stepNamed(this.agents.ground.task, pendingStep(this.state)?.id)
  }
}
