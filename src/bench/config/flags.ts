import { resolve } from 'node:path'
import { InputError } from '../../support/index.js'
import { type ConfigFile, readConfig } from './config-file.js'
import type { AgentDesign, ArmDesign, Design } from './design.js'

/** What the command line gives. */
export interface BenchFlags extends Pick<Design, 'attempts' | 'jobs' | 'budget' | 'hide' | 'lend' | 'hostTools'> {
  paths: string[]
  config?: string
  out?: string
  agents: string[]
  commands: string[]
  arms: string[]
  /** For every agent. */
  each: AgentDesign
}

/** Flags win over the config file. `--agent` and `--arm` may pick from those that it names. */
export function resolveDesign(flags: BenchFlags): Design {
  const isConfig = (path: string) => /\.(ya?ml|json)$/i.test(path)
  const [file, second] = [flags.config ?? [], flags.paths.filter(isConfig)].flat()
  if (second) throw new InputError(`Give one config file, not both ${file} and ${second}.`)
  const config: ConfigFile = file ? readConfig(resolve(file)) : { agentDefaults: {} }
  const given = flags.paths.filter((path) => !isConfig(path))
  const paths = given.length > 0 ? given.map((path) => resolve(path)) : (config.paths ?? [])
  if (paths.length === 0)
    throw new InputError(
      'Name the chains to run: a mined chain, a Harbor task, a folder of them, or a plan. To resume, repeat the command.',
    )
  const out = flags.out ?? config.out
  if (!out) throw new InputError('Give --out, the folder for the results.')
  const both = (key: 'hide' | 'lend') => [...(config[key] ?? []), ...(flags[key] ?? [])].map((path) => resolve(path))
  return {
    paths,
    out: resolve(out),
    agents: chooseAgents(flags, config),
    arms: chooseArms(flags, config),
    attempts: flags.attempts ?? config.attempts,
    jobs: flags.jobs ?? config.jobs,
    budget: flags.budget ?? config.budget,
    hide: both('hide'),
    lend: both('lend'),
    hostTools: flags.hostTools ?? config.hostTools,
  }
}

function chooseAgents(
  { agents, commands, each }: BenchFlags,
  { agents: listed = [], agentDefaults }: ConfigFile,
): AgentDesign[] {
  const picked = [
    ...agents.flatMap((agent) => {
      const matches = listed.filter((other) => (other.name ?? other.agent) === agent)
      return matches.length > 0 ? matches : { agent }
    }),
    ...commands.map((command) => ({ command, folder: process.cwd() })),
  ]
  const chosen: AgentDesign[] = picked.length > 0 ? picked : listed
  if (chosen.length === 0)
    throw new InputError(
      'Name an agent with --agent or --agent-cmd. `--agent oracle` checks the chains, and costs nothing.',
    )
  return chosen.map((agent) => ({
    ...agentDefaults,
    ...withoutUnset(agent),
    ...withoutUnset(each),
    hosts: [agentDefaults, agent, each].flatMap(({ hosts = [] }) => hosts),
  }))
}

function chooseArms({ arms, attempts }: BenchFlags, { arms: listed = [] }: ConfigFile): ArmDesign[] {
  const picked = arms.map((arm) => listed.find((other) => (other.name ?? other.arm) === arm) ?? { arm })
  const chosen = [picked, listed].find((some) => some.length > 0) ?? [{ arm: 'alone' }]
  return attempts === undefined ? chosen : chosen.map((arm) => ({ ...arm, attempts }))
}

function withoutUnset(agent: AgentDesign): AgentDesign {
  const isGiven = (value: unknown) => value !== undefined && !(Array.isArray(value) && value.length === 0)
  return Object.fromEntries(Object.entries(agent).filter(([, value]) => isGiven(value)))
}
