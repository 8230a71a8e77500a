import { dirname } from 'node:path'
import type { ProgressOptions } from '../../engine/index.js'
import { isChainFolder, isHarborTask } from '../../plan/index.js'
import { findRoot, type Store } from '../../store/index.js'
import { InputError, Interrupted, isWithin, realPath } from '../../support/index.js'
import { resolveUserPaths } from '../attempt/hidden-paths.js'
import { describeTaskVariables } from '../harbor/task/load.js'
import { type AgentConfig, inspectAgent, withGranted } from './agents.js'
import { type Arm, resolveArm } from './arms.js'
import { findChains, type LoadedChain, loadChain } from './chains.js'
import type { AgentDesign, Design } from './design.js'

/** The chains, agents and arms of a design, read and checked. */
export interface Axes {
  chains: LoadedChain[]
  agentConfigs: AgentConfig[]
  arms: Arm[]
}

export async function loadAxes(
  design: Design,
  store: Store,
  options: ProgressOptions,
  inspect = inspectAgent,
): Promise<Axes> {
  const arms = design.arms.map((arm) => resolveArm(arm, design.attempts ?? 1))
  const paths = findChains(design.paths)
  const granted = resolveUserPaths(design.lend)
  resolveUserPaths(design.hide)
  options.onProgress?.({ type: 'doing', activity: 'looking at the agents' })
  const inspected = await Promise.all((await resolveScriptFolders(design, paths)).map((agent) => inspect(agent)))
  const agentConfigs = inspected.flat().map((agentConfig) => withGranted(agentConfig, granted))
  const chains: LoadedChain[] = []
  for (const path of paths) {
    if (options.signal?.aborted) throw new Interrupted()
    options.onProgress?.({ type: 'doing', activity: `reading chain ${chains.length + 1} of ${paths.length}` })
    chains.push(await loadChain(path, store, design.out, design))
  }
  const axes = { chains, arms, agentConfigs }
  requireReferences(axes)
  const tasks = chains.flatMap(({ task }) => task ?? [])
  const use = { isSolved: userOfReferences(axes) !== undefined, runsHere: !design.temporal }
  for (const message of [...describeTaskVariables(tasks, use), ...agentWarnings(axes, design)])
    options.onProgress?.({ type: 'warning', message })
  return axes
}

/** In a plan's own repository, a relative path names a script of the project, which the workspace has too. */
async function resolveScriptFolders({ agents }: Design, paths: string[]): Promise<AgentDesign[]> {
  const roots = await Promise.all(
    paths.filter((path) => !isChainFolder(path) && !isHarborTask(path)).map((path) => findRoot(dirname(path))),
  )
  const isInProject = (folder?: string) => folder && roots.some((root) => isWithin(realPath(folder), root))
  return agents.map((agent) => (isInProject(agent.folder) ? { ...agent, folder: undefined } : agent))
}

/** The agent or arm that uses the reference solutions, if any does. */
function userOfReferences({ arms, agentConfigs }: Axes): string | undefined {
  if (agentConfigs.some(({ design }) => design.agent === 'oracle')) return 'The agent oracle'
  const arm = arms.find(({ policy }) => policy.startFrom === 'reference')
  return arm && `The arm ${arm.name}`
}

function requireReferences(axes: Axes): void {
  const unsolved = axes.chains.find(
    ({ references, task }) => !references && !task?.steps.every(({ solution }) => solution),
  )
  const user = userOfReferences(axes)
  if (!unsolved || !user) return
  throw new InputError(
    `${user} needs a reference solution for each step, which ${unsolved.path} lacks. Leave it out, or ${unsolved.task ? 'add solution/solve.sh' : 'use a mined chain'}.`,
  )
}

function agentWarnings({ arms, agentConfigs }: Axes, { budget }: Design): string[] {
  const isContinuous = arms.some(({ policy }) => policy.conversation === 'continuous')
  return agentConfigs.flatMap(({ record: { name }, agent }) => [
    ...(agent && !agent.resumes && isContinuous
      ? [`${name} cannot go on with a conversation, so in a continuous arm it keeps only its home from step to step.`]
      : []),
    ...(agent?.isOpaque && budget !== undefined ? [`${name} reports no cost, so the budget cannot stop it.`] : []),
  ])
}
