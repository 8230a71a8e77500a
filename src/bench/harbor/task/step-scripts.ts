import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { type AttemptState, roundTimeLimit, type StepScripts } from '../../../engine/index.js'
import { fillVariables, type HarborStep, stepNamed } from '../../../plan/index.js'
import type { TreeId } from '../../../store/index.js'
import { CannotRunError } from '../../../support/index.js'
import type { AgentContainer } from './agent-container.js'
import { copyFolders } from './copy-folders.js'

/** Runs the steps' `setup.sh` and `solve.sh` in the agent's box. */
export class TaskScripts implements StepScripts {
  constructor(
    private readonly agents: AgentContainer,
    private readonly state: AttemptState,
  ) {}

  async prepare(id: string, base: TreeId): Promise<TreeId> {
    const { steps } = this.agents.context.task
    const { kept, launch } = this.state
    const index = steps.findIndex(({ name }) => name === id)
    // What a step brings, such as its specification, is still wanted after its work has been set aside.
    const next = steps.findIndex(({ name }) => name === kept.at(-1)?.step) + 1
    await this.agents.restore(base)
    for (const step of steps.slice(launch.policy.startFrom === 'own' ? Math.min(next, index) : index, index + 1))
      await this.#setUp(step)
    return this.agents.snapshot()
  }

  async reference(id: string, base: TreeId): Promise<TreeId> {
    const { task } = this.agents.context
    const last = task.steps.indexOf(stepNamed(task, id))
    // Only by going through the earlier steps again does it get the processes that they start.
    let tree = task.hasServices ? this.agents.start : base
    for (const { name } of task.steps.slice(task.hasServices ? 0 : last, last + 1)) {
      await this.prepare(name, tree)
      const { isSolved, claim } = await this.solve(name)
      if (!isSolved) throw new CannotRunError(`Later steps cannot start from the solution of step ${name}. ${claim}`)
      tree = await this.agents.snapshot()
    }
    return tree
  }

  async solve(id: string): Promise<{ isSolved: boolean; claim: string }> {
    const { task } = this.agents.context
    const [box, { solution, agent }] = [this.agents.forWork(), stepNamed(task, id)]
    const source = copyFolders(solution ? [solution] : [], box.makeFolder('solution'), 'solve.sh')
    const options = {
      user: agent.user,
      env: { DEBIAN_FRONTEND: 'noninteractive', ...fillVariables(task, task.config.solution.env) },
      timeoutMs: roundTimeLimit(this.state, id),
      binds: [{ path: '/solution', source, writable: true }],
    }
    const ran = await this.agents.withNetwork(agent.reach, () => box.runScript('/solution/solve.sh', options))
    return { isSolved: ran.code === 0, claim: ran.code === 0 ? 'Done: ran solve.sh.' : `solve.sh ${ran.description}` }
  }

  async #setUp({ name, workdir, healthcheck, agent }: HarborStep): Promise<void> {
    const box = this.agents.forWork()
    box.context.host.onActivity(`preparing step ${name}`)
    await box.runAsRoot(
      'for name in agent verifier artifacts; do rm -rf /logs/$name; mkdir -p -m 777 /logs/$name; done',
    )
    if (workdir) await box.uploadFolder(workdir)
    const options = {
      user: agent.user,
      timeoutMs: Math.max(roundTimeLimit(this.state, name), box.environment.source.timeoutMs),
    }
    const hasScript = workdir && existsSync(join(workdir, 'setup.sh'))
    const ran = hasScript ? await box.runScript('bash ./setup.sh', options) : undefined
    if (ran && ran.code !== 0) throw new CannotRunError(`The setup.sh of step ${name} ${ran.description}`)
    await box.awaitHealth(healthcheck, `Step ${name}'s`, agent.user)
  }
}
