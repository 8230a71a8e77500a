import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Agent, AgentCall, AgentEvent, AgentReply } from '../../agents/index.js'
import type { Workspace } from '../attempt.js'
import type { Watchdog } from './watchdog.js'

interface Watching {
  workplace: Workspace
  /** Holds the agent's home and scratch files for the conversation. */
  home: string
  watchdog: Watchdog
  onEvent(event: AgentEvent): void
  onOutput?(text: string, stream: 'stdout' | 'stderr'): void
}

/** Calls an agent in a workplace, and keeps the watchdog told of what it does. */
export async function watchedCall(
  agent: Agent,
  turn: Omit<AgentCall, 'workspace' | 'seenAt' | 'scratch' | 'exec' | 'emit'>,
  { workplace, home, watchdog, onEvent, onOutput }: Watching,
): Promise<AgentReply> {
  const belongings = { scratch: join(home, 'scratch'), store: join(home, 'home'), state: agent.state }
  mkdirSync(belongings.scratch, { recursive: true })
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
  const emit = (event: AgentEvent) =>
    guarded(() => {
      if (event.type !== 'usage') watchdog.finished(event.type === 'end')
      onEvent(event)
    })
  const exec: AgentCall['exec'] = (argv, options = {}) => {
    const env = { TIEOFF_STEP: turn.step, TIEOFF_ROUND: String(turn.round), ...options.env }
    const onText = (text: string, stream: 'stdout' | 'stderr') =>
      guarded(() => {
        watchdog.heard()
        onOutput?.(text, stream)
        options.onOutput?.(text, stream)
      })
    return workplace.exec({ argv, env, input: options.input, signal: watchdog.signal, onOutput: onText }, belongings)
  }

  const { folder: workspace, seenAt } = workplace
  const reply = await agent.call({ ...turn, workspace, seenAt, scratch: belongings.scratch, exec, emit })
  if (trouble) throw trouble
  return reply
}
