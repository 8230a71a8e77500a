import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { type AttemptState, roundTimeLimit, type StepScripts } from '../../../engine/index.js'
import { fillVariables, type HarborStep, stepNamed } from '../../../plan/index.js'
import type { TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import type { AgentContainer } from './agent-container.js'
import { copyFolders } from './copy-folders.js'

const resetLogs = 'for name in agent verifier artifacts; do rm -rf /logs/$name; mkdir -p -m 777 /logs/$name; done'

/** Runs the steps' `setup.sh` and `solve.sh` in the agent's container. */
export class TaskScripts implements StepScripts {
  constructor(
    private readonly agentContainer: AgentContainer,
    private readonly state: AttemptState,
  ) {}

  async prepare(id: string, base: TreeId): Promise<TreeId> {
    const { steps } = this.agentContainer.context.task
    const { kept, launch } = this.state
    const index = steps.findIndex(({ name }) => name === id)
    // What a step brings, such as its specification, is still wanted after its work has been set aside.
    const next = steps.findIndex(({ name }) => name === kept.at(-1)?.step) + 1
    await this.agentContainer.restore(base)
    for (const step of steps.slice(launch.policy.startFrom === 'own' ? Math.min(next, index) : index, index + 1))
      await this.#setUp(step)
    return this.agentContainer.snapshot()
  }

  async reference(id: string, base: TreeId): Promise<TreeId> {
    const { task } = this.agentContainer.context
    const last = task.steps.indexOf(stepNamed(task, id))
    // Only by going through the earlier steps again does it get the processes that they start.
    let tree = task.hasServices ? this.agentContainer.start : base
    for (const { name } of task.steps.slice(task.hasServices ? 0 : last, last + 1)) {
      await this.prepare(name, tree)
      const { isSolved, claim } = await this.solve(name)
      if (!isSolved) throw new CannotRunError(`Later steps cannot start from the solution of step ${name}. ${claim}`)
      tree = await this.agentContainer.snapshot()
    }
    return tree
  }

  async solve(id: string): Promise<{ isSolved: boolean; claim: string }> {
    const { task } = this.agentContainer.context
    const container = this.agentContainer.forChange()
    const { solution, agent } = stepNamed(task, id)
    const source = copyFolders(solution ? [solution] : [], container.makeFolder('solution'), 'solve.sh')
    const options = {
      user: agent.user,
      env: { DEBIAN_FRONTEND: 'noninteractive', ...fillVariables(task, task.config.solution.env) },
      timeoutMs: roundTimeLimit(this.state, id),
      binds: [{ path: '/solution', source, writable: true }],
    }
    const runSolution = () => container.runScript('/solution/solve.sh', options)
    const { code, description } = await this.agentContainer.withNetwork(agent.allowedHosts, runSolution)
    return { isSolved: code === 0, claim: code === 0 ? 'Done: ran solve.sh.' : `solve.sh ${description}` }
  }

  async #setUp({ name, workdir, healthcheck, agent }: HarborStep): Promise<void> {
    const container = this.agentContainer.forChange()
    container.context.runtime.onActivity(`preparing step ${name}`)
    await container.runAsRoot(resetLogs)
    if (workdir) await container.uploadFolder(workdir)
    if (workdir && existsSync(join(workdir, 'setup.sh'))) {
      const timeoutMs = Math.max(roundTimeLimit(this.state, name), container.environment.source.timeoutMs)
      const result = await container.runScript('bash ./setup.sh', { user: agent.user, timeoutMs })
      if (result.code !== 0) throw new CannotRunError(`The setup.sh of step ${name} ${result.description}`)
    }
    await container.awaitHealth(healthcheck, `Step ${name}'s`, agent.user)
  }
}
