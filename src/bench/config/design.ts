import type { SandboxChoice } from '../../sandbox/index.js'
import type { AgentLimits } from '../../store/index.js'

/** The limits of one round, and what its tokens cost. */
type RoundLimits = Partial<Omit<AgentLimits, 'budget'>>

/** An agent, by name or as a shell command. */
export interface AgentDesign extends RoundLimits {
  agent?: string
  command?: string
  /** The folder in which to look for a script that `command` names by a relative path. */
  folder?: string
  /** What the results call it. */
  name?: string
  models?: string[]
  args?: string[]
  /** Hosts that it may reach, besides its model's. */
  hosts?: string[]
  /** Says whether a script stands in for the model, where tieoff cannot know. */
  scripted?: boolean
  /** In US dollars, for the estimate. */
  roundCost?: number
}

export interface ArmDesign {
  /** One of the built-in arms, such as `alone` or `signal:3`. */
  arm: string
  /** What the results call it. */
  name?: string
  instruction?: string
  attempts?: number
}

/** A Temporal server. Its API key, if it needs one, is in `TEMPORAL_API_KEY`. */
export interface TemporalServer {
  address: string
  namespace?: string
  queue?: string
  tls?: boolean
  /** PEM files. */
  tlsCa?: string
  tlsCert?: string
  tlsKey?: string
}

export interface TemporalDesign extends TemporalServer {
  /** A git repository to keep journals and snapshots in, where the workers cannot reach `out`. */
  remote?: string
  /** How long a worker may be silent before its step goes to another. */
  workerTimeoutMs?: number
}

/** What a user asks to have measured, by flags or in a config file. Paths are absolute. */
export interface Design extends SandboxChoice {
  /** Chains, or folders of them. */
  paths: string[]
  agents: AgentDesign[]
  arms: ArmDesign[]
  out: string
  /** For each arm that names no number of its own. */
  attempts?: number
  jobs?: number
  /** In US dollars, for the whole benchmark with all that it has spent before. */
  budget?: number
  /** More paths to keep from the agents, and to show to them. */
  hide?: string[]
  lend?: string[]
  /** Runs Harbor tasks on this machine's tools, and not in their images. */
  hostTools?: boolean
  /** Has workers make the attempts. */
  temporal?: TemporalDesign
}
