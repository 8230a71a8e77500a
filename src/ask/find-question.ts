import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { type AttemptState, hasSameRequest } from '../engine/index.js'
import type { Plan, Step } from '../plan/index.js'
import { findPlan, readEveryExamination, readExamination, readPlanOfRun } from '../project/index.js'
import { findRun, readRun } from '../run/index.js'
import { findRoot, projectFolder } from '../store/index.js'
import { InputError, readJson, writeJson } from '../support/index.js'
import type { StepQuestion } from './open-questions.js'
import { latestRunOf } from './plan-runs.js'

/** `plan` is a path, and `run` the id of a run whose plan is meant. */
export interface PlanChoice {
  plan?: string
  run?: string
}

export interface FoundQuestion extends StepQuestion {
  root: string
  plan: Plan
}

interface LikelyPlan {
  root: string
  plan: Plan
  /** That of the run by which it was chosen. */
  state?: AttemptState
}

const askedPlanFile = (root: string) => join(projectFolder(root), 'asked-plan.json')

export function rememberAskedPlan(root: string, plan: Plan): void {
  writeJson(askedPlanFile(root), { path: plan.path })
}

/** The chosen plan. With no choice: the default one, then that of the latest `ask`, then that of the latest run. */
export async function readLikelyPlans(cwd: string, choice: PlanChoice): Promise<LikelyPlan[]> {
  if (choice.plan !== undefined) return [await findPlan(cwd, choice.plan)]
  if (choice.run !== undefined) {
    const { state } = readRun(await findRun(cwd, choice.run))
    return [{ root: state.started.root, plan: readPlanOfRun(state), state }]
  }
  const root = await findRoot(cwd)
  const paths = [
    [cwd, root].map((folder) => join(folder, 'CHAIN.md')).find((path) => existsSync(path)),
    readJson(askedPlanFile(root), z.object({ path: z.string() }))?.path,
    latestRunOf(root)?.state.started.plan,
  ]
  const existing = [...new Set(paths)].filter((path) => path !== undefined && existsSync(path))
  return Promise.all(existing.map((path) => findPlan(cwd, path)))
}

/** A step's questions, answered or not. A run's report may show some that a later examination has replaced. */
export function questionsOfStep(root: string, plan: Plan, step: Step, state?: AttemptState): StepQuestion[] {
  const inRun = (state ?? latestRunOf(root, plan.path)?.state)?.launch.outline.steps.find(({ id }) => id === step.id)
  const questions = [
    ...(readExamination(root, plan, step)?.questions ?? []),
    ...((inRun && hasSameRequest(inRun, step) && inRun.questions) || []),
  ]
  return [...new Map(questions.map((question) => [question.id, { step, question }])).values()]
}

/** Undefined if no question has this id. One that was asked about an earlier wording of its request is refused. */
export function findQuestion(plans: LikelyPlan[], typed: string): FoundQuestion | undefined {
  const hasId = ({ id }: { id: string }) => id.toLowerCase() === typed.toLowerCase()
  for (const { root, plan, state } of plans) {
    const steps = plan.chain.steps.filter(({ id }) => typed.toLowerCase().startsWith(`${id.toLowerCase()}-`))
    const found = steps
      .flatMap((step) => questionsOfStep(root, plan, step, state))
      .find(({ question }) => hasId(question))
    if (found) return { root, plan, ...found }
  }
  const stored = plans.flatMap(({ root, plan }) => readEveryExamination(root, plan))
  const outdated = stored.flatMap(({ questions }) => questions).find(hasId)
  if (!outdated) return undefined
  throw new InputError(
    `The request of step ${outdated.step} has changed since question ${outdated.id} was asked. Run \`tieoff ask\` for its questions as it now stands.`,
  )
}
