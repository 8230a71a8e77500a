import { resolve } from 'node:path'
import type { ProgressOptions, Recorder } from '../../../engine/index.js'
import { type Runtime, requireProgram } from '../../../environment/index.js'
import { createBareContext, type GradingContext } from '../../../grading/index.js'
import { bubblewrap, globInHome, type Seal, withheldCredentials } from '../../../sandbox/index.js'
import { askGit, type Store, stateFolder } from '../../../store/index.js'
import { outermost, realPath } from '../../../support/index.js'
import type { AgentConfig } from '../../config/agents.js'
import type { LoadedChain } from '../../config/chains.js'
import { AgentContainer, TaskWorkspace } from './agent-container.js'
import { createTaskGrader } from './grader.js'
import type { LoadedTask } from './load.js'
import { TaskScripts } from './step-scripts.js'

export interface BenchGradingOptions extends ProgressOptions {
  store: Store
  /** From `findHiddenPaths`. */
  hidden: string[]
  roundLimitMs: number
}

/** A task's checks run in its own containers, so it has no suites. It has no seal to measure: it runs in a container or not at all. */
export async function openTaskGrading(chain: LoadedChain, options: BenchGradingOptions): Promise<GradingContext> {
  const { store, onProgress, signal = new AbortController().signal, roundLimitMs } = options
  const { root, plan } = chain.project
  const gitFolder = await askGit(['rev-parse', '--git-common-dir'], { cwd: root })
  const credentials = globInHome(withheldCredentials([]).flatMap(({ paths }) => paths))
  const own = [root, stateFolder(), ...(gitFolder ? [resolve(root, gitFolder)] : []), ...credentials]
  const hidden = outermost([...own.map(realPath), ...options.hidden])
  const sandbox = bubblewrap(requireProgram('bwrap'), false)
  const runtime: Runtime = {
    sandbox,
    sandboxPolicy: { hidden, tools: [], mentioned: [], allow: [] },
    store,
    setupConfig: { root, env: {}, copies: [], sealed: [] },
    signal,
    onActivity: (activity) => onProgress?.({ type: 'doing', activity }),
  }
  const seal: Seal = { isolation: 'enforced', sandbox, limits: [] }
  return createBareContext(runtime, { chain: plan.chain, start: chain.start, seal, roundLimitMs })
}

/** The hosts that an agent may connect to in a task. Undefined if some step allows them all. */
export function taskHosts({ steps }: LoadedTask, { record }: AgentConfig): string[] | undefined {
  const allowed = steps.map(({ agent }) => agent.allowedHosts)
  return allowed.includes('public') ? undefined : [...new Set([...record.hosts, ...allowed.flat()])]
}

interface TaskAttempt {
  agentConfig: AgentConfig
  grading: GradingContext
  recorder: Recorder
  /** The benchmark's folder on this machine, and the attempt's. */
  work: string
  workdir: string
}

/** The workspace, scripts and grader of an attempt at a task, which share the agent's container. */
export function openTaskAttempt(task: LoadedTask, { agentConfig, grading, recorder, work, workdir }: TaskAttempt) {
  const warn = (message: string) => recorder.onProgress({ type: 'warning', message })
  const { state } = recorder
  const context = { task, runtime: grading.runtime, work, warn }
  const agentContainer = new AgentContainer(context, state.started.start.tree, workdir, agentConfig.hosts)
  const scripts = new TaskScripts(agentContainer, state)
  const workspace = new TaskWorkspace(agentContainer, scripts, agentConfig, state)
  const grader = createTaskGrader(agentContainer, grading, recorder)
  return { workdir, workspace, scripts, grader, close: () => agentContainer.close() }
}
