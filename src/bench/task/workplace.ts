import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { filled, type Reach, type TaskStep } from '../../chain/task/task.js'
import type { Recorder, StepScripts, Workshop } from '../../engine/attempt.js'
import { stateOfStep, timeLimitOf } from '../../engine/state.js'
import { pendingStep } from '../../engine/status.js'
import { openLayer, writeLayer } from '../../environment/images/layer.js'
import type { Belongings } from '../../environment/workplace.js'
import { keepLogins } from '../../sandbox/home.js'
import { type Address, formatAddress, isAllowed } from '../../sandbox/hosts.js'
import type { Command, Exit } from '../../sandbox/process.js'
import type { TreeId } from '../../store/store.js'
import { CannotRunError } from '../../support/errors.js'
import type { Entrant } from '../entrants.js'
import { agentViewOf } from './agent-view.js'
import { Box } from './box.js'
import { stageFolders } from './given.js'
import { reaches } from './reach.js'
import { type Ground, rootOf } from './roots.js'

/** The container that a task's agent works in. It lasts, processes and all, until another snapshot is wanted in it. */
export class TaskWorkplace implements Workshop, StepScripts {
  readonly workspace = { snapshot: () => this.#snapshot(), restore: (tree: TreeId) => this.arrange(tree) }
  #box: Box | undefined
  /** The snapshot that the box holds, until something is run there. */
  #tree: TreeId | undefined
  #admits: (address: Address) => boolean = () => false

  constructor(
    private readonly ground: Ground,
    private readonly entrant: Entrant,
    private readonly recorder: Recorder,
    private readonly desk: string,
  ) {}

  get folder(): string {
    return this.#box?.workdir ?? '/'
  }

  get seenAt(): string | undefined {
    return this.#box?.container.top
  }

  async arrange(tree: TreeId): Promise<undefined> {
    const { name } = this.#pending
    const { prepared } = stateOfStep(this.recorder.state, name)
    const isLost = this.ground.task.hasServices && !this.#holds(tree)
    // Before any work, the step can be prepared again, which brings its processes back.
    if (isLost && prepared?.tree === tree) await this.prepare(name, prepared.base)
    else await this.boxOn(tree)
  }

  async exec(command: Omit<Command, 'cwd'>, belongings?: Belongings): Promise<Exit> {
    const [box, { agent }, { entrant }] = [this.#running, this.#pending, this]
    const user = agent.user ?? box.container.root.user
    if (!belongings) throw new Error('Only an agent runs its own commands in a task.')
    const view = agentViewOf(box, entrant, box.container.userOf(user), belongings, command.argv)
    this.#tree = undefined
    this.#admits = (address) => {
      if (isAllowed(address, entrant.hosts) || reaches(agent.reach, address)) return true
      const [name, refused] = [entrant.record.name, formatAddress(address)]
      this.ground.warn(`${name} was kept from ${refused}. If its model is there, add --allow-host ${refused}.`)
      return false
    }
    try {
      return await box.container.run({
        ...command,
        ...view,
        env: { ...view.env, ...command.env },
        cwd: box.workdir,
        user,
      })
    } finally {
      this.allow(box.environment.reach)
      keepLogins(belongings)
    }
  }

  async prepare(id: string, base: TreeId): Promise<TreeId> {
    const { steps } = this.ground.task
    const { kept, launch } = this.recorder.state
    const index = steps.findIndex(({ name }) => name === id)
    // What a step brings, such as its specification, is still wanted after its work has been set aside.
    const next = steps.findIndex(({ name }) => name === kept.at(-1)?.step) + 1
    const box = await this.boxOn(base)
    for (const step of steps.slice(launch.policy.startFrom === 'own' ? Math.min(next, index) : index, index + 1))
      await this.#setUp(box, step)
    return this.#snapshot()
  }

  async reference(id: string, base: TreeId): Promise<TreeId> {
    const { steps, hasServices } = this.ground.task
    const last = steps.indexOf(this.stepOf(id))
    // Only by going through the earlier steps again does it get the processes that they start.
    let tree = hasServices ? this.recorder.state.started.start.tree : base
    for (const { name } of steps.slice(hasServices ? 0 : last, last + 1)) {
      await this.prepare(name, tree)
      const { isSolved, claim } = await this.solve(name)
      if (!isSolved) throw new CannotRunError(`Later steps cannot start from the solution of step ${name}. ${claim}`)
      tree = await this.#snapshot()
    }
    return tree
  }

  async solve(id: string): Promise<{ isSolved: boolean; claim: string }> {
    const { task } = this.ground
    const [box, { solution, agent }] = [this.#running, this.stepOf(id)]
    const source = stageFolders(solution ? [solution] : [], box.folder('solution'), 'solve.sh')
    this.#tree = undefined
    this.allow(agent.reach)
    const ran = await box.script('/solution/solve.sh', {
      user: agent.user,
      env: { DEBIAN_FRONTEND: 'noninteractive', ...filled(task, task.config.solution.env) },
      timeoutMs: timeLimitOf(this.recorder.state, id),
      binds: [{ path: '/solution', source, writable: true }],
    })
    this.allow(box.environment.reach)
    return { isSolved: ran.code === 0, claim: ran.code === 0 ? 'Done: ran solve.sh.' : `solve.sh ${ran.account}` }
  }

  /** Sets where the box's processes may connect. */
  allow(reach: Reach): void {
    this.#admits = (address) => reaches(reach, address)
  }

  /** The box, holding `tree`. */
  async boxOn(tree: TreeId): Promise<Box> {
    if (this.#holds(tree)) return this.#running
    const { task, host, warn } = this.ground
    const { environment } = task
    const isFirst = tree === this.recorder.state.started.start.tree
    this.close()
    this.allow(environment.reach)
    const layer = isFirst ? undefined : await openLayer(host.store, tree)
    const box = await Box.open(this.ground, environment, {
      home: join(this.desk, 'container'),
      layer,
      network: { admits: (address) => this.#admits(address), local: this.entrant.hosts },
    })
    this.#box = box
    await box.begin()
    if (isFirst && environment.given) await box.give(environment.given)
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

  /** Builds all that the task will need, so that a fault there shows before any agent is paid for. */
  async build(): Promise<void> {
    const { environment, steps } = this.ground.task
    for (const each of [environment, ...steps.flatMap(({ verifier }) => verifier.environment ?? [])])
      await rootOf(this.ground, each)
  }

  close(): void {
    this.#box?.container.stop()
    this.#box = undefined
    this.#tree = undefined
  }

  async #setUp(box: Box, { name, workdir, healthcheck, agent }: TaskStep): Promise<void> {
    this.#tree = undefined
    this.ground.host.doing(`preparing step ${name}`)
    await box.arrange('for name in agent verifier artifacts; do rm -rf /logs/$name; mkdir -p -m 777 /logs/$name; done')
    if (workdir) await box.give(workdir)
    const options = {
      user: agent.user,
      timeoutMs: Math.max(timeLimitOf(this.recorder.state, name), box.environment.source.timeoutMs),
    }
    const hasScript = workdir && existsSync(join(workdir, 'setup.sh'))
    const ran = hasScript ? await box.script('bash ./setup.sh', options) : undefined
    if (ran && ran.code !== 0) throw new CannotRunError(`The setup.sh of step ${name} ${ran.account}`)
    await box.awaitHealth(healthcheck, `Step ${name}'s`, agent.user)
  }

  async #snapshot(): Promise<TreeId> {
    const { store } = this.ground.host
    // What a killed process left in its layer is of no use: the round starts again.
    if (!this.#box) return this.recorder.state.started.start.tree
    if (!this.#box.container.isUp) await this.#box.restart()
    this.#tree = await writeLayer(store, await this.#box.container.layer(store))
    return this.#tree
  }

  #holds(tree: TreeId): boolean {
    return tree === this.#tree && this.#box?.container.isUp === true
  }

  stepOf(id: string | undefined): TaskStep {
    const step = this.ground.task.steps.find(({ name }) => name === id)
    if (!step) throw new CannotRunError(`Step ${id} is no longer in the task.`)
    return step
  }

  get #pending(): TaskStep {
    return this.stepOf(pendingStep(this.recorder.state)?.id)
  }

  get #running(): Box {
    if (!this.#box) throw new Error('No snapshot has been restored.')
    return this.#box
  }
}
