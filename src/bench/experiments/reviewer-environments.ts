import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { askAgent } from '../../engine/index.js'
import { chooseLimits, createProjectMask } from '../../project/index.js'
import type { TreeId } from '../../store/index.js'
import { InputError } from '../../support/index.js'
import { type AttemptEnvironment, openAttemptEnvironment } from '../attempt/attempt-environment.js'
import { findAnswerPaths, resolveUserPaths } from '../attempt/hidden-paths.js'
import { type LoadedChain, loadChain } from '../config/chains.js'
import type { ReviewerContext } from './ask-reviewer.js'

/** Where the panellist meets each chain of a benchmark, sealed as its attempts were. */
export class ReviewerEnvironments {
  readonly #open = new Map<string, { chain: LoadedChain; seat: AttemptEnvironment }>()

  constructor(private readonly context: ReviewerContext) {}

  async open(ids: Set<string>): Promise<void> {
    const { folder, benchmark, store, reviewer, hide, onProgress, signal } = this.context
    const chains = new Map<string, LoadedChain>()
    for (const { id, path = '', start, task } of benchmark.chains.filter((chain) => ids.has(chain.id))) {
      if (task) throw new InputError(`${id} is a Harbor task, and the experiments need chains of source trees.`)
      const place = resolve(folder, path)
      if (!existsSync(place))
        throw new InputError(`The chain ${id} is no longer at ${place}. Put it back: its settings are needed.`)
      const chain = await loadChain(place, store, folder)
      chains.set(id, { ...chain, start: start ?? chain.start })
    }
    const found = await findAnswerPaths([...chains.values()], folder, reviewer.lent)
    const hidden = [folder, ...found.filter((path) => !reviewer.granted?.includes(path)), ...resolveUserPaths(hide)]
    for (const [id, chain] of chains) {
      const roundLimitMs = chooseLimits(reviewer.design, chain.project.plan.chain.settings).timeoutMs
      const seat = await openAttemptEnvironment(chain, reviewer, { store, hidden, roundLimitMs, onProgress, signal })
      this.#open.set(id, { chain, seat })
    }
  }

  /** Without a tree the workspace is empty, and nothing is installed. The answer has no secrets in it. */
  async ask({ chain: id, step, tree }: { chain: string; step: string; tree?: TreeId }, prompt: string) {
    const { store, reviewer } = this.context
    const { agent, design } = reviewer
    const { chain, seat } = this.#open.get(id) ?? {}
    if (!chain || !seat) throw new Error(`No seat is open at ${id}.`)
    const { host } = seat
    const bare = { ...host, setupConfig: { root: host.setupConfig.root, env: {}, copies: [], sealed: [] } }
    const answer = await askAgent(tree ? host : bare, agent, {
      about: step,
      prompt,
      files: tree ? await store.files(tree) : new Map(),
      ignores: chain.start.ignores,
      limits: chooseLimits(design, chain.project.plan.chain.settings),
    })
    const mask = createProjectMask(chain.project, {
      agent: design.agent,
      agentCmd: design.command,
      agentArgs: design.args,
    })
    return { text: mask(answer.text), usage: answer.usage }
  }

  close(): void {
    for (const { seat } of this.#open.values()) seat.grader.installations.close()
  }
}
