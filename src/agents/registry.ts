import { basename } from 'node:path'
import {
  type AgentState,
  findProgram,
  listLoginFiles,
  listSettingsFiles,
  type SandboxChoice,
} from '../sandbox/index.js'
import { isSettingsFile } from '../store/index.js'
import { CannotRunError, InputError, listFolder, shellWords } from '../support/index.js'
import { acpAgent } from './adapters/acp/acp.js'
import { acpAdapters, findAcpLaunch } from './adapters/acp/named-agent.js'
import { claude } from './adapters/claude/claude.js'
import { codex } from './adapters/codex.js'
import { commandAgent } from './adapters/command.js'
import { gemini } from './adapters/gemini.js'
import { miniSweAgent } from './adapters/mini-swe-agent.js'
import { opencode } from './adapters/opencode/opencode.js'
import { openhands } from './adapters/openhands.js'
import { pi } from './adapters/pi.js'
import type { Adapter, Agent } from './agent.js'

export const adapters: Adapter[] = [claude, codex, pi, opencode, gemini, miniSweAgent, openhands, ...acpAdapters]

/** The files in which the known agents keep their settings and keys. */
export function listAgentSettingsFiles(): string[] {
  const places = adapters.flatMap(({ state }) => state().flatMap(listSettingsFiles))
  return places.filter((path) => isSettingsFile(path) && listFolder(path).length === 0)
}

/** The files that hold the known agents' logins. */
export function listAgentLoginFiles(): string[] {
  return adapters.flatMap(({ state }) => state().flatMap(listLoginFiles))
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

/** The installed agents that may be used unasked: those with an adapter of their own, or else the ACP agents. */
export function listDefaultAgents(): Adapter[] {
  const installed = adapters.filter(({ program, isNameShared }) => !isNameShared && findProgram(program))
  return installed.every(({ isAcp }) => isAcp) ? installed : installed.filter(({ isAcp }) => !isAcp)
}

/** The agent that was asked for, or else the only one installed. */
export function chooseAgent(choice: AgentChoice): Agent {
  return { ...createAgent(choice), noSandbox: choice.noSandbox }
}

function createAgent({ name, command, model, args }: AgentChoice): Agent {
  if (command !== undefined) {
    if (name !== undefined) throw new InputError('Give --agent or --agent-cmd, not both.')
    if (command.trim() === '') throw new InputError('--agent-cmd is empty. Give the command that does the work.')
    if (args.length > 0)
      throw new InputError('Arguments after -- are for --agent. Put them inside --agent-cmd instead.')
    return withOwnToken(commandAgent(command, listStates(), model))
  }
  if (name?.startsWith('acp:') && name.slice(4).trim()) {
    const first = shellWords(name.slice(4)).find((word) => !/^\w+=/.test(word)) ?? ''
    const own = adapters.find(({ program }) => program === basename(first))
    const agent = acpAgent(name.slice(4), { model, args }, findAcpLaunch(own?.name))
    return withOwnToken({ ...agent, name, state: listStates(own), loginProblem: own?.findLoginProblem?.() }, own)
  }
  const adapter = name === undefined ? findOnlyAgent() : adapters.find((each) => each.name === name.toLowerCase())
  if (!adapter) {
    const names = namesOf(adapters)
    throw new InputError(`There is no agent "${name}". Choose one of ${names} or acp:COMMAND, or use --agent-cmd.`)
  }
  const program = findProgram(adapter.program)
  if (!program)
    throw new CannotRunError(
      `${adapter.program} is not on PATH. Install it with \`${adapter.install}\`, log in, and try again.`,
    )
  const about = { name: adapter.name, state: listStates(adapter), loginProblem: adapter.findLoginProblem?.() }
  return withOwnToken({ ...adapter.create({ program, model, args }), ...about }, adapter)
}

const namesOf = (agents: Adapter[]) => agents.map(({ name }) => name).join(', ')

function findOnlyAgent(): Adapter {
  const [first, ...others] = listDefaultAgents()
  if (first && others.length > 0)
    throw new InputError(`Several agents are installed. Choose one with --agent: ${namesOf([first, ...others])}.`)
  if (first) return first
  const doubtful = adapters.find(({ program }) => findProgram(program))
  if (!doubtful)
    throw new InputError(`No coding agent is on PATH. Install one of ${namesOf(adapters)}, or use --agent-cmd.`)
  const { program, name } = doubtful
  throw new InputError(
    `No coding agent was chosen: other programs are called ${program} too. If yours is the agent, give --agent ${name}.`,
  )
}

/**
 * Every agent's state, since any one's earlier conversations may quote sealed checks. Only the agent that runs has its
 * logins. An unknown command may start any agent, so it has them all.
 */
function listStates(own?: Adapter): AgentState[] {
  return adapters.flatMap((adapter) =>
    adapter.state().map((state) => (own && adapter !== own ? { ...state, isForeign: true } : state)),
  )
}

/** Hands an agent the token that the sandbox withholds from all other commands. */
function withOwnToken(agent: Agent, own?: Adapter): Agent {
  const names = (own ? [own] : adapters).flatMap(({ tokenVariable }) => tokenVariable ?? [])
  const tokens = Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])))
  if (Object.keys(tokens).length === 0) return agent
  return {
    ...agent,
    call: (call) =>
      agent.call({
        ...call,
        exec: (argv, options) => call.exec(argv, { ...options, env: { ...tokens, ...options?.env } }),
      }),
  }
}
