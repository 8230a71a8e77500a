import { relative } from 'node:path'
import type { Benchmark, BenchmarkChain, PlannedAttempt, Policy } from '../store/index.js'
import { hashOf, InputError, slugOf } from '../support/index.js'
import type { AgentConfig } from './config/agents.js'
import { type Arm, sharedHistoryKey } from './config/arms.js'
import type { Axes } from './config/axes.js'
import type { LoadedChain } from './config/chains.js'

/** One attempt, with all that is needed to run it. */
export interface AttemptSpec {
  planned: PlannedAttempt
  chain: LoadedChain
  agentConfig: AgentConfig
  policy: Policy
}

/** Attempts that are the same until a step fails. The first, the lead, runs that far, and the others fork from it. */
export type ForkGroup = [AttemptSpec, ...AttemptSpec[]]

/** What `benchmark.json` holds. */
export type BenchManifest = Required<Benchmark>

type WantedAttempt = Omit<PlannedAttempt, 'id'>

const elsewhere = 'or give another --out.'

/**
 * Adds what is asked for to a benchmark's manifest, and returns it in fork groups. Every chain gets its first attempt before
 * any gets its second, so that a benchmark which stops early is still balanced.
 */
export function fillMatrix(
  manifest: BenchManifest,
  out: string,
  axes: Axes,
  warn: (message: string) => void,
): ForkGroup[] {
  const { agentConfigs, arms } = axes
  const chains = axes.chains.map((chain) => {
    const { id, start = chain.start } = addChain(manifest, out, chain, axes.chains)
    if (start.tree !== chain.start.tree)
      warn(`${chain.project.root} has changed. This benchmark goes on from the code as it first found it.`)
    return { id, chain: { ...chain, start } }
  })
  for (const agentConfig of agentConfigs) addAgent(manifest, agentConfig, warn)
  for (const arm of arms) addArm(manifest, arm)
  const policies = new Map(manifest.arms.map(({ name, policy }) => [name, policy]))
  const policyOf = ({ arm }: Pick<PlannedAttempt, 'arm'>) => policies.get(arm) as Policy
  // A fork gets its lead's files but not its processes, so a task with services is never forked.
  const unforked = new Set(chains.filter(({ chain }) => chain.task?.hasServices).map(({ id }) => id))
  const groupKey = ({ chain, agent, model, attempt, arm }: WantedAttempt) =>
    hashOf([chain, agent, model, attempt, unforked.has(chain) ? arm : sharedHistoryKey(policyOf({ arm }))])
  const known = new Map(manifest.attempts.map((planned) => [planned.id, planned]))
  const leads = new Map(manifest.attempts.filter(({ forks }) => !forks).map((planned) => [groupKey(planned), planned]))
  const groups = new Map<string, ForkGroup>()

  const add = (wanted: WantedAttempt, parts: Pick<AttemptSpec, 'chain' | 'agentConfig'>) => {
    const [id, key] = [attemptId(wanted), groupKey(wanted)]
    const planned = known.get(id) ?? { id, ...wanted, forks: leads.get(key)?.id }
    if (!known.has(id)) manifest.attempts.push(planned)
    known.set(id, planned)
    const lead = leads.get(key) ?? planned
    leads.set(key, lead)
    const group = groups.get(key) ?? [{ ...parts, planned: lead, policy: policyOf(lead) }]
    if (!group.some((spec) => spec.planned === planned)) group.push({ ...parts, planned, policy: policyOf(planned) })
    groups.set(key, group)
  }
  for (let attempt = 1; arms.some(({ attempts }) => attempt <= attempts); attempt++) {
    for (const { id, chain } of chains) {
      for (const agentConfig of agentConfigs) {
        const { model, scripted } = agentConfig
        for (const { name: arm } of arms.filter(({ attempts }) => attempt <= attempts))
          add({ chain: id, agent: agentConfig.record.name, model, arm, attempt, scripted }, { chain, agentConfig })
      }
    }
  }
  return [...groups.values()]
}

function attemptId({ chain, agent, model, arm, attempt }: WantedAttempt): string {
  const words = [chain, agent, model ?? '', arm].map((word) => slugOf(word.replace(/[^\w]/g, '-'))).filter(Boolean)
  return [...words, attempt, hashOf([chain, agent, model, arm]).slice(0, 8)].join('_')
}

/** A chain is known by its path or, if it or the benchmark has been moved, by what it holds. */
function addChain({ chains }: BenchManifest, out: string, chain: LoadedChain, all: LoadedChain[]): BenchmarkChain {
  const { name, repository, project, start, references, key, task } = chain
  const path = relative(out, chain.path)
  const isMoved = (other: BenchmarkChain) => !all.some((each) => relative(out, each.path) === other.path)
  const found =
    chains.find((other) => other.path === path) ??
    chains.find((other) => other.key === key && other.start?.tree === start.tree && isMoved(other))
  if (found && found.key !== key)
    throw new InputError(
      `${chain.path} has changed since this benchmark began, so its results would not compare. Put it back as it was, ${elsewhere}`,
    )
  if (found && found.task?.hostTools !== task?.hostTools)
    throw new InputError(
      `This benchmark ran ${chain.path} ${task?.hostTools ? 'without' : 'with'} --host-tools. Do the same again, ${elsewhere}`,
    )
  if (found) return Object.assign(found, { path })
  let id = name
  for (let number = 2; chains.some((other) => other.id === id); number++) id = `${name}-${number}`
  const added = {
    id,
    repository,
    path,
    steps: project.plan.chain.steps.map((step) => step.id),
    start,
    references,
    key,
    task: task && {
      hostTools: task.hostTools,
      strategy: task.config.multi_step_reward_strategy,
      cumulative: task.config.metadata.tieoff.cumulative,
    },
  }
  chains.push(added)
  return added
}

function addAgent({ agents }: BenchManifest, { record }: AgentConfig, warn: (message: string) => void): void {
  const found = agents.find(({ name }) => name === record.name)
  if (found && found.key !== record.key) {
    throw new InputError(
      `This benchmark has an agent named ${record.name} with another command, arguments or time limit. Use the same ones, give this one a "name" in a config file, ${elsewhere}`,
    )
  }
  if (found && found.version !== record.version)
    warn(
      `${record.name} was ${found.version ?? 'of no known version'}, and is now ${record.version}. Its results will mix the two.`,
    )
  if (found) Object.assign(found, record)
  else agents.push(record)
}

function addArm({ arms }: BenchManifest, { name, policy }: Arm): void {
  const found = arms.find((arm) => arm.name === name)
  const keyOf = (rules: Policy) => hashOf([sharedHistoryKey(rules), rules.feedback, rules.repairs, rules.afterFailure])
  if (found && keyOf(found.policy) !== keyOf(policy))
    throw new InputError(
      `This benchmark has an arm named ${name} with other rules. Give this one another name, ${elsewhere}`,
    )
  if (!found) arms.push({ name, policy })
}
