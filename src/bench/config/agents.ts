import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { type Agent, adapters, chooseAgent } from '../../agents/index.js'
import { createAgentMask } from '../../project/index.js'
import {
  type AgentState,
  findAbsolutePaths,
  formatAddress,
  isLoopback,
  listSettingsFiles,
  type NetworkAddress,
  parseAddress,
  runProcess,
  type SandboxChoice,
} from '../../sandbox/index.js'
import type { BenchmarkAgent } from '../../store/index.js'
import { clip, hashOf, InputError, oneLine, readOrEmpty, removePath } from '../../support/index.js'
import { isBuiltIn } from '../attempt/built-in-agents.js'
import { findPathsToLend, readScripts, withAbsoluteScript } from './command-paths.js'
import type { AgentDesign } from './design.js'

/** An agent with one of its models. */
export interface AgentConfig {
  design: AgentDesign
  record: BenchmarkAgent
  model: string | null
  /** Absent for `oracle` and `nop`, which are made for each attempt. */
  agent?: Agent
  scripted: boolean
  hosts: NetworkAddress[]
  /** Paths that its command needs. */
  lent: string[]
  /** Those that the user has lent by name, which show even inside a hidden folder. */
  granted?: string[]
}

/** Finds an agent's version, hosts and paths, and gives one config for each of its models. */
export async function inspectAgent(given: AgentDesign, { noSandbox }: SandboxChoice = {}): Promise<AgentConfig[]> {
  const name = given.agent?.startsWith('acp:') ? given.agent : given.agent?.toLowerCase()
  const command = given.command && given.folder ? withAbsoluteScript(given.command, given.folder) : given.command
  const design = { ...given, agent: name, command }
  const { args = [], models = [], timeoutMs, silenceMs, maxWaitMs, prices } = design
  const mask = createAgentMask(agentFlags(design))
  const label = mask(given.command ?? name ?? '')
  const common = { name: design.name ?? label, limits: { timeoutMs, silenceMs, maxWaitMs, prices } }
  if (isBuiltIn(name)) {
    const record = { ...common, version: null, resumes: false, hosts: [], key: hashOf(name) }
    return [{ design, record: { ...record, kind: 'built-in' }, model: null, scripted: true, hosts: [], lent: [] }]
  }
  const agents = [...new Set(models.length > 0 ? models : [undefined])].map((model) => ({
    model: model ?? null,
    agent: chooseAgent({ name, command, model, args, noSandbox }),
  }))
  const adapter = adapters.find((each) => each.name === name)
  const line = command ?? (adapter ? '' : (name ?? '').replace(/^acp:/, ''))
  const settings = (adapter ? [adapter] : adapters).flatMap(({ state }) => state())
  // A maker's own service may search the web or serve code, so only that maker's agent may reach it.
  const programs = adapter ? [adapter.program] : line.split(/\s+/).map((word) => basename(word))
  const ofMakers = adapters.flatMap(({ program, hosts = [] }) =>
    programs.includes(program) ? hosts.map((host) => ({ host })) : [],
  )
  const named = findEndpoints([line, ...args, ...readScripts(line).values()], settings)
  const endpoints = [...named, ...(design.hosts ?? []).map(parseHost)]
  const hosts = [
    ...new Map([...endpoints, ...providerHosts, ...ofMakers].map((host) => [formatAddress(host), host])).values(),
  ]
  const record: BenchmarkAgent = {
    ...common,
    kind: command === undefined ? 'cli' : 'command',
    version: adapter ? await readProgramVersion(adapter.program) : readScriptVersion(line),
    resumes: agents.every(({ agent }) => agent.resumes),
    hosts: hosts.map(formatAddress),
    // Without the secrets, so that a new key does not make it another agent.
    key: hashOf([label, args.map(mask), timeoutMs, silenceMs]),
  }
  const scripted = design.scripted ?? (command !== undefined || endpoints.some(isLoopback))
  const lent = [...new Set([line, ...args].flatMap((each) => findPathsToLend(each)))]
  return agents.map((each) => ({ ...each, design, record, scripted, hosts, lent }))
}

/** An agent as the flags of `tieoff run` would give it. */
export const agentFlags = ({ agent, command, args }: AgentDesign) => ({ agent, agentCmd: command, agentArgs: args })

/** Adds the paths that the user has lent by name. */
export function withGranted(agentConfig: AgentConfig, granted: string[]): AgentConfig {
  return { ...agentConfig, lent: [...agentConfig.lent, ...granted], granted }
}

/** The warning for a connection that was refused. */
export function refusedHostWarning({ record: { name } }: AgentConfig, address: NetworkAddress): string {
  const refused = formatAddress(address)
  return `${name} was kept from ${refused}. If its model is there, add --allow-host ${refused}.`
}

function parseHost(typed: string): NetworkAddress {
  const address = parseAddress(typed)
  if (!address)
    throw new InputError(`"${typed}" is not a host. Write api.example.com, *.example.com or localhost:8080.`)
  if (isLoopback(address) && address.port === undefined)
    throw new InputError(`Give the port that the agent may reach on ${typed}, such as localhost:8080.`)
  return address
}

/** It runs in an empty home, since some agents write their settings or look for updates whenever they start. */
async function readProgramVersion(program: string): Promise<string | null> {
  const home = mkdtempSync(join(tmpdir(), 'tieoff-version-'))
  try {
    const env = { PATH: process.env.PATH ?? '', HOME: home }
    const { stdout } = await runProcess({ argv: [program, '--version'], cwd: home, env, timeoutMs: 60_000 })
    const [version] = /\bv?\d+\.\d+[\w.+-]*/.exec(oneLine(stdout)) ?? []
    return version ? clip(version.replace(/\.$/, ''), 60) : null
  } finally {
    removePath(home)
  }
}

function readScriptVersion(command: string): string | null {
  const [script] = readScripts(command).values()
  return script === undefined ? null : `script ${hashOf(script).slice(0, 8)}`
}

/** The APIs of model providers, and where their agents refresh a login. None of them serves source code. */
const providerHosts: NetworkAddress[] = [
  ...['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com'],
  ...['api.openai.com', 'auth.openai.com', 'chatgpt.com', '*.openai.azure.com'],
  ...['generativelanguage', 'cloudcode-pa', 'oauth2', 'aiplatform', '*-aiplatform'].map(
    (name) => `${name}.googleapis.com`,
  ),
  ...['bedrock-runtime.*.amazonaws.com', 'openrouter.ai', 'api.x.ai', 'api.mistral.ai', 'api.deepseek.com'],
  ...['*.services.ai.azure.com', 'bedrock-mantle.*.api.aws', 'aws-external-anthropic.*.api.aws', 'opencode.ai'],
  ...['api.groq.com', 'api.together.xyz', 'api.fireworks.ai', 'api.moonshot.ai', 'api.z.ai'],
].map((host) => ({ host }))

const baseUrl =
  /(?:base[_-]?url|api[_-]?base|OPENAI_ENDPOINT|OLLAMA_HOST)\\?["']?\s*[:= ]\s*\\?["']?(https?:\/\/[^\s"'\\,]+)/gi
const isSettings = (path: string) => /^(\.env|(?!\.claude\.json).*\.(jsonc?|toml|ya?ml))$/.test(basename(path))

/** The addresses that stand in for a provider's: base URLs in variables, in `words`, or in the agent's settings. */
function findEndpoints(words: string[], state: AgentState[]): NetworkAddress[] {
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    name === 'BASE_URL' ? [] : `${name}=${value}`,
  )
  const settings = state.flatMap(listSettingsFiles).filter(isSettings).map(readSettings)
  const urls = [...variables, words.join(' '), ...settings].flatMap((text) => [...text.matchAll(baseUrl)])
  return urls.flatMap(([, url = '']) => parseAddress(url) ?? [])
}

/** The certificates that the user's variables name, without which an agent may not trust its model's host. */
export function certificatePaths(): string[] {
  const certificates = Object.entries(process.env).filter(([name]) =>
    /_CA_(CERTS|BUNDLE)$|_CERT(_FILE|_DIR)?$/.test(name),
  )
  return findAbsolutePaths(certificates.map(([, value = '']) => value))
}

/** A settings file without its comments. */
function readSettings(path: string): string {
  return String(readOrEmpty(path, { mostBytes: 1_000_000 })).replace(/^\s*(#|\/\/).*/gm, '')
}
