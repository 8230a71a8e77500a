import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import type { ProgressOptions } from '../../../engine/index.js'
import type { SandboxChoice } from '../../../sandbox/index.js'
import { benchmarksFolder, type Lock, Store, tryLock } from '../../../store/index.js'
import { codeOf, emptyFolder, hashOf, listFolder, realPath, removePath } from '../../../support/index.js'
import { GradingCache } from '../../attempt/grading-cache.js'
import { canHide, findAnswerPaths, resolveUserPaths } from '../../attempt/hidden-paths.js'
import { type AgentConfig, inspectAgent, withGranted } from '../../config/agents.js'
import type { ActivityInput, AgentQuery, WorkflowInput } from '../messages.js'
import { unpackChain } from '../storage/chain-bundle.js'
import { Lease } from '../storage/lease.js'
import { CheckpointStorage } from '../storage/storage.js'
import { runStepActivity } from './step-activity.js'

/** One worker's own files. All that matters is in the storage, so these can be lost at any time. */
export class WorkerCache {
  readonly #folder: string
  readonly #lock: Lock
  readonly #loaded = new Map<string, Promise<unknown>>()
  readonly #busy = new Map<string, Promise<unknown>>()
  /** The checkpoint at which each idle folder stands, the oldest first. */
  readonly #warm = new Map<string, string>()

  constructor(
    private readonly jobs: number,
    /** More paths to keep from the agents. */
    private readonly hide: string[],
    private readonly choice: SandboxChoice,
  ) {
    ;[this.#folder, this.#lock] = lockWorkerFolder()
    this.#clear()
  }

  close(): void {
    this.#clear()
    this.#lock.release()
  }

  async inspectAgent({ agent, lend, storage }: AgentQuery): Promise<AgentConfig[]> {
    if (storage) await new CheckpointStorage(new Store(join(this.#folder, 'store')), storage).check()
    const granted = resolveUserPaths(lend)
    return (await inspectAgent(agent, this.choice)).map((agentConfig) => withGranted(agentConfig, granted))
  }

  /** Safe to repeat, and to run while an earlier try is still running, here or elsewhere. */
  async runActivity(
    workflow: WorkflowInput,
    activity: ActivityInput,
    tries: number,
    options: Required<ProgressOptions>,
  ): Promise<void> {
    const { benchmark, planned } = workflow
    const own = join(this.#folder, benchmark)
    const [store, cache] = await this.#once(
      [own, workflow.launch],
      async () => [new Store(join(own, 'store')), new GradingCache(join(own, 'gradings'))] as const,
    )
    const storage = new CheckpointStorage(store, workflow.storage, benchmark)
    const lease = await Lease.take(storage, planned.id, [workflow.sitting, activity.number, tries], options)
    if (!lease) return
    const { spec, hidden } = await this.#loadSpec(workflow, store, own)
    // Forks get their lead's path, which conversations name.
    const work = join(this.#folder, hashOf([benchmark, planned.forks ?? planned.id]).slice(0, 8))
    const context = { work, out: join(work, 'out'), store, cache, hidden: [...hidden, ...hideablePaths(activity.hide)] }
    await this.#runExclusively(work, async () => {
      const isWarm = this.#warm.get(work) === lease.previousCommit
      this.#warm.delete(work)
      if (!isWarm) emptyFolder(work)
      try {
        if (await runStepActivity(context, spec, { ...options, workflow, activity, lease, isWarm }))
          this.#warm.set(work, lease.tip.commit)
      } finally {
        if (!this.#warm.has(work)) removePath(work)
      }
      for (const old of [...this.#warm.keys()].slice(0, -2 * this.jobs)) {
        this.#warm.delete(old)
        removePath(old)
      }
    })
  }

  async #loadSpec(workflow: WorkflowInput, store: Store, own: string) {
    const { planned, policy, parcel: bundle, agent, lend, out } = workflow
    const folder = join(own, 'chains', hashOf(bundle).slice(0, 12))
    const chain = await this.#once(folder, () => unpackChain(bundle, store, folder, out))
    const asked = [workflow.launch, agent, lend]
    const agentConfigs = await this.#once(asked, () => this.inspectAgent({ agent, lend }))
    const agentConfig = agentConfigs.find(({ model }) => model === planned.model) as AgentConfig
    const found = await this.#once([asked, folder], () => findAnswerPaths([chain], out, agentConfig.lent))
    const isGranted = (path: string) => agentConfig.granted?.includes(path)
    const answers = [...found, ...hideablePaths(workflow.answers)].filter((path) => !isGranted(path))
    const hidden = hideablePaths([...answers, out, workflow.storage, ...workflow.hide, ...this.hide])
    return { spec: { planned, policy, chain, agentConfig }, hidden }
  }

  /** Remembers a result, but not a failure, which may pass. */
  #once<T>(key: unknown, make: () => Promise<T>): Promise<T> {
    const name = hashOf(key)
    const made = (this.#loaded.get(name) as Promise<T> | undefined) ?? make()
    this.#loaded.set(name, made)
    made.catch(() => this.#loaded.delete(name))
    return made
  }

  /** A worker that was frozen may be handed the step that it is still running. Its next heartbeat ends the earlier try. */
  async #runExclusively(work: string, run: () => Promise<void>): Promise<void> {
    while (this.#busy.has(work)) await this.#busy.get(work)?.catch(() => {})
    const running = run().finally(() => this.#busy.delete(work))
    this.#busy.set(work, running)
    await running
  }

  #clear(): void {
    for (const name of listFolder(this.#folder))
      if (name !== 'locks' && name !== 'host') removePath(join(this.#folder, name))
  }
}

function hideablePaths(paths: string[]): string[] {
  const present = paths.filter((path) => path.startsWith('/') && existsSync(path))
  return present.map(realPath).filter(canHide)
}

/** A lock names a process, which means nothing to another host, so each folder belongs to the first host that used it. */
function lockWorkerFolder(): [string, Lock] {
  for (let number = 1; ; number++) {
    const folder = join(benchmarksFolder(), `worker-${number}`)
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    try {
      writeFileSync(join(folder, 'host'), hostname(), { flag: 'wx' })
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
    const lock = readFileSync(join(folder, 'host'), 'utf8') === hostname() && tryLock(folder)
    if (lock) return [folder, lock]
  }
}
