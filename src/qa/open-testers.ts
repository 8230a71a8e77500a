import type { SecretMask } from '../store/index.js'
import type { TesterAgentOptions } from './agent/agent-testers.js'
import type { SpendingLimits, Testers } from './models/testers.js'

export interface TestersOptions extends SpendingLimits, TesterAgentOptions {
  models?: string[]
  /** A provider to use only when the others fail, since it wrote the code. */
  avoid?: string
}

export const namesAgent = ({ agent, agentCmd }: TesterAgentOptions): boolean =>
  agent !== undefined || agentCmd !== undefined

/** Absent when neither a model nor an agent is named. `mask` is applied to all that they are sent. */
export async function openTesters(options: TestersOptions, mask: SecretMask): Promise<Testers | undefined> {
  if (namesAgent(options)) return (await import('./agent/agent-testers.js')).AgentTesters.open(options, mask)
  const { models = [] } = options
  if (models.length === 0) return undefined
  return (await import('./models/model-pool.js')).ModelPool.open({ ...options, models }, mask)
}
