import type { Agent, AgentEvent, AgentReply } from '../../agents/index.js'
import type { LocalWorkspace, Runtime } from '../../environment/index.js'
import { requireSandbox } from '../../sandbox/index.js'
import { type AgentLimits, addUsage, type Files, type Ignores, type Usage } from '../../store/index.js'
import { CannotRunError, Interrupted, plainText } from '../../support/index.js'
import { callWithWatchdog } from './call-agent.js'
import { ConsultingWorkspace } from './consulting-workspace.js'
import type { StopCause } from './watchdog.js'

/** One call of an agent outside any run. */
export interface AgentTurn {
  /** The agent finds it in `TIEOFF_STEP`. */
  about: string
  prompt: string
  /** Counts the calls about one thing, from 1. */
  round?: number
  /** What an earlier reply gave, to go on with that conversation. */
  conversation?: string
  limits?: Partial<Pick<AgentLimits, 'timeoutMs' | 'silenceMs' | 'budget'>>
  /** Is told of usage as it is reported. The call ends when this gives false. */
  onUsage?(usage: Usage): boolean
}

export interface AgentQuestion extends AgentTurn {
  /** The tree that the agent is given, as entries of the runtime's store. */
  files: Files
  ignores?: Ignores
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

export interface AgentTurnResult {
  reply: AgentReply
  /** Why tieoff ended the call, if it did. */
  cause?: StopCause
  usage: Usage
  isComplete: boolean
}

const defaultLimits = { timeoutMs: 30 * 60_000, silenceMs: 15 * 60_000, maxWaitMs: 0 }

/** Calls an agent once, outside any run: in a new conversation, and a sandboxed workspace that is then thrown away. */
export async function askAgent(runtime: Runtime, agent: Agent, question: AgentQuestion): Promise<AgentAnswer> {
  requireSandbox(runtime, agent)
  using consulting = new ConsultingWorkspace(runtime, question.ignores)
  const place = await consulting.prepare(question.files)
  const { reply, usage, isComplete } = await takeAgentTurn(runtime, agent, place, question)
  if (reply.kind !== 'ended') throw new CannotRunError(reply.message)
  const files = await runtime.store.files(await place.workspace.workTree.snapshot())
  return { text: plainText(reply.claim), files, usage, isComplete }
}

/** Calls an agent in a workspace that `ConsultingWorkspace` has prepared. */
export async function takeAgentTurn(
  runtime: Runtime,
  agent: Agent,
  { workspace, conversationFolder }: { workspace: LocalWorkspace; conversationFolder: string },
  { about, prompt, round = 1, conversation, onUsage, ...given }: AgentTurn,
): Promise<AgentTurnResult> {
  requireSandbox(runtime, agent)
  const limits = { ...defaultLimits, ...given.limits }
  let usage: Usage = {}
  const onEvent = (event: AgentEvent, watchdog: { end(cause: StopCause): void }) => {
    if (event.type !== 'usage') return
    usage = addUsage(usage, event.usage)
    if (onUsage?.(event.usage) === false) watchdog.end('over-budget')
  }
  const turn = { prompt, step: about, round, conversation, budget: limits.budget }
  const options = { workspace, home: conversationFolder, limits, runtime, onEvent }
  const { reply, cause } = await callWithWatchdog(agent, turn, options)
  if (runtime.signal.aborted) throw new Interrupted()
  const ending = reply.kind === 'ended' ? (cause ?? reply.ending) : undefined
  return { reply, cause, usage, isComplete: ending === 'finished' || ending === 'hung' }
}
