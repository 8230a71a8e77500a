import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { AttemptState } from '../engine/index.js'
import {
  type BacklogSteps,
  backlogAsBegun,
  backlogFileIn,
  backlogReaderVersion,
  type OpenBacklog,
  type Plan,
  parsePlan,
  planLikeness,
  type ReadingOptions,
  readAsBegun,
  readBacklog,
  readPlanText,
  writePlan,
} from '../plan/index.js'
import { findRoot } from '../store/index.js'
import { isFolder } from '../support/index.js'
import { detectProjectSettings } from './detect-settings.js'

/** The plan or backlog at `path`, or else `CHAIN.md` in the current folder or at the top of the repository. */
export async function findPlan(cwd: string, path?: string): Promise<{ root: string; plan: Plan }> {
  const root = await findRoot(cwd)
  const usual = [cwd, root].map((folder) => join(folder, 'CHAIN.md'))
  const chosen =
    path === undefined ? (usual.find((file) => existsSync(file)) ?? join(cwd, 'CHAIN.md')) : resolve(cwd, path)
  // A folder that has a plan may have the backlog too that the plan was written from.
  const inFolder = isFolder(chosen) && !existsSync(join(chosen, 'CHAIN.md')) ? backlogFileIn(chosen) : undefined
  return { root, plan: await readPlanOrBacklog(inFolder ?? chosen, root, { cwd }) }
}

/** Reads a plan, or a backlog as the plan that `init` would write in `cwd`, unless its settings were `detected` before. */
export async function readPlanOrBacklog(
  path: string,
  root: string,
  { cwd = root, detected }: { cwd?: string; detected?: Plan['detected'] },
): Promise<Plan> {
  const text = readPlanText(path)
  const backlog = backlogIn(text, path, root)
  if (!backlog) return parsePlan(text, path, root)
  return planOfBacklog(
    backlog,
    detected ?? (await detectProjectSettings(root, { cwd }, { backlog, path })).settings,
    path,
    root,
  )
}

/** The plan of a run that has begun, as it now stands. A backlog keeps the settings that were detected at the start. */
export function readPlanOfRun({ started, launch }: AttemptState): Plan {
  const { plan: path, root, detected, reader } = started
  const text = readPlanText(path)
  if (detected && reader !== backlogReaderVersion) {
    const backlog = backlogAsBegun(launch.outline, text, path, root)
    return readAsBegun(launch.outline, (options) => planOfBacklog(backlog, detected, path, root, options))
  }
  const backlog = detected && backlogIn(text, path, root)
  if (backlog) return planOfBacklog(backlog, detected, path, root)
  return readAsBegun(launch.outline, (options) => parsePlan(text, path, root, options))
}

function backlogIn(text: string, path: string, root: string): OpenBacklog | undefined {
  return planLikeness(text, path) === 'none' ? readBacklog(text, path, root) : undefined
}

function planOfBacklog(
  backlog: BacklogSteps,
  settings: Record<string, unknown>,
  path: string,
  root: string,
  options?: ReadingOptions,
): Plan {
  const instructions = [settings.instructions, ...backlog.context].filter(Boolean).join('\n\n')
  const plan = parsePlan(writePlan(backlog.title, { ...settings, instructions }, backlog.steps), path, root, options)
  // Lines of the plan's text would mean nothing to someone who has only the backlog.
  const lineOf = (id?: string) => backlog.steps.find((step) => step.id === id)?.line ?? 1
  const { steps } = plan.chain
  const problems = plan.problems.map((problem) => ({
    ...problem,
    line: lineOf(steps.find(({ line }) => line === problem.line)?.id),
  }))
  return {
    ...plan,
    chain: { ...plan.chain, steps: steps.map((step) => ({ ...step, line: lineOf(step.id) })) },
    problems: [...backlog.warnings, ...problems],
    detected: { ...settings },
  }
}
