import { z } from 'zod'
import type { Settings } from '../plan/index.js'
import type { SandboxChoice } from '../sandbox/index.js'
import type { AgentLimits, Policy } from '../store/index.js'

export const flagsSchema = z.object({
  agent: z.string().optional(),
  agentCmd: z.string().optional(),
  model: z.string().optional(),
  /** Passed on to a named agent. */
  agentArgs: z.array(z.string()).optional(),
  repairs: z.number().int().nonnegative().optional(),
  timeoutMs: z.number().positive().optional(),
  silenceMs: z.number().positive().optional(),
  maxWaitMs: z.number().positive().optional(),
  budget: z.number().positive().optional(),
  onFinish: z.string().optional(),
  /** The agent works in the user's checkout, and comes to tieoff through a hook or MCP. */
  attended: z.boolean().optional(),
  /** The rest of the policy, which is the gate's unless given. */
  feedback: z.enum(['none', 'signal', 'named']).optional(),
  afterFailure: z.enum(['gate', 'carry-on']).optional(),
  startFrom: z.enum(['own', 'reference']).optional(),
  conversation: z.enum(['new', 'continuous']).optional(),
})
/** Choices for one run. They win over the plan's settings, and last until a resume gives others. */
export type Flags = z.infer<typeof flagsSchema>

/** The flags of one command. Going without a sandbox is not among those that last: each command must ask for it. */
export type GivenFlags = Flags & SandboxChoice

export function mergeFlags(stored: Flags, given: Flags): Flags {
  const { agent, agentCmd, model, agentArgs, ...rest } = stored
  const isNewAgent = (given.agent ?? given.agentCmd ?? agent ?? agentCmd) !== (agent ?? agentCmd)
  return {
    ...(isNewAgent ? rest : stored),
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  }
}

/** The agent's command or name, with its arguments. */
export function agentCommandLine({ agentCmd, agent = '', agentArgs = [] }: Flags): string {
  return [agentCmd ?? agent, ...agentArgs].join(' ')
}

export function choosePolicy(given: Flags, settings: Settings): Policy {
  const { feedback = 'named', afterFailure = 'gate', startFrom = 'own', conversation = 'new' } = given
  return { feedback, afterFailure, startFrom, conversation, repairs: given.repairs ?? settings.repairs ?? 1 }
}

const minute = 60_000

export function chooseLimits(given: Flags, settings: Settings): AgentLimits {
  return {
    timeoutMs: given.timeoutMs ?? settings.timeoutMs ?? 60 * minute,
    silenceMs: given.silenceMs ?? settings.silenceMs ?? 15 * minute,
    maxWaitMs: given.maxWaitMs ?? settings.maxWaitMs ?? 360 * minute,
    budget: given.budget ?? settings.budget,
    prices: settings.prices,
  }
}
