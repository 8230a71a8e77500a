import type { Exit } from '../../sandbox/index.js'
import type { AgentCall, AgentReply, Usage } from '../agent.js'
import { trackEdits } from './edits.js'
import { buildReply, type CliAdvice, type RoundState } from './failures.js'

export type RoundRecorder = ReturnType<typeof recordRound>

/** Emits an event for each thing that an adapter reports of one round, and builds the reply from them at the end. */
export function recordRound(call: AgentCall, advice: CliAdvice) {
  const state: RoundState = { claim: '', hasAnswered: false, conversation: call.conversation }
  const edits = trackEdits(call)
  let draft = ''
  let hasEnded = false

  /** Ends the message that has been arriving in pieces. */
  function flush(): void {
    const text = draft.trim()
    draft = ''
    if (!text) return
    state.claim = text
    call.emit({ type: 'text', text })
  }

  function write(piece: string): void {
    draft += piece
    state.hasAnswered = true
  }

  const message = `${advice.title} no longer has this conversation.`
  const lostReply: AgentReply = { kind: 'error', message, lostConversation: true }

  return {
    state,
    lostReply,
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
    /** The agent's own settings stopped an edit. Not every agent names the file. */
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
      const said = `${state.failure?.message} ${exit.stderr}`
      if (call.conversation && !state.hasAnswered && advice.lostConversation?.test(said)) return lostReply
      return buildReply(exit, { ...state, denied: edits.denied() }, advice)
    },
  }
}
