import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Agent, AgentCall, AgentEvent, AgentReply } from '../../agents/index.js'
import type { Runtime } from '../../environment/index.js'
import type { AgentLimits, Policy } from '../../store/index.js'
import { oneLine, safeName, whileWaiting } from '../../support/index.js'
import type { AttemptWithAgent, Workspace } from '../attempt.js'
import { totalSpending } from '../budget.js'
import { roundTimeLimit } from '../state.js'
import { type AgentTestRun, trackTestRun } from './claims.js'
import { Transcript, transcriptPath } from './transcript.js'
import { type StopCause, Watchdog } from './watchdog.js'

/** Calls the agent once, in the workspace as it stands and under the run's limits, and records what it says and spends. */
export async function callAgent(
  { folder, workdir, recorder, context, workspace, agent }: AttemptWithAgent,
  turn: Pick<AgentCall, 'prompt' | 'step' | 'round' | 'conversation'>,
) {
  const { runtime } = context
  const { step, round } = turn
  const { state, journal } = recorder
  const { policy, isolation } = state.launch
  const limits = { ...state.launch.limits, timeoutMs: roundTimeLimit(state, step) }
  const home = join(workdir, 'conversations', conversationFolderName(policy, step))
  const spent = () => totalSpending(state).usage.cost ?? 0
  const transcript = new Transcript(transcriptPath(folder, step, round), journal.mask)
  let testRun: AgentTestRun = 'none'

  const onEvent = (event: AgentEvent, watchdog: Watchdog) => {
    if (!agent.isOpaque) transcript.note(event)
    testRun = trackTestRun(testRun, event)
    const activity = activityOf(event)
    if (activity) runtime.onActivity(journal.mask(activity))
    if (event.type !== 'usage') return
    recorder.record({ type: 'used', step, round, usage: event.usage })
    if (limits.budget !== undefined && spent() >= limits.budget) watchdog.end('over-budget')
  }
  const onOutput = transcript.add.bind(transcript)

  // Not `using`: on a full disk both the call and the closing fail, and that would hide the reason.
  try {
    runtime.onActivity('the agent is working')
    // An agent counts its cost at its own prices, so it is told no budget when the plan sets other prices.
    const budget = limits.budget && !limits.prices ? limits.budget - spent() : undefined
    const call = callWithWatchdog(agent, { ...turn, budget }, { workspace, home, limits, runtime, onEvent, onOutput })
    // The grader's checkout is scanned meanwhile, but only if a sandbox keeps the agent from changing it afterwards.
    const called = await whileWaiting(call, () => isolation === 'enforced' && context.installations.prescan())
    // An opaque agent does not tell what it runs.
    return { ...called, testRun: agent.isOpaque ? undefined : testRun }
  } finally {
    transcript.close()
  }
}

interface WatchOptions {
  workspace: Pick<Workspace, 'folder' | 'seenAt' | 'exec'>
  /** Holds the agent's home and scratch files for the conversation. */
  home: string
  limits: AgentLimits
  runtime: Pick<Runtime, 'sandbox' | 'signal'>
  /** May end the call through the watchdog. */
  onEvent(event: AgentEvent, watchdog: Watchdog): void
  onOutput?(text: string, stream: 'stdout' | 'stderr'): void
}

/** Calls an agent in a workspace, and ends it if it passes a limit. `cause` then says which. */
export async function callWithWatchdog(
  agent: Agent,
  turn: Pick<AgentCall, 'prompt' | 'step' | 'round' | 'conversation' | 'budget'>,
  { workspace, home, limits, runtime, onEvent, onOutput }: WatchOptions,
): Promise<{ reply: AgentReply; cause?: StopCause }> {
  const dirs = { scratch: join(home, 'scratch'), store: join(home, 'home'), state: agent.state }
  mkdirSync(dirs.scratch, { recursive: true })
  using watchdog = new Watchdog(limits, runtime.signal)
  let handlerError: unknown

  // These run inside stream handlers, where an error such as a full disk would crash the process.
  const guarded = (act: () => void) => {
    try {
      act()
    } catch (error) {
      handlerError ??= error
      watchdog.end('hung')
    }
  }
  const emit = (event: AgentEvent) =>
    guarded(() => {
      if (event.type !== 'usage') watchdog.setFinished(event.type === 'end')
      onEvent(event, watchdog)
    })
  const exec: AgentCall['exec'] = (argv, options = {}) => {
    const env = { TIEOFF_STEP: turn.step, TIEOFF_ROUND: String(turn.round), ...options.env }
    const onText = (text: string, stream: 'stdout' | 'stderr') =>
      guarded(() => {
        watchdog.noteOutput()
        onOutput?.(text, stream)
        options.onOutput?.(text, stream)
      })
    return workspace.exec({ argv, env, input: options.input, signal: watchdog.signal, onOutput: onText }, dirs)
  }

  const place = { workspace: workspace.folder, seenAt: workspace.seenAt, scratch: dirs.scratch }
  const reply = await agent.call({ ...turn, ...place, isUnsandboxed: runtime.sandbox.name === 'none', exec, emit })
  if (handlerError) throw handlerError
  return { reply, cause: watchdog.cause }
}

/** The name of the folder that holds the agent's home and scratch files for a step. */
export function conversationFolderName({ conversation }: Policy, step: string): string {
  return conversation === 'continuous' ? 'all' : safeName(step)
}

function activityOf(event: AgentEvent): string | undefined {
  if (event.type === 'command') return `agent runs ${oneLine(event.command.slice(0, 2000))}`
  if (event.type === 'edit') return `agent edits ${oneLine(event.path)}`
  const said = event.type === 'text' && oneLine(event.text.slice(-2000).trimEnd().split('\n').at(-1) ?? '')
  return said ? `agent says ${said}` : undefined
}
