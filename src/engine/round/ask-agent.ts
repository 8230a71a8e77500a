import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Agent, AgentEvent } from '../../agents/index.js'
import { LocalWorkspace, type Runtime } from '../../environment/index.js'
import { requireSandbox } from '../../sandbox/index.js'
import {
  type AgentLimits,
  addUsage,
  type Files,
  GitWorkTree,
  type Ignores,
  stateFolder,
  type Usage,
} from '../../store/index.js'
import { CannotRunError, Interrupted, plainText, removePath } from '../../support/index.js'
import { callWithWatchdog } from './call-agent.js'

export interface AgentQuestion {
  /** The agent finds it in `TIEOFF_STEP`. */
  about: string
  prompt: string
  /** The tree that the agent is given, as entries of the runtime's store. */
  files: Files
  ignores?: Ignores
  limits?: Partial<Pick<AgentLimits, 'timeoutMs' | 'silenceMs'>>
}

export interface AgentAnswer {
  /** The agent's last message. */
  text: string
  /** The tree as the agent left it. */
  files: Files
  usage: Usage
  /** Whether it ended by itself, and in good order. */
  isComplete: boolean
}

const defaultLimits = { timeoutMs: 30 * 60_000, silenceMs: 15 * 60_000, maxWaitMs: 0 }

/** Calls an agent once, outside any run: in a new conversation, and a sandboxed workspace that is then thrown away. */
export async function askAgent(runtime: Runtime, agent: Agent, question: AgentQuestion): Promise<AgentAnswer> {
  requireSandbox(runtime, agent)
  const { store, setupConfig, signal } = runtime
  const parent = join(stateFolder(), 'consulting')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  const home = mkdtempSync(join(parent, 'agent-'))
  try {
    const rules = { name: 'project', ignores: question.ignores ?? {}, copies: setupConfig.copies }
    const workspace = new LocalWorkspace(runtime, new GitWorkTree(store, home, rules))
    const tree = await store.write(question.files)
    const failure = await workspace.prepare(tree, [{ tree, message: 'Start' }])
    if (failure?.isOutage) throw new CannotRunError(`The setup failed in the agent's workspace: ${failure.message}`)

    let usage: Usage = {}
    const onEvent = (event: AgentEvent) => {
      if (event.type === 'usage') usage = addUsage(usage, event.usage)
    }
    const turn = { prompt: question.prompt, step: question.about, round: 1 }
    const limits = { ...defaultLimits, ...question.limits }
    const { reply, cause } = await callWithWatchdog(agent, turn, { workspace, home, limits, runtime, onEvent })
    if (signal.aborted) throw new Interrupted()
    if (reply.kind !== 'ended') throw new CannotRunError(reply.message)
    const ending = cause ?? reply.ending
    const files = await store.files(await workspace.workTree.snapshot())
    return { text: plainText(reply.claim), files, usage, isComplete: ending === 'finished' || ending === 'hung' }
  } finally {
    removePath(home)
  }
}
