import { findProgram, listSettingsFiles, type SandboxChoice } from '../sandbox/index.js'
import { isSettingsFile } from '../store/index.js'
import { CannotRunError, InputError, listFolder } from '../support/index.js'
import { acpAgent } from './adapters/acp.js'
import { claude } from './adapters/claude/claude.js'
import { codex } from './adapters/codex.js'
import { commandAgent } from './adapters/command.js'
import { gemini } from './adapters/gemini.js'
import { miniSweAgent } from './adapters/mini-swe-agent.js'
import { opencode } from './adapters/opencode/opencode.js'
import { openhands } from './adapters/openhands.js'
import { pi } from './adapters/pi.js'
import type { Adapter, Agent } from './agent.js'

export const adapters: Adapter[] = [claude, codex, pi, opencode, gemini, miniSweAgent, openhands]

/** The files in which the known agents keep their settings and keys. */
export function listAgentSettingsFiles(): string[] {
  const places = adapters.flatMap(({ state }) => state().flatMap(listSettingsFiles))
  return places.filter((path) => isSettingsFile(path) && listFolder(path).length === 0)
}

export interface AgentChoice extends SandboxChoice {
  name?: string
  command?: string
  model?: string
  args: string[]
}

/** Each agent that tieoff can drive, with its program where that is on PATH. Nothing is run to find out. */
export function findAgents(): { adapter: Adapter; program: string | undefined }[] {
  return adapters.map((adapter) => ({ adapter, program: findProgram(adapter.program) }))
}

/** The agent that was asked for, or else the only one installed. */
export function chooseAgent(choice: AgentChoice): Agent {
  return { ...createAgent(choice), noSandbox: choice.noSandbox }
}

function createAgent({ name, command, model, args }: AgentChoice): Agent {
  // Any agent's earlier conversations may quote sealed checks, and a command may start any agent.
  const everyState = () => adapters.flatMap((adapter) => adapter.state())
  if (command !== undefined) {
    if (name !== undefined) throw new InputError('Give --agent or --agent-cmd, not both.')
    if (command.trim() === '') throw new InputError('--agent-cmd is empty. Give the command that does the work.')
    if (args.length > 0)
      throw new InputError('Arguments after -- are for --agent. Put them inside --agent-cmd instead.')
    return commandAgent(command, everyState(), model)
  }
  if (name?.startsWith('acp:') && name.slice(4).trim()) return acpAgent(name.slice(4), { model, args }, everyState())
  const known = findAgents()
  const namesOf = (agents: typeof known) => agents.map(({ adapter }) => adapter.name).join(', ')
  const names = namesOf(known)
  const matches = known.filter(({ adapter, program }) =>
    name === undefined ? program : adapter.name === name.toLowerCase(),
  )
  const [match] = matches
  if (!match && name !== undefined)
    throw new InputError(`There is no agent "${name}". Choose one of ${names} or acp:COMMAND, or use --agent-cmd.`)
  if (!match) throw new InputError(`No coding agent is on PATH. Install one of ${names}, or use --agent-cmd.`)
  if (matches.length > 1)
    throw new InputError(`Several agents are installed. Choose one with --agent: ${namesOf(matches)}.`)
  const { adapter, program } = match
  if (!program)
    throw new CannotRunError(
      `${adapter.program} is not on PATH. Install it with \`${adapter.install}\`, log in, and try again.`,
    )
  return { ...adapter.create({ program, model, args }), name: adapter.name, state: everyState() }
}
