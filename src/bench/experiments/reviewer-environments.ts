import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { askAgent, type ProgressOptions } from '../../engine/index.js'
import { chooseLimits, createProjectMask } from '../../project/index.js'
import type { Benchmark, Store, TreeId } from '../../store/index.js'
import { InputError } from '../../support/index.js'
import { type AttemptEnvironment, openAttemptEnvironment, withoutSetup } from '../attempt/attempt-environment.js'
import { findHiddenPaths } from '../attempt/hidden-paths.js'
import { type AgentConfig, agentFlags } from '../config/agents.js'
import { type LoadedChain, loadChain } from '../config/chains.js'

export type Reviewer = AgentConfig & Required<Pick<AgentConfig, 'agent'>>

export interface ReviewerContext extends ProgressOptions {
  folder: string
  benchmark: Benchmark
  store: Store
  reviewer: Reviewer
  hide?: string[]
}

/** An environment for the reviewer on each chain of a benchmark, sealed as the attempts were. */
export class ReviewerEnvironments {
  readonly #open = new Map<string, { chain: LoadedChain; environment: AttemptEnvironment }>()

  constructor(private readonly context: ReviewerContext) {}

  async open(ids: Set<string>): Promise<void> {
    const { folder, benchmark, store, reviewer, hide, onProgress, signal } = this.context
    const chains = new Map<string, LoadedChain>()
    for (const { id, path = '', start, task } of benchmark.chains.filter((chain) => ids.has(chain.id))) {
      if (task) throw new InputError(`${id} is a Harbor task, and the experiments need chains of source trees.`)
      const fullPath = resolve(folder, path)
      if (!existsSync(fullPath))
        throw new InputError(`The chain ${id} is no longer at ${fullPath}. Put it back: its settings are needed.`)
      const chain = await loadChain(fullPath, store, folder)
      chains.set(id, { ...chain, start: start ?? chain.start })
    }
    const hidden = await findHiddenPaths([...chains.values()], [reviewer], { out: folder, hide })
    for (const [id, chain] of chains) {
      const roundLimitMs = chooseLimits(reviewer.design, chain.project.plan.chain.settings).timeoutMs
      const options = { store, hidden, roundLimitMs, onProgress, signal }
      this.#open.set(id, { chain, environment: await openAttemptEnvironment(chain, reviewer, options) })
    }
  }

  /** Without a tree the workspace is empty, and nothing is installed. The answer has no secrets in it. */
  async ask({ chain: id, step, tree }: { chain: string; step: string; tree?: TreeId }, prompt: string) {
    const { store, reviewer } = this.context
    const { chain, environment } = this.#open.get(id) ?? {}
    if (!chain || !environment) throw new Error(`No environment is open for ${id}.`)
    const { agentRuntime } = environment
    const { text, usage } = await askAgent(tree ? agentRuntime : withoutSetup(agentRuntime), reviewer.agent, {
      about: step,
      prompt,
      files: tree ? await store.files(tree) : new Map(),
      ignores: chain.start.ignores,
      limits: chooseLimits(reviewer.design, chain.project.plan.chain.settings),
    })
    const mask = createProjectMask(chain.project, agentFlags(reviewer.design))
    return { text: mask(text), usage }
  }

  [Symbol.dispose](): void {
    for (const { environment } of this.#open.values()) environment.grading[Symbol.dispose]()
  }
}
