import { fold } from '../engine/index.js'
import type { StepRow } from '../measures/index.js'
import { forkPoint, isOver, openAttemptJournal } from './attempt/fork.js'
import type { AgentConfig } from './config/agents.js'
import type { AttemptSpec, ForkGroup } from './matrix.js'

/** If every step passes at once, and if every step uses all its repairs. */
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

const assumedRoundCost = 0.5

export function estimateRemaining(
  out: string,
  groups: ForkGroup[],
  rows: StepRow[],
): Omit<BenchEstimate, 'spent' | 'budget'> {
  const specs = groups.flat()
  const left = groups.flatMap((group) => countRoundsLeft(out, group))
  const agents = [...new Set(specs.map(({ agentConfig }) => agentConfig))].map((agentConfig): AgentEstimate => {
    const { record, model, lent } = agentConfig
    const rounds = sum(left.filter((each) => each.agentConfig === agentConfig))
    const roundCost = roundCostOf(agentConfig, rows)
    return { agent: record.name, model, version: record.version, rounds, roundCost, hosts: record.hosts, lent }
  })
  const costs = agents.map(({ rounds, roundCost: { value } }) => ({
    least: rounds.least * value,
    most: rounds.most * value,
  }))
  return {
    chains: new Set(specs.map(({ planned }) => planned.chain)).size,
    arms: [...new Set(specs.map(({ planned }) => planned.arm))],
    attempts: { planned: specs.length, left: left.length },
    rounds: sum(left),
    cost: sum(costs),
    agents,
  }
}

function countRoundsLeft(out: string, group: ForkGroup): (EstimateRange & Pick<AttemptSpec, 'agentConfig'>)[] {
  const lead = openAttemptJournal(out, group[0].planned.id)
  const parent = lead && forkPoint(lead)
  return group.flatMap(({ planned, chain, agentConfig, policy }) => {
    const own = openAttemptJournal(out, planned.id)
    if (own && isOver(fold(own.events))) return []
    const events = own?.events ?? lead?.events.slice(0, parent?.sequence)
    const state = events && fold(events)
    const open = chain.project.plan.chain.steps.filter(({ id }) => !state?.kept.some(({ step }) => step === id))
    const played = open.map(({ id }) => state?.steps.get(id)?.rounds.length ?? 0)
    const [first, all] = [1, 1 + policy.repairs].map((rounds) =>
      played.reduce((total, done) => total + Math.max(0, rounds - done), 0),
    )
    const isSharing = planned.forks !== undefined && !parent
    // A fork that parts at once has still not played the round that failed.
    return {
      agentConfig,
      least: isSharing ? 0 : (first ?? 0),
      most: Math.max(0, (all ?? 0) - (isSharing && !played[0] ? 1 : 0)),
    }
  })
}

function roundCostOf({ record, model, design }: AgentConfig, rows: StepRow[]): AgentEstimate['roundCost'] {
  if (record.kind === 'built-in') return { value: 0, basis: 'free' }
  const priced = rows.filter(
    (row) => row.agent === record.name && row.model === model && row.cost !== null && row.rounds > 0,
  )
  const total = (amountOf: (row: StepRow) => number) => priced.reduce((amount, row) => amount + amountOf(row), 0)
  if (priced.length > 0)
    return { value: total(({ cost }) => cost ?? 0) / total(({ rounds }) => rounds), basis: 'measured' }
  return design.roundCost === undefined
    ? { value: assumedRoundCost, basis: 'assumed' }
    : { value: design.roundCost, basis: 'given' }
}

function sum(ranges: EstimateRange[]): EstimateRange {
  return ranges.reduce((total, { least, most }) => ({ least: total.least + least, most: total.most + most }), {
    least: 0,
    most: 0,
  })
}
