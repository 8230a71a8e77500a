import { resolve } from 'node:path'
import type { Attempt } from '../../../engine/index.js'
import { Installations, type Runtime, requireProgram } from '../../../environment/index.js'
import type { GradingContext } from '../../../grading/index.js'
import { bubblewrap, globInHome, withheldCredentials } from '../../../sandbox/index.js'
import { askGit, stateFolder } from '../../../store/index.js'
import { outermost, realPath } from '../../../support/index.js'
import { TestSurface } from '../../../test-environment/index.js'
import type { AttemptEnvironment, AttemptEnvironmentOptions } from '../../attempt/attempt-environment.js'
import type { AgentConfig } from '../../config/agents.js'
import type { LoadedChain } from '../../config/chains.js'
import { AgentContainer } from './agent-container.js'
import { createTaskGrader } from './grader.js'
import type { LoadedTask } from './load.js'
import { TaskScripts } from './step-scripts.js'
import { TaskWorkspace } from './workspace.js'

/** Where one agent meets a task. There is no seal to measure: with no container, a task does not run at all. */
export async function openTaskEnvironment(
  chain: LoadedChain,
  task: LoadedTask,
  agentConfig: AgentConfig,
  options: AttemptEnvironmentOptions,
): Promise<AttemptEnvironment> {
  const { store, onProgress, signal = new AbortController().signal, roundLimitMs } = options
  const history = await askGit(['rev-parse', '--git-common-dir'], { cwd: task.root })
  const credentials = globInHome(withheldCredentials([]).flatMap(({ paths }) => paths))
  const places = [task.root, stateFolder(), ...(history ? [resolve(task.root, history)] : []), ...credentials]
  const sandbox = bubblewrap(requireProgram('bwrap'), false)
  const host: Runtime = {
    sandbox,
    sandboxPolicy: {
      hidden: outermost([...places.map(realPath), ...options.hidden]),
      tools: [],
      mentioned: [],
      allow: [],
    },
    store,
    setupConfig: { root: task.root, env: {}, copies: [], sealed: [] },
    signal,
    onActivity: (activity) => onProgress?.({ type: 'doing', activity }),
  }
  const grader = {
    runtime: host,
    chain: chain.project.plan.chain,
    start: chain.start,
    sealed: new Map(),
    suites: [],
    suitesByCommand: new Map(),
    surface: new TestSurface([], store),
    installations: new Installations(host),
    roundLimitMs,
  } as unknown as GradingContext
  const reaches = task.steps.map(({ agent }) => agent.reach)
  const hosts = reaches.includes('public') ? undefined : [...new Set([...agentConfig.record.hosts, ...reaches.flat()])]
  return { grader, seal: { isolation: 'enforced', sandbox }, host, hosts }
}

/** The parts of an attempt that a task has its own of. */
export function createTaskParts(
  task: LoadedTask,
  agentConfig: AgentConfig,
  work: string,
  attempt: Pick<Attempt, 'grader' | 'recorder' | 'workdir'>,
) {
  const { grader, recorder, workdir: desk } = attempt
  const warn = (message: string) => recorder.onProgress({ type: 'warning', message })
  const { state } = recorder
  const agents = new AgentContainer(
    { task, host: grader.runtime, work, warn },
    state.started.start.tree,
    desk,
    agentConfig.hosts,
  )
  const scripts = new TaskScripts(agents, state)
  const workspace = new TaskWorkspace(agents, scripts, agentConfig, state)
  return { workspace, scripts, gradings: createTaskGrader({ ...attempt, agents }) }
}
