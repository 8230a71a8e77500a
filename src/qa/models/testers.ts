import type { z } from 'zod'
import type { Prices, Usage } from '../../store/index.js'
import { count } from '../../support/index.js'

export type Tools = Record<string, z.ZodObject>
export type TesterToolCall<T extends Tools> = {
  [Name in keyof T]: { name: Name; input: z.infer<T[Name]>; by: string }
}[keyof T]

export interface ModelQuestion<T extends Tools> {
  task: 'criteria' | 'test' | 'review'
  system: string
  /** Comes before the prompt, and is the same for all questions of a conversation. */
  background?: string
  prompt: string
  /** Set when the question goes on from the one before: all that is new, for one who remembers that. */
  update?: string
  /** The answer is a call of one of these. Each schema's description is its tool's. */
  tools: T
  /** Questions with different numbers here go to different models first. */
  rotation: number
  signal: AbortSignal
}

/** A series of questions of one task. */
export interface TesterConversation {
  /** Throws a `CannotRunError` when a limit is reached or no answer comes. */
  ask<T extends Tools>(question: ModelQuestion<T>): Promise<TesterToolCall<T>>
  /** Lets go of whoever has been answering, and tells them `why`. A later question starts afresh. */
  end(why?: string): Promise<void>
}

/** Whoever writes the criteria, tests them and reviews the tests: models by their APIs, or an agent's CLI. */
export interface Testers {
  /** The most criteria for one conversation. */
  readonly batchSize: number
  /** The characters of a page's snapshot that it is shown at a time. */
  readonly partSize: number
  readonly usage: Usage
  startConversation(): TesterConversation
  /** What was used and what went wrong, a sentence each. */
  summary(): string[]
}

export interface SpendingLimits {
  /** In US dollars: by `prices`, or else as an agent reports its cost. */
  budget?: number
  prices?: Prices
}

export async function converse<T>(testers: Testers, use: (conversation: TesterConversation) => Promise<T>): Promise<T> {
  const conversation = testers.startConversation()
  try {
    return await use(conversation)
  } finally {
    await conversation.end()
  }
}

export const wholePrompt = ({ background, prompt }: ModelQuestion<Tools>): string =>
  background === undefined ? prompt : `${background}\n\n${prompt}`

export const tokensOf = ({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }: Usage): number =>
  input + output + cacheRead + cacheWrite

/** Such as "3 calls, 900 tokens, $0.01". What is not known is left out. */
export function usageWords(usage: Usage): string {
  const { calls, cost } = usage
  const tokens = tokensOf(usage)
  const parts = [
    calls && count(calls, 'call'),
    tokens && count(tokens, 'token'),
    cost !== undefined && `$${cost.toFixed(2)}`,
  ]
  return parts.filter(Boolean).join(', ')
}
