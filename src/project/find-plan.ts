import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type Plan, parsePlan, planLikeness, readBacklog, readPlanText, writePlan } from '../plan/index.js'
import { findRoot } from '../store/index.js'
import { detectProjectSettings } from './detect-settings.js'

/** The plan or backlog at `path`, or else `CHAIN.md` in the current folder or at the top of the repository. */
export async function findPlan(cwd: string, path?: string): Promise<{ root: string; plan: Plan }> {
  const root = await findRoot(cwd)
  const usual = [cwd, root].map((folder) => join(folder, 'CHAIN.md'))
  const chosen =
    path === undefined ? (usual.find((file) => existsSync(file)) ?? join(cwd, 'CHAIN.md')) : resolve(cwd, path)
  return { root, plan: await readPlanOrBacklog(chosen, root) }
}

/** Reads a plan, or a backlog as the plan that `init` would write. A resume gives the settings that its run began with. */
export async function readPlanOrBacklog(path: string, root: string, detected?: object): Promise<Plan> {
  const text = await readPlanText(path)
  const backlog = planLikeness(text, path) === 'none' ? readBacklog(text, path, root) : undefined
  if (!backlog) return parsePlan(text, path, root)
  const settings = detected ?? (await detectProjectSettings(root)).settings
  const plan = parsePlan(writePlan(backlog.title, settings, backlog.steps), path, root)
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
