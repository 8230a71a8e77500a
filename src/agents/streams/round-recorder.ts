import type { Exit } from '../../sandbox/index.js'
import type { AgentCall, AgentReply, Usage } from '../agent.js'
import { trackEdits } from './edits.js'
import { type CliAdvice, type RoundState, replyFor } from './failures.js'

export type RoundRecorder = ReturnType<typeof watch>

/** Passes on what an agent does in one round, and keeps what the reply needs. */
export function watch(call: AgentCall, advice: CliAdvice) {
  const seen: RoundState = { claim: '', answered: false, conversation: call.conversation }
  const edits = trackEdits(call)
  let [draft, hasEnded] = ['', false]

  /** Ends the message that has been arriving in pieces. */
  function flush(): void {
    const text = draft.trim()
    draft = ''
    if (!text) return
    seen.claim = text
    call.emit({ type: 'text', text })
  }

  function write(piece: string): void {
    draft += piece
    seen.answered = true
  }

  return {
    seen,
    write,
    flush,
    say(text: string): void {
      write(text)
      flush()
    },
    start(command: string): void {
      call.emit({ type: 'command', command, state: 'started' })
    },
    ran(command: string, exitCode?: number | null): void {
      call.emit({ type: 'command', command, state: 'ended', ...(typeof exitCode === 'number' && { exitCode }) })
    },
    edited: edits.made,
    /** The agent's own settings stopped an edit. Not every agent tells of which file. */
    refused: (path = 'files') => edits.refused(path),
    used(usage: Usage): void {
      const { input, output, cacheRead, cacheWrite, calls, cost } = usage
      // These agents write zeros for a provider that gives no counts, and for a model without a price.
      const tokens = input || output || cacheRead || cacheWrite ? { input, output, cacheRead, cacheWrite } : {}
      const all = { ...tokens, calls: calls || undefined, cost: cost || undefined }
      const known = Object.entries(all).filter(([, amount]) => amount !== undefined && amount >= 0)
      if (known.length > 0) call.emit({ type: 'usage', usage: Object.fromEntries(known) })
    },
    end(): void {
      flush()
      if (!hasEnded) call.emit({ type: 'end' })
      hasEnded = true
    },
    reply(exit: Exit): AgentReply {
      flush()
      return replyFor(exit, { ...seen, denied: edits.denied() }, advice)
    },
    lost(): AgentReply {
      return { kind: 'error', message: `${advice.title} no longer has this conversation.`, lostConversation: true }
    },
  }
}
