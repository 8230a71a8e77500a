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
import { Watchdog } from './watchdog.js'
import { watchedCall } from './watched-call.js'

export interface AgentQuestion {
  /** The agent finds it in `TIEOFF_STEP`. */
  about: string
  prompt: string
  /** The tree that the agent is given, as entries of the host's store. */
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

const usualLimits = { timeoutMs: 30 * 60_000, silenceMs: 15 * 60_000, maxWaitMs: 0 }

/** Calls an agent once, outside any run: in a new conversation, and a sandboxed workspace that is then thrown away. */
export async function askAgent(host: Runtime, agent: Agent, question: AgentQuestion): Promise<AgentAnswer> {
  requireSandbox(host, agent)
  const parent = join(stateFolder(), 'consulting')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  const home = mkdtempSync(join(parent, 'agent-'))
  try {
    const rules = { name: 'project', ignores: question.ignores ?? {}, copies: host.setupConfig.copies }
    const workplace = new LocalWorkspace(host, new GitWorkTree(host.store, home, rules))
    const tree = await host.store.write(question.files)
    const failure = await workplace.prepare(tree, [{ tree, message: 'Start' }])
    if (failure?.isOutage) throw new CannotRunError(`The setup failed in the agent's workspace: ${failure.message}`)
    const said = await ask(host, agent, workplace, question)
    return { ...said, files: await host.store.files(await workplace.workTree.snapshot()) }
  } finally {
    removePath(home)
  }
}

async function ask(host: Runtime, agent: Agent, workplace: LocalWorkspace, { about, prompt, limits }: AgentQuestion) {
  const { home } = workplace.workTree
  const watchdog = new Watchdog({ ...usualLimits, ...limits }, host.signal)
  let usage: Usage = {}
  const onEvent = (event: AgentEvent) => {
    if (event.type === 'usage') usage = addUsage(usage, event.usage)
  }
  const watching = { workplace, home, watchdog, onEvent }
  const turn = { prompt, step: about, round: 1, isUnsandboxed: host.sandbox.name === 'none' }
  const reply = await watchedCall(agent, turn, watching).finally(() => watchdog.stop())
  if (host.signal.aborted) throw new Interrupted()
  if (reply.kind !== 'ended') throw new CannotRunError(reply.message)
  const ending = watchdog.cause ?? reply.ending
  return { text: plainText(reply.claim), usage, isComplete: ending === 'finished' || ending === 'hung' }
}
