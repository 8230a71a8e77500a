/** `least` if every step passes at once, and `most` if every step uses all its repairs. */
export interface EstimateRange {
  least: number
  most: number
}

export interface AgentEstimate {
  agent: string
  model: string | null
  version: string | null
  rounds: EstimateRange
  /** In US dollars. It is `measured` in this benchmark, `given` by the user, or `assumed`. */
  roundCost: { value: number; basis: 'measured' | 'given' | 'assumed' | 'free' }
  hosts: string[]
  /** Paths that its command needs, and that all its attempts can see. */
  lent: string[]
}

/** What is left to do of what was asked for, and what it may cost. */
export interface BenchEstimate {
  chains: number
  arms: string[]
  attempts: { planned: number; left: number }
  rounds: EstimateRange
  cost: EstimateRange
  /** Before this command. */
  spent: number
  budget: number | null
  agents: AgentEstimate[]
}
