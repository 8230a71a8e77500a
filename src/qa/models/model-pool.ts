import { setTimeout as sleep } from 'node:timers/promises'
import { APICallError, generateText, tool } from 'ai'
import type { z } from 'zod'
import { addUsage, costOf, createSecretMask, type SecretMask, type Usage } from '../../store/index.js'
import { CannotRunError, clip, messageOf, oneLine } from '../../support/index.js'
import { type LoadedModel, loadModel } from './providers.js'
import {
  type ModelQuestion,
  type SpendingLimits,
  type TesterConversation,
  type Testers,
  type TesterToolCall,
  type Tools,
  tokensOf,
  usageWords,
  wholePrompt,
} from './testers.js'

const withoutKey =
  'With a subscription, Bedrock, Vertex or Azure, let a coding agent test with its own login: give `--agent claude` in place of --model, or `qa: {agent: claude}` in a plan. For a cloud, also allow its credentials: `--allow aws`, `gcloud` or `azure`, or the plan’s `allow`.'

export interface ModelPoolOptions extends SpendingLimits {
  models: string[]
  /** A provider to use only when the others fail, since it wrote the code. */
  avoid?: string
  maxTokens?: number
}

const defaultMaxTokens = 3_000_000
const callLimitMs = 180_000
const pausesMs = [0, 1000, 5000]
const outagePauseMs = 60_000

/** The models of a run. Each question stands alone, so any of them can take over from another at any time. */
export class ModelPool implements Testers {
  readonly batchSize = 1
  /** About 5,000 tokens. */
  readonly partSize = 20_000
  /** By model. */
  readonly used = new Map<string, Usage>()
  /** The last error of each model. */
  readonly lastErrors = new Map<string, string>()
  private readonly models: LoadedModel[] = []
  private readonly pausedUntil = new Map<LoadedModel, number>()

  private constructor(
    private readonly options: ModelPoolOptions,
    private readonly mask: SecretMask,
  ) {}

  /** `mask` is applied to all that a model is sent. */
  static async open(options: ModelPoolOptions, mask: SecretMask): Promise<ModelPool> {
    const modelPool = new ModelPool(options, mask)
    ;(globalThis as { AI_SDK_LOG_WARNINGS?: boolean }).AI_SDK_LOG_WARNINGS ??= false
    for (const name of new Set(options.models)) {
      try {
        modelPool.models.push(await loadModel(name))
      } catch (error) {
        if (!(error instanceof CannotRunError)) throw error
        modelPool.lastErrors.set(name, error.message)
      }
    }
    if (modelPool.models.length === 0)
      throw new CannotRunError([...modelPool.lastErrors.values(), withoutKey].join(' '))
    return modelPool
  }

  get usage(): Usage {
    const total = [...this.used.values()].reduce(addUsage, {})
    return { ...total, cost: costOf(total, this.options.prices) }
  }

  summary(): string[] {
    const used = this.used.size > 0 ? [`Used ${[...this.used.keys()].join(', ')}: ${usageWords(this.usage)}.`] : []
    return [...used, ...[...this.lastErrors].map(([name, message]) => `${name} failed at least once: ${message}`)]
  }

  startConversation(): TesterConversation {
    return { ask: (question) => this.ask(question), end: async () => {} }
  }

  /** Throws a `CannotRunError` when a limit is reached or no model answers. */
  async ask<T extends Tools>(question: ModelQuestion<T>): Promise<TesterToolCall<T>> {
    for (const pause of pausesMs) {
      const order = this.orderFor(question.rotation)
      if (order.length > 0) await sleep(pause, undefined, { signal: question.signal })
      for (const model of order) {
        this.ensureWithinBudget()
        try {
          return await this.call(model, question)
        } catch (error) {
          question.signal.throwIfAborted()
          this.noteError(model, error)
        }
      }
    }
    const lastErrors = [...this.lastErrors].map(([name, message]) => `${name}: ${message}`)
    throw new CannotRunError(`No model answered. ${lastErrors.join('; ')}`)
  }

  private orderFor(rotation: number): LoadedModel[] {
    const pauseEndOf = (model: LoadedModel) => this.pausedUntil.get(model) ?? 0
    const usable = this.models.filter((model) => pauseEndOf(model) !== Number.POSITIVE_INFINITY)
    const penalty = (model: LoadedModel) =>
      (pauseEndOf(model) > Date.now() ? 2 : 0) + Number(model.provider === this.options.avoid)
    const best = usable.filter((model) => penalty(model) === Math.min(...usable.map(penalty)))
    const first = rotation % best.length
    return [...new Set([...best.slice(first), ...best, ...usable.toSorted((a, b) => penalty(a) - penalty(b))])]
  }

  private ensureWithinBudget(): void {
    const { prices, maxTokens = defaultMaxTokens } = this.options
    // Without prices a budget is never spent, so it must not lift the limit on tokens.
    const budget = prices && this.options.budget
    const { cost = 0 } = this.usage
    if (budget !== undefined && cost >= budget) throw new CannotRunError(`The budget of $${budget} is spent.`)
    if (budget === undefined && tokensOf(this.usage) >= maxTokens)
      throw new CannotRunError(`The limit of ${maxTokens} tokens is reached. Set a budget and prices to go further.`)
  }

  private async call<T extends Tools>(
    { name, model }: LoadedModel,
    question: ModelQuestion<T>,
  ): Promise<TesterToolCall<T>> {
    const { system, tools, signal } = question
    const prompt = wholePrompt(question)
    const toTool = (inputSchema: z.ZodType) =>
      tool({ description: inputSchema.description, inputSchema, strict: false })
    const { toolCalls, usage, text, finishReason } = await generateText({
      model,
      system,
      prompt: this.mask(prompt),
      tools: Object.fromEntries(Object.entries(tools).map(([key, schema]) => [key, toTool(schema)])),
      maxOutputTokens: 8000,
      maxRetries: 0,
      abortSignal: signal,
      timeout: callLimitMs,
    })
    const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = usage.inputTokenDetails
    // A server that counts no tokens must not escape the limits.
    const input = (usage.inputTokens || Math.ceil((system.length + prompt.length) / 4)) - cacheRead - cacheWrite
    const spent = { input, output: usage.outputTokens, cacheRead, cacheWrite, calls: 1 }
    this.used.set(name, addUsage(this.used.get(name) ?? {}, spent))
    const [call] = toolCalls
    if (!call) throw new Error(`It refused, or called no tool: ${text || finishReason}`)
    if (call.invalid) throw new Error(`It called ${call.toolName} wrongly.`)
    return { name: call.toolName, input: call.input, by: name } as TesterToolCall<T>
  }

  private noteError(model: LoadedModel, error: unknown): void {
    const status = APICallError.isInstance(error) ? (error.statusCode ?? 0) : undefined
    const message = createSecretMask(model.key.length >= 8 ? [model.key] : [])(this.mask(messageOf(error)))
    this.lastErrors.set(model.name, clip(oneLine(`${status ? `status ${status}: ` : ''}${message}`), 200))
    // A refusal is about one question. A wrong key or name is for good, and an outage may pass.
    if (status === undefined || status === 400) return
    const isLasting = [401, 403, 404].includes(status)
    this.pausedUntil.set(model, isLasting ? Number.POSITIVE_INFINITY : Date.now() + outagePauseMs)
  }
}
