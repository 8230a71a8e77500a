import type { Flags, GivenFlags } from '../../project/index.js'
import type { OutputOptions } from '../terminal/output.js'
import { type SandboxOption, sandboxChoiceOf } from './agent.js'

/** What `run` and `resume` share, as the command line gives it. */
export interface RunOptions
  extends OutputOptions,
    SandboxOption,
    Pick<Flags, 'agent' | 'agentCmd' | 'model' | 'repairs' | 'budget' | 'onFinish'> {
  /** Only `run` has this. */
  from?: string
  timeout?: number
  silence?: number
  maxWait?: number
}

export function flagsOf(options: RunOptions, agentArgs: string[]): GivenFlags {
  const { agent, agentCmd, model, repairs, budget, onFinish } = options
  const limits = { timeoutMs: options.timeout, silenceMs: options.silence, maxWaitMs: options.maxWait }
  const agentFlags = { agent, agentCmd, model, agentArgs: agentArgs.length > 0 ? agentArgs : undefined }
  return { ...agentFlags, ...limits, ...sandboxChoiceOf(options), repairs, budget, onFinish }
}
