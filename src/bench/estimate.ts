import { sum } from 'd3-array'
import { fold } from '../engine/index.js'
import type { AgentEstimate, BenchEstimate, EstimateRange, StepRow, Study } from '../measures/index.js'
import { forkPoint, isOver, openAttemptJournal } from './attempt/fork.js'
import type { AgentConfig } from './config/agents.js'
import type { Design } from './config/design.js'
import type { AttemptSpec, ForkGroup } from './matrix.js'

const assumedRoundCost = 0.5

/** Counts the rounds that `groups` still need, and prices them. `study` is what the folder holds so far. */
export function estimateRemaining({ out, budget }: Design, groups: ForkGroup[], study?: Study): BenchEstimate {
  const specs = groups.flat()
  const left = groups.flatMap((group) => countRoundsLeft(out, group))
  const agents = [...new Set(specs.map(({ agentConfig }) => agentConfig))].map((agentConfig): AgentEstimate => {
    const { record, model, lent } = agentConfig
    const rounds = addRanges(left.filter((each) => each.agentConfig === agentConfig))
    const roundCost = estimateRoundCost(agentConfig, study?.rows ?? [])
    return { agent: record.name, model, version: record.version, rounds, roundCost, hosts: record.hosts, lent }
  })
  const costAt = (end: keyof EstimateRange) => sum(agents, ({ rounds, roundCost }) => rounds[end] * roundCost.value)
  return {
    chains: new Set(specs.map(({ planned }) => planned.chain)).size,
    arms: [...new Set(specs.map(({ planned }) => planned.arm))],
    attempts: { planned: specs.length, left: left.length },
    rounds: addRanges(left),
    cost: { least: costAt('least'), most: costAt('most') },
    agents,
    spent: study?.spent.cost ?? 0,
    budget: budget ?? null,
  }
}

function countRoundsLeft(out: string, group: ForkGroup): (EstimateRange & Pick<AttemptSpec, 'agentConfig'>)[] {
  const lead = openAttemptJournal(out, group[0].planned.id)
  const parent = lead && forkPoint(lead)
  return group.flatMap(({ planned, chain, agentConfig, policy }) => {
    const own = openAttemptJournal(out, planned.id)
    const events = own?.events ?? lead?.events.slice(0, parent?.sequence)
    const state = events && fold(events)
    if (own && state && isOver(state)) return []
    const open = chain.project.plan.chain.steps.filter(({ id }) => !state?.kept.some(({ step }) => step === id))
    const roundsDone = open.map(({ id }) => state?.steps.get(id)?.rounds.length ?? 0)
    const leftAt = (roundsPerStep: number) => sum(roundsDone, (done) => Math.max(0, roundsPerStep - done))
    const most = leftAt(1 + policy.repairs)
    if (planned.forks === undefined || parent) return { agentConfig, least: leftAt(1), most }
    // Until it forks, its rounds are its lead's. Even if it forks at once, the lead has paid for the round that failed.
    return { agentConfig, least: 0, most: roundsDone[0] ? most : Math.max(0, most - 1) }
  })
}

function estimateRoundCost({ record, model, design }: AgentConfig, rows: StepRow[]): AgentEstimate['roundCost'] {
  if (record.kind === 'built-in') return { value: 0, basis: 'free' }
  const own = rows.filter((row) => row.agent === record.name && row.model === model)
  const priced = own.filter(({ cost, rounds }) => cost !== null && rounds > 0)
  if (priced.length > 0)
    return { value: sum(priced, ({ cost }) => cost) / sum(priced, ({ rounds }) => rounds), basis: 'measured' }
  return { value: design.roundCost ?? assumedRoundCost, basis: design.roundCost === undefined ? 'assumed' : 'given' }
}

function addRanges(ranges: EstimateRange[]): EstimateRange {
  return { least: sum(ranges, ({ least }) => least), most: sum(ranges, ({ most }) => most) }
}
