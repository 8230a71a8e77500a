import { relative, resolve } from 'node:path'
import type { z } from 'zod'
import type { Exit } from '../../sandbox/index.js'
import { readStamp } from '../../store/index.js'
import { isWithin } from '../../support/index.js'
import type { AgentCall, AgentReply, CliAdvice, Usage } from '../agent.js'
import { buildReply, type RoundState } from './failures.js'
import { jsonLines } from './json-lines.js'

export type RoundRecorder = ReturnType<typeof recordRound>
type CliCommand = { argv: string[]; env?: Record<string, string> }

/** Emits an event for each thing that an adapter reports of one round, and builds the reply from them at the end. */
export function recordRound(call: AgentCall, advice: CliAdvice) {
  const state: RoundState = { claim: '', hasAnswered: false, conversation: call.conversation }
  const { workspace, seenAt = '' } = call
  /** The files in the workspace whose edit was refused, each with its stamp at that time. */
  const refusals = new Map<string, string | undefined>()
  let hasEdited = false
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

  /** Adds to the model's message. */
  function write(piece: string): void {
    draft += piece
    state.hasAnswered = true
  }

  /** What the agent was kept from doing. A refusal counts only if no other edit was made, by a tool or a command. */
  function findDenied(): string | undefined {
    const [first] = refusals.keys()
    const hasChanged = [...refusals].some(([path, stamp]) => readStamp(seenAt + path) !== stamp)
    return first && !hasEdited && !hasChanged ? `edit ${relative(workspace, first)}` : undefined
  }

  const message = `${advice.title} no longer has this conversation.`
  const lostReply: AgentReply = { kind: 'error', message, lostConversation: true }

  return {
    state,
    lostReply,
    write,
    flush,
    /** Runs the CLI with the prompt as its input, and hands over each JSON line of its standard output as it comes. */
    async stream<T>({ argv, ...options }: CliCommand, schema: z.ZodType<T>, onLine: (line: T) => void): Promise<Exit> {
      const lines = jsonLines(schema, onLine)
      const exit = await call.exec(argv, { ...options, input: call.prompt, onOutput: lines.onOutput })
      lines.end()
      return exit
    },
    /** A whole message of the model's. The last one is the round's claim. */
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
    edited(file: string): void {
      const path = resolve(workspace, file)
      const isInside = isWithin(path, workspace)
      hasEdited ||= isInside
      call.emit({ type: 'edit', path: isInside ? relative(workspace, path) : path })
    },
    /** The agent's own settings stopped an edit. Not every agent names the file. */
    refused(file = 'files'): void {
      const path = resolve(workspace, file)
      if (isWithin(path, workspace) && !refusals.has(path)) refusals.set(path, readStamp(seenAt + path))
    },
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
      return buildReply(exit, { ...state, denied: findDenied() }, advice)
    },
  }
}
