import type { AgentReply } from '../../agents/index.js'
import { formatDuration, messageOf } from '../../support/index.js'
import type { ModelQuestion, Tools } from '../models/testers.js'
import { toolGuide } from './tool-guide.js'
import { serveTools, type ToolReply } from './tool-server.js'

interface WaitingCall {
  name: string
  input: unknown
  reply(reply: ToolReply): void
}

/** How long an agent may go without calling a tool, and how long it has to sign off and report what it used. */
export const patience = { betweenCallsMs: 5 * 60_000, toExitMs: 30_000 }

/** One run of an agent's CLI, as a series of tool calls. Each call waits until QA has something to say. */
export class AgentProcess {
  /** Set once the CLI has exited. */
  outcome?: AgentReply
  /** Why tieoff ended it, if it did. */
  stoppedFor?: string
  hasCalled = false
  private readonly exited: Promise<void>
  private readonly stopper = new AbortController()
  private readonly queue: WaitingCall[] = []
  private current?: WaitingCall
  private lastWords?: string
  private wake = () => {}

  /** `run` starts the CLI, with its tools at `url`. */
  constructor(question: ModelQuestion<Tools>, run: (url: string, signal: AbortSignal) => Promise<AgentReply>) {
    const signal = AbortSignal.any([question.signal, this.stopper.signal])
    const onCall = (name: string, input: unknown) => this.enqueue(name, input)
    this.exited = serveTools({ tools: question.tools, help: toolGuide(question), onCall })
      .then((server) => run(server.url, signal).finally(server.close))
      .catch((error): AgentReply => ({ kind: 'error', message: messageOf(error) }))
      .then((outcome) => {
        this.outcome = outcome
        this.wake()
      })
  }

  get isDismissed(): boolean {
    return this.lastWords !== undefined
  }

  /** The agent's next call, or nothing once it has exited. */
  async nextCall(): Promise<Omit<WaitingCall, 'reply'> | undefined> {
    const { betweenCallsMs } = patience
    const why = `The tester called no tool for ${formatDuration(betweenCallsMs)}, and was stopped.`
    const timer = setTimeout(() => this.stop(why), betweenCallsMs)
    while (this.queue.length === 0 && !this.outcome) await new Promise<void>((resolve) => (this.wake = resolve))
    clearTimeout(timer)
    this.current = this.queue.shift()
    return this.current
  }

  /** Answers the call that was last taken. */
  reply(text: string): void {
    this.current?.reply({ text })
    this.current = undefined
  }

  /** Refuses the calls that were sent ahead, which were meant for a task that is over. */
  refuseQueued(): void {
    for (const call of this.queue.splice(0)) call.reply({ text: 'Nothing was done: that task is over.', isError: true })
  }

  stop(why: string): void {
    this.stoppedFor ??= why
    this.stopper.abort()
  }

  /** Tells the agent that it is done, and waits for it to exit. */
  async dismiss(why: string): Promise<void> {
    this.lastWords ??= `${why} You are done: call no more tools, and end your turn.`
    this.reply(this.lastWords)
    this.refuseQueued()
    const timer = setTimeout(() => this.stopper.abort(), patience.toExitMs)
    await this.exited
    clearTimeout(timer)
  }

  private async enqueue(name: string, input: unknown): Promise<ToolReply> {
    if (this.lastWords) return { text: `Nothing was done. ${this.lastWords}`, isError: true }
    return new Promise((reply) => {
      this.hasCalled = true
      this.queue.push({ name, input, reply })
      this.wake()
    })
  }
}
