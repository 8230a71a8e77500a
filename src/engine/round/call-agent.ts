import { join } from 'node:path'
import type { AgentCall, AgentEvent, AgentReply } from '../../agents/index.js'
import type { Policy } from '../../store/index.js'
import { oneLine, safeName, whileWaiting } from '../../support/index.js'
import type { AttemptWithAgent } from '../attempt.js'
import { totalSpending } from '../budget.js'
import { roundTimeLimit } from '../state.js'
import { type AgentTestRun, trackTestRun } from './claims.js'
import { Transcript, transcriptPath } from './transcript.js'
import { type StopCause, Watchdog } from './watchdog.js'
import { watchedCall } from './watched-call.js'

export interface AgentCallResult {
  reply: AgentReply
  /** Set when tieoff ended the round. */
  cause?: StopCause
  /** Absent for an agent that does not tell what it runs. */
  testRun?: AgentTestRun
}

/** Calls the agent once, in the workspace as it stands, under the run's limits. */
export async function callAgent(
  attempt: AttemptWithAgent,
  turn: Pick<AgentCall, 'prompt' | 'step' | 'round' | 'conversation'>,
): Promise<AgentCallResult> {
  const { folder, workdir: desk, recorder, grader, workspace: workplace, agent } = attempt
  const { step, round } = turn
  const { limits, policy, isolation } = recorder.state.launch
  const home = join(desk, 'conversations', conversationFolderName(policy, step))
  const transcript = new Transcript(transcriptPath(folder, step, round), recorder.journal.mask)
  const watchdog = new Watchdog({ ...limits, timeoutMs: roundTimeLimit(recorder.state, step) }, grader.runtime.signal)
  let testRun: AgentTestRun = 'none'

  const onEvent = (event: AgentEvent) => {
    if (!agent.isOpaque) transcript.note(event)
    testRun = trackTestRun(testRun, event)
    const activity = activityOf(event)
    if (activity) grader.runtime.onActivity(recorder.journal.mask(activity))
    if (event.type !== 'usage') return
    recorder.record({ type: 'used', step, round, usage: event.usage })
    if ((totalSpending(recorder.state).usage.cost ?? 0) >= (limits.budget ?? Number.POSITIVE_INFINITY))
      watchdog.end('over-budget')
  }
  const onOutput = transcript.add.bind(transcript)

  try {
    grader.runtime.onActivity('the agent is working')
    // The agent counts at its own prices, so it cannot keep a budget that is counted at the user's.
    const budget =
      limits.budget && !limits.prices ? limits.budget - (totalSpending(recorder.state).usage.cost ?? 0) : undefined
    const isUnsandboxed = grader.runtime.sandbox.name === 'none'
    const call = watchedCall(
      agent,
      { ...turn, budget, isUnsandboxed },
      { workplace, home, watchdog, onEvent, onOutput },
    )
    // Only a sandbox keeps the agent from changing the grader's checkout after it has been looked over.
    const reply = await whileWaiting(call, () => isolation === 'enforced' && grader.installations.prescan())
    return { reply, cause: watchdog.cause, testRun: agent.isOpaque ? undefined : testRun }
  } finally {
    watchdog.stop()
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
