import { existsSync } from 'node:fs'
import { adapters, listAgentSettingsFiles } from '../../agents/index.js'
import type { ProgressOptions } from '../../engine/index.js'
import type { Runtime } from '../../environment/index.js'
import type { GradingContext } from '../../grading/index.js'
import { agentCommandLine, openGrading } from '../../project/index.js'
import { checkRunners } from '../../run/index.js'
import {
  canLimitHosts,
  describeSocketRisk,
  findPathsForAgent,
  limitHosts,
  type NetworkAddress,
  requireSandbox,
  type SandboxPolicy,
} from '../../sandbox/index.js'
import { isWithin, outermost } from '../../support/index.js'
import { findStartedScript } from '../../test-environment/index.js'
import { type AgentConfig, agentFlags, certificatePaths, refusedHostWarning } from '../config/agents.js'
import type { LoadedChain } from '../config/chains.js'
import { type BenchGradingOptions, openTaskGrading, taskHosts } from '../harbor/task/open.js'
import { InstabilityMonitor } from './grading-cache.js'
import { findInstalledCopies } from './hidden-paths.js'

/** What runs one agent on one chain, and what grades it. Dispose of `grading` after. */
export interface AttemptEnvironment {
  grading: GradingContext
  /** Watches every command that `grading` runs, for the cache. */
  monitor: InstabilityMonitor
  /** Runs the agent, where it can see no answer. */
  agentRuntime: Runtime
  /** The hosts that the agent may connect to. Absent where its network is not limited. */
  hosts?: string[]
}

export async function openAttemptEnvironment(
  chain: LoadedChain,
  agentConfig: AgentConfig,
  options: BenchGradingOptions,
): Promise<AttemptEnvironment> {
  const monitor = new InstabilityMonitor()
  if (chain.task) {
    const grading = await openTaskGrading(chain, options)
    return { grading, monitor, agentRuntime: grading.runtime, hosts: taskHosts(chain.task, agentConfig) }
  }
  const adaptRuntime = ({ sandbox, sandboxPolicy, ...rest }: Runtime): Runtime => {
    const hidden = outermost([...sandboxPolicy.hidden, ...options.hidden])
    return { ...rest, sandbox: monitor.watch(sandbox), sandboxPolicy: { ...sandboxPolicy, hidden } }
  }
  const gradingOptions = { ...options, checkRunners, adaptRuntime, onFlake: monitor.onFlake }
  const grading = await openGrading(chain.project, options.store, chain.start, gradingOptions)
  try {
    return { grading, monitor, ...(await confineAgent(agentConfig, grading, options)) }
  } catch (error) {
    grading[Symbol.dispose]()
    throw error
  }
}

/** A runtime that installs nothing in its workspaces. */
export function withoutSetup(runtime: Runtime): Runtime {
  return { ...runtime, setupConfig: { root: runtime.setupConfig.root, env: {}, copies: [], sealed: [] } }
}

async function confineAgent(agentConfig: AgentConfig, grading: GradingContext, { onProgress }: ProgressOptions) {
  const { runtime, seal } = grading
  // A built-in agent runs nothing, so its workspace needs no dependencies.
  if (!agentConfig.agent) return { agentRuntime: withoutSetup(runtime), hosts: [] }
  requireSandbox(seal, agentConfig.agent)
  const sandboxPolicy = await createAgentPolicy(agentConfig, grading)
  const warn = (message: string) => onProgress?.({ type: 'warning', message })
  const { sockets = [] } = sandboxPolicy
  if (sockets.length > 0)
    warn(
      `This chain's plan allows a socket, which only its checks get. They run the agent's code. ${describeSocketRisk(sockets)}`,
    )
  if (!canLimitHosts(runtime.sandbox)) {
    const files = seal.reason
      ? `, and every file, since ${seal.reason}`
      : ', and what other attempts write to /tmp meanwhile'
    warn(`Here the agents can reach the whole network${files}. They could look the answers up.`)
    return { agentRuntime: { ...runtime, sandboxPolicy } }
  }
  const onRefusal = (address: NetworkAddress) => warn(refusedHostWarning(agentConfig, address))
  const sandbox = limitHosts(runtime.sandbox, agentConfig.hosts, onRefusal)
  return { agentRuntime: { ...runtime, sandboxPolicy, sandbox }, hosts: agentConfig.record.hosts }
}

async function createAgentPolicy(agentConfig: AgentConfig, grading: GradingContext): Promise<SandboxPolicy> {
  const { design, lent, granted = [] } = agentConfig
  const policy = grading.runtime.sandboxPolicy
  const isVisible = (path: string) => !policy.hidden.some((folder) => isWithin(path, folder))
  const script = findStartedScript(design.command ?? '')
  const trusted = certificatePaths().filter((path) => existsSync(path))
  const program = adapters.find(({ name }) => name === design.agent)?.program
  const installedCopies = await findInstalledCopies([...grading.startFiles.keys()], program)
  return {
    ...policy,
    tools: [...policy.tools, ...[script ?? [], granted].flat().filter((path) => !isVisible(path))],
    mentioned: [...policy.mentioned, ...trusted],
    agentNeeds: findPathsForAgent(agentCommandLine(agentFlags(design)), listAgentSettingsFiles()),
    isolated: { lent: lent.filter(isVisible), unseen: installedCopies.filter(isVisible) },
  }
}
