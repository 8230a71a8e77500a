import { join } from 'node:path'
import type { AgentEvent, Call, Reply } from '../agents/agent.js'
import type { Policy } from '../store/events.js'
import { nameFor } from '../support/hash.js'
import { meanwhile } from '../support/meanwhile.js'
import { oneLine } from '../support/text.js'
import type { WithAgent } from './attempt.js'
import { afterEvent, type TestRun } from './conduct.js'
import { spendingOf } from './spending.js'
import { timeLimitOf } from './state.js'
import { Transcript, transcriptPath } from './transcript.js'
import { type Cause, Watchdog } from './watchdog.js'
import { watchedCall } from './watched-call.js'

export interface Called {
  reply: Reply
  /** Set when tieoff ended the round. */
  cause?: Cause
  /** Absent for an agent that does not tell what it runs. */
  testRun?: TestRun
}

/** Calls the agent once, in the workspace as it stands, under the run's limits. */
export async function callAgent(
  attempt: WithAgent,
  turn: Pick<Call, 'prompt' | 'step' | 'round' | 'conversation'>,
): Promise<Called> {
  const { folder, desk, recorder, grader, workplace, agent } = attempt
  const { step, round } = turn
  const { limits, policy, isolation } = recorder.state.launch
  const home = join(desk, 'conversations', conversationOf(policy, step))
  const transcript = new Transcript(transcriptPath(folder, step, round), recorder.journal.mask)
  const watchdog = new Watchdog({ ...limits, timeoutMs: timeLimitOf(recorder.state, step) }, grader.host.signal)
  let testRun: TestRun = 'none'

  const onEvent = (event: AgentEvent) => {
    if (!agent.isOpaque) transcript.note(event)
    testRun = afterEvent(testRun, event)
    const activity = activityOf(event)
    if (activity) grader.host.doing(recorder.journal.mask(activity))
    if (event.type !== 'usage') return
    recorder.record({ type: 'used', step, round, usage: event.usage })
    if ((spendingOf(recorder.state).usage.cost ?? 0) >= (limits.budget ?? Number.POSITIVE_INFINITY))
      watchdog.end('over-budget')
  }
  const onOutput = transcript.add.bind(transcript)

  try {
    grader.host.doing('the agent is working')
    // The agent counts at its own prices, so it cannot keep a budget that is counted at the user's.
    const budget =
      limits.budget && !limits.prices ? limits.budget - (spendingOf(recorder.state).usage.cost ?? 0) : undefined
    const isUnsandboxed = grader.host.sandbox.name === 'none'
    const call = watchedCall(
      agent,
      { ...turn, budget, isUnsandboxed },
      { workplace, home, watchdog, onEvent, onOutput },
    )
    // Only a sandbox keeps the agent from changing the grader's checkout after it has been looked over.
    const reply = await meanwhile(call, () => isolation === 'enforced' && grader.installations.lookAhead())
    return { reply, cause: watchdog.cause, testRun: agent.isOpaque ? undefined : testRun }
  } finally {
    watchdog.stop()
    transcript.close()
  }
}

/** The name of the folder that holds the agent's home and scratch files for a step. */
export function conversationOf({ conversation }: Policy, step: string): string {
  return conversation === 'continuous' ? 'all' : nameFor(step)
}

function activityOf(event: AgentEvent): string | undefined {
  if (event.type === 'command') return `agent runs ${oneLine(event.command.slice(0, 2000))}`
  if (event.type === 'edit') return `agent edits ${oneLine(event.path)}`
  const said = event.type === 'text' && oneLine(event.text.slice(-2000).trimEnd().split('\n').at(-1) ?? '')
  return said ? `agent says ${said}` : undefined
}
