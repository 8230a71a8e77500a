import type { Flags } from '../engine/flags.js'
import type { OutputOptions } from './output.js'

/** What `run` and `resume` share, as the command line gives it. */
export interface RunOptions
  extends OutputOptions,
    Pick<Flags, 'agent' | 'agentCmd' | 'model' | 'repairs' | 'budget' | 'onFinish'> {
  timeout?: number
  silence?: number
  maxWait?: number
}

export function flagsOf(options: RunOptions, agentArgs: string[]): Flags {
  const { agent, agentCmd, model, repairs, budget, onFinish, timeout, silence, maxWait } = options
  const limits = { timeoutMs: timeout, silenceMs: silence, maxWaitMs: maxWait }
  return {
    agent,
    agentCmd,
    model,
    repairs,
    budget,
    onFinish,
    ...limits,
    agentArgs: agentArgs.length > 0 ? agentArgs : undefined,
  }
}
