import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Agent, AgentCall, AgentEvent, AgentReply } from '../../agents/index.js'
import type { Runtime } from '../../environment/index.js'
import type { AgentLimits } from '../../store/index.js'
import type { Workspace } from '../attempt.js'
import { type StopCause, Watchdog } from './watchdog.js'

interface WatchOptions {
  workspace: Workspace
  /** Holds the agent's home and scratch files for the conversation. */
  home: string
  limits: AgentLimits
  runtime: Runtime
  /** May end the call through the watchdog. */
  onEvent(event: AgentEvent, watchdog: Watchdog): void
  onOutput?(text: string, stream: 'stdout' | 'stderr'): void
}

/** Calls an agent in a workspace, and ends it if it passes a limit. `cause` then says which. */
export async function watchedCall(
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
