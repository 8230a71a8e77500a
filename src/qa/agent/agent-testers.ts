import { type AgentReply, chooseAgent } from '../../agents/index.js'
import { measureSeal, requireSandbox, type SandboxChoice } from '../../sandbox/index.js'
import { addUsage, costOf, type SecretMask, stateFolder, type Usage } from '../../store/index.js'
import { CannotRunError, clip, clipStart, count, oneLine, plainText } from '../../support/index.js'
import {
  type ModelQuestion,
  type SpendingLimits,
  type TesterConversation,
  type Testers,
  type TesterToolCall,
  type Tools,
  usageWords,
} from '../models/testers.js'
import { AgentProcess } from './agent-process.js'
import { runTester, type SandboxedTester } from './run-tester.js'
import { createTesterPolicy } from './tester-sandbox.js'

export interface TesterAgentOptions extends SandboxChoice {
  /** The name of the coding agent that tests, in place of models. */
  agent?: string
  /** Any shell command as that agent. */
  agentCmd?: string
  /** The agent's model. */
  model?: string
  agentArgs?: string[]
  /** Files and folders that the agent must not see. */
  unseen?: string[]
  /** The plan's `allow`, and the step that is tested. */
  allow?: string[]
  step?: string
}

/** An agent that cannot use the tools would otherwise spend a start on every criterion. */
const mostIdleStarts = 3

/** An agent's CLI in the place of the models. It gets their questions as the replies to its tool calls. */
export class AgentTesters implements Testers {
  /** A start is slow and counts against a subscription, but a long conversation is dear too. */
  readonly batchSize = 5
  /** Some agents cut a command's output at 10,000 characters. */
  readonly partSize = 8000
  private used: Usage = {}
  private starts = 0
  private idleStarts = 0
  private readonly running = new Set<AgentProcess>()
  /** Why no further start would help. */
  private lastingFailure?: string

  constructor(
    private readonly tester: SandboxedTester,
    private readonly name: string,
    private readonly limits: SpendingLimits,
  ) {}

  static async open(options: TesterAgentOptions & SpendingLimits, mask: SecretMask): Promise<AgentTesters> {
    const { agentCmd, model, agentArgs = [], noSandbox, unseen = [], allow = [], step = 'qa' } = options
    const agent = chooseAgent({ name: options.agent, command: agentCmd, model, args: agentArgs, noSandbox })
    const policy = createTesterPolicy(agentCmd ?? options.agent ?? '', unseen, allow)
    const seal = await measureSeal(policy, stateFolder(), [])
    requireSandbox(seal, agent)
    const name = clip(oneLine(mask(agent.name)), 60) + (model ? ` (${model})` : '')
    return new AgentTesters({ agent, sandbox: seal.sandbox, policy, mask, step }, name, options)
  }

  get usage(): Usage {
    return { ...this.used, cost: costOf(this.used, this.limits.prices) }
  }

  summary(): string[] {
    if (this.starts === 0) return []
    const { usage, tester, limits } = this
    const cure = tester.agent.isOpaque ? '' : ' Give prices.'
    return [
      `Used ${this.name} in ${count(this.starts, 'session')}: ${usageWords(usage) || 'it reported no usage'}.`,
      limits.budget !== undefined &&
        usage.cost === undefined &&
        `It reported no cost, so the budget limited nothing.${cure}`,
      tester.sandbox.name === 'none' &&
        "The tester ran with no sandbox, so it could read the app's source and your files.",
    ].filter((line) => typeof line === 'string')
  }

  startConversation(): TesterConversation {
    let held: AgentProcess | undefined
    const ask = async <T extends Tools>(question: ModelQuestion<T>): Promise<TesterToolCall<T>> => {
      question.signal.throwIfAborted()
      const isNextTask = held !== undefined && question.update === undefined
      if (isNextTask) held?.refuseQueued()
      held?.reply(
        this.tester.mask(question.update ?? `That is recorded. Here is your next task.\n\n${question.prompt}`),
      )
      held ??= this.start(question)
      const asked = held
      const call = await asked.nextCall()
      question.signal.throwIfAborted()
      if (call) return { name: call.name, input: call.input, by: this.name } as TesterToolCall<T>
      if (asked.isDismissed) throw new CannotRunError('The tester was stopped.')
      held = undefined
      const failure = this.noteFailure(asked)
      // One that takes only one task a start is started again for the next.
      if (isNextTask && !asked.stoppedFor) return ask(question)
      throw new CannotRunError(failure)
    }
    const end = async (why = 'That is recorded.') => {
      const last = held
      held = undefined
      await last?.dismiss(why)
    }
    return { ask, end }
  }

  private start(question: ModelQuestion<Tools>): AgentProcess {
    if (this.lastingFailure) throw new CannotRunError(this.lastingFailure)
    const { budget: whole, prices } = this.limits
    // An agent counts its cost at its own prices.
    const budget = whole === undefined || prices ? undefined : whole - (this.usage.cost ?? 0)
    const onUsage = (usage: Usage) => this.noteUsage(usage)
    const started: AgentProcess = new AgentProcess(question, (url, signal) =>
      runTester(this.tester, { question, url, budget, signal, onUsage }).finally(() => this.running.delete(started)),
    )
    this.running.add(started)
    this.starts++
    return started
  }

  private noteUsage(usage: Usage): void {
    this.used = addUsage(this.used, usage)
    const { budget } = this.limits
    if (budget === undefined || (this.usage.cost ?? 0) < budget) return
    this.lastingFailure = `The budget of $${budget} is spent.`
    for (const each of this.running) each.stop(this.lastingFailure)
  }

  /** Says why an agent exited with a question open, and remembers it if another start would go the same way. */
  private noteFailure({ outcome, stoppedFor, hasCalled, refusal }: AgentProcess): string {
    const reply = outcome as AgentReply
    const malformed = refusal && ` Its last call was malformed: ${clip(oneLine(this.tester.mask(refusal)), 300)}`
    const failure = (stoppedFor ?? describeExit(reply, hasCalled, this.tester)) + (malformed ?? '')
    if (!hasCalled) this.idleStarts++
    if ((reply.kind !== 'ended' && !stoppedFor) || this.idleStarts >= mostIdleStarts) this.lastingFailure ??= failure
    return failure
  }
}

function describeExit(reply: AgentReply, hasCalled: boolean, { agent, mask }: SandboxedTester): string {
  const shown = (text: string) => oneLine(mask(plainText(text)))
  if (reply.kind === 'error') {
    // A command's last line of advice takes the project to be in the workspace.
    const advice = '. The tester runs in an empty folder, so name its script by the full path.'
    return clip(shown(agent.isOpaque ? reply.message.replace(/\.?\n.*$/, advice) : reply.message), 1200)
  }
  if (reply.kind === 'limited') {
    const when = reply.resetAt ? `after ${reply.resetAt.toISOString()}` : 'later'
    return `The tester hit a limit or an outage (${clip(shown(reply.message), 500)}). Try again ${when}.`
  }
  const ending = { finished: 'ended', crashed: 'crashed', 'context-overflow': 'ran out of context' }[reply.ending]
  const said = clipStart(shown(reply.claim), 300)
  const what = `The tester ${ending} ${hasCalled ? 'before it came to a conclusion' : 'without calling a tool'}.`
  return said ? `${what} Its last words, which decide nothing: ${said}` : what
}
