import type { AgentReply } from '../../agents/index.js'
import { formatDuration, messageOf } from '../../support/index.js'
import type { ModelQuestion, Tools } from '../models/testers.js'
import { toolGuide } from './tool-guide.js'
import { serveTools, type ToolReply } from './tool-server.js'

interface WaitingCall {
  name: string
  input: unknown
  isWaiting(): boolean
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
  /** Why its last call was malformed, if it was. */
  refusal?: string
  private readonly exited: Promise<void>
  private readonly stopper = new AbortController()
  private readonly queue: WaitingCall[] = []
  private current?: WaitingCall
  private lastWords?: string
  /** A reply that the agent had stopped waiting for, as when its shell limits a command's time. */
  private missedReply?: string
  private wake = () => {}

  /** `run` starts the CLI, with its tools at `url`. */
  constructor(question: ModelQuestion<Tools>, run: (url: string, signal: AbortSignal) => Promise<AgentReply>) {
    const signal = AbortSignal.any([question.signal, this.stopper.signal])
    this.exited = serveTools({
      tools: question.tools,
      help: toolGuide(question),
      onCall: (name, input, isWaiting) => this.enqueue({ name, input, isWaiting }),
      onRefusal: (why) => (this.refusal = why),
    })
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
  async nextCall(): Promise<Pick<WaitingCall, 'name' | 'input'> | undefined> {
    const { betweenCallsMs } = patience
    const why = `The tester called no tool for ${formatDuration(betweenCallsMs)}, and was stopped.`
    const timer = setTimeout(() => this.stop(why), betweenCallsMs)
    await this.takeCall()
    // Made without that reply, the call may repeat a click, or conclude a task that the agent has never seen.
    while (this.current && this.missedReply !== undefined) {
      this.reply(this.missedReply, 'Nothing was done, since you missed the reply to an earlier call. Here it is.\n\n')
      await this.takeCall()
    }
    clearTimeout(timer)
    return this.current
  }

  /** Answers the call that was last taken. */
  reply(text: string, lead = ''): void {
    this.missedReply = this.current?.isWaiting() === false ? text : undefined
    this.current?.reply({ text: lead + text })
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

  private async takeCall(): Promise<void> {
    while (this.queue.length === 0 && !this.outcome) await new Promise<void>((resolve) => (this.wake = resolve))
    this.current = this.queue.shift()
  }

  private async enqueue(call: Omit<WaitingCall, 'reply'>): Promise<ToolReply> {
    if (this.lastWords) return { text: `Nothing was done. ${this.lastWords}`, isError: true }
    return new Promise((reply) => {
      this.hasCalled = true
      this.refusal = undefined
      this.queue.push({ ...call, reply })
      this.wake()
    })
  }
}
