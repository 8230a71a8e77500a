import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentEvent, Call, Reply } from '../agents/agent.js'
import type { Policy } from '../store/events.js'
import { nameFor } from '../support/hash.js'
import { oneLine } from '../support/text.js'
import type { WithAgent } from './attempt.js'
import { afterEvent, type TestRun } from './conduct.js'
import { spendingOf } from './spending.js'
import { timeLimitOf } from './state.js'
import { Transcript, transcriptPath } from './transcript.js'
import { type Cause, Watchdog } from './watchdog.js'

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
  const { limits, policy } = recorder.state.launch
  const home = join(desk, 'conversations', conversationOf(policy, step))
  const belongings = { scratch: join(home, 'scratch'), store: join(home, 'home'), state: agent.state }
  mkdirSync(belongings.scratch, { recursive: true })
  const transcript = new Transcript(transcriptPath(folder, step, round), recorder.journal.mask)
  const watchdog = new Watchdog({ ...limits, timeoutMs: timeLimitOf(recorder.state, step) }, grader.host.signal)
  let testRun: TestRun = 'none'
  let trouble: unknown

  // These run inside stream handlers, where an error such as a full disk would crash the process.
  const guarded = (act: () => void) => {
    try {
      act()
    } catch (error) {
      trouble ??= error
      watchdog.end('hung')
    }
  }
  const onEvent = (event: AgentEvent) => {
    if (!agent.isOpaque) transcript.note(event)
    testRun = afterEvent(testRun, event)
    if (event.type !== 'usage') watchdog.finished(event.type === 'end')
    const activity = activityOf(event)
    if (activity) grader.host.doing(recorder.journal.mask(activity))
    if (event.type !== 'usage') return
    recorder.record({ type: 'used', step, round, usage: event.usage })
    if ((spendingOf(recorder.state).usage.cost ?? 0) >= (limits.budget ?? Number.POSITIVE_INFINITY))
      watchdog.end('over-budget')
  }
  const exec: Call['exec'] = (argv, { env, input, onOutput } = {}) => {
    const variables = { TIEOFF_STEP: step, TIEOFF_ROUND: String(round), ...env }
    const onText = (text: string, stream: 'stdout' | 'stderr') =>
      guarded(() => {
        watchdog.heard()
        transcript.add(text, stream)
        onOutput?.(text, stream)
      })
    return workplace.exec({ argv, env: variables, input, signal: watchdog.signal, onOutput: onText }, belongings)
  }

  try {
    grader.host.doing('the agent is working')
    // The agent counts at its own prices, so it cannot keep a budget that is counted at the user's.
    const budget =
      limits.budget && !limits.prices ? limits.budget - (spendingOf(recorder.state).usage.cost ?? 0) : undefined
    const emit = (event: AgentEvent) => guarded(() => onEvent(event))
    const reply = await agent.call({
      ...turn,
      workspace: workplace.folder,
      seenAt: workplace.seenAt,
      scratch: belongings.scratch,
      budget,
      exec,
      emit,
    })
    if (trouble) throw trouble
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
