import { existsSync } from 'node:fs'
import { adapters, listAgentSettingsFiles } from '../../agents/index.js'
import type { ProgressOptions } from '../../engine/index.js'
import type { Runtime } from '../../environment/index.js'
import type { GradingContext } from '../../grading/index.js'
import { agentCommandLine, openGrading } from '../../project/index.js'
import { checkRunners } from '../../run/index.js'
import {
  canLimitHosts,
  findPathsForAgent,
  limitHosts,
  requireSandbox,
  type SandboxPolicy,
  type Seal,
} from '../../sandbox/index.js'
import type { Store } from '../../store/index.js'
import { isWithin, outermost } from '../../support/index.js'
import { findStartedScript } from '../../test-environment/index.js'
import { type AgentConfig, refusedHostWarning } from '../config/agents.js'
import type { LoadedChain } from '../config/chains.js'
import { certificatePaths } from '../config/model-hosts.js'
import { openTaskEnvironment } from '../harbor/task/open.js'
import { findInstalledCopies } from './installed-copies.js'

export interface AttemptEnvironmentOptions extends ProgressOptions {
  store: Store
  /** From `placesOfAnswers`. */
  hidden: string[]
  roundLimitMs: number
}

/** Where one agent meets one chain. Dispose of `grader` after. */
export interface AttemptEnvironment {
  grader: GradingContext
  seal: Seal
  /** Runs the agent, with no answer in reach. */
  host: Runtime
  /** Absent where the sandbox cannot limit the network. */
  hosts?: string[]
}

export async function openAttemptEnvironment(
  chain: LoadedChain,
  entrant: AgentConfig,
  options: AttemptEnvironmentOptions,
): Promise<AttemptEnvironment> {
  const { project, start, task } = chain
  if (task) return openTaskEnvironment(chain, task, entrant, options)
  const gradingOptions = { ...options, checkRunners }
  const grader = await openGrading(project, options.store, start, gradingOptions)
  const { seal } = grader
  const { sandboxPolicy: bounds, sandbox, setupConfig: recipe } = grader.runtime
  const warn = (message: string) => options.onProgress?.({ type: 'warning', message })
  grader.runtime.sandboxPolicy = { ...bounds, hidden: outermost([...bounds.hidden, ...options.hidden]) }
  if (!entrant.agent) {
    // A built-in agent runs nothing, so its workspace needs no dependencies.
    const bare = { root: recipe.root, env: {}, copies: [], sealed: [] }
    return { grader, seal, host: { ...grader.runtime, setupConfig: bare }, hosts: [] }
  }
  try {
    requireSandbox(seal, entrant.agent)
  } catch (error) {
    grader[Symbol.dispose]()
    throw error
  }
  const host = { ...grader.runtime, sandboxPolicy: await boundsFor(entrant, grader) }
  if (!canLimitHosts(sandbox)) {
    const files = seal.reason ? `, and every file, since ${seal.reason}` : ''
    warn(`Here the agents can reach the whole network${files}. They could look the answers up.`)
    return { grader, seal, host }
  }
  host.sandbox = limitHosts(sandbox, entrant.hosts, (address) => warn(refusedHostWarning(entrant, address)))
  return { grader, seal, host, hosts: entrant.record.hosts }
}

async function boundsFor(
  { design, lent, granted = [] }: AgentConfig,
  { runtime: host, start }: GradingContext,
): Promise<SandboxPolicy> {
  const { sandboxPolicy: bounds, store } = host
  const isInSight = (path: string) => !bounds.hidden.some((folder) => isWithin(path, folder))
  const script = findStartedScript(design.command ?? '')
  const trusted = certificatePaths().filter((path) => existsSync(path))
  const program = adapters.find(({ name }) => name === design.agent)?.program
  const unseen = await findInstalledCopies([...(await store.files(start.tree)).keys()], program)
  return {
    ...bounds,
    tools: [...bounds.tools, ...[script ?? [], granted].flat().filter((path) => !isInSight(path))],
    mentioned: [...bounds.mentioned, ...trusted],
    agentNeeds: findPathsForAgent(
      agentCommandLine({ agent: design.agent, agentCmd: design.command, agentArgs: design.args }),
      listAgentSettingsFiles(),
    ),
    isolated: { lent: lent.filter(isInSight), unseen: unseen.filter(isInSight) },
  }
}
