import { join } from 'node:path'
import type { AgentCall, AgentEvent } from '../../agents/index.js'
import type { Policy } from '../../store/index.js'
import { oneLine, safeName, whileWaiting } from '../../support/index.js'
import type { AttemptWithAgent } from '../attempt.js'
import { totalSpending } from '../budget.js'
import { roundTimeLimit } from '../state.js'
import { type AgentTestRun, trackTestRun } from './claims.js'
import { Transcript, transcriptPath } from './transcript.js'
import type { Watchdog } from './watchdog.js'
import { watchedCall } from './watched-call.js'

/** Calls the agent once, in the workspace as it stands, under the run's limits. */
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
    // The agent counts at its own prices, so it cannot keep a budget that is counted at the user's.
    const budget = limits.budget && !limits.prices ? limits.budget - spent() : undefined
    const call = watchedCall(agent, { ...turn, budget }, { workspace, home, limits, runtime, onEvent, onOutput })
    // Only a sandbox keeps the agent from changing the grader's checkout after it has been scanned.
    const called = await whileWaiting(call, () => isolation === 'enforced' && context.installations.prescan())
    // An opaque agent does not tell what it runs.
    return { ...called, testRun: agent.isOpaque ? undefined : testRun }
  } finally {
    transcript.close()
  }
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
