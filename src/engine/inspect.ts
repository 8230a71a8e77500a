import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { personTasksOf, type Step } from '../chain/chain.js'
import type { Plan } from '../chain/plan.js'
import type { GradingContext } from '../grading/assignment.js'
import { listIds } from '../grading/ids.js'
import { type Preflight, preflight } from '../grading/preflight.js'
import { testStartTree } from '../grading/survey.js'
import { gradeWithoutHistory } from '../grading/without-history.js'
import type { Seal } from '../sandbox/seal.js'
import type { Start } from '../store/events.js'
import { resolveCommit } from '../store/repository.js'
import { captureCheckout, captureStart } from '../store/start.js'
import { projectFolder } from '../store/state-folder.js'
import { Store } from '../store/store.js'
import { describeApproval, statusOf, type Verdict } from '../store/verdict.js'
import { removePath } from '../support/paths.js'
import { chooseLimits } from './flags.js'
import { openGradingContext } from './grader.js'
import { createProjectMask, maskEvent } from './mask.js'
import { recordCheckoutLeftOut } from './mending.js'
import type { ProgressOptions } from './progress.js'
import { findStep, openProject, type Project } from './project.js'
import type { AcceptedStatus } from './state.js'

/** Lends a grader that belongs to no run. */
export async function withGrader<T>(
  project: Project,
  watcher: ProgressOptions & { agentCommand?: string },
  startOf: (store: Store) => Promise<Start>,
  use: (grader: GradingContext, seal: Seal) => Promise<T>,
): Promise<T> {
  const parent = join(projectFolder(project.root), 'passing')
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  const store = new Store(mkdtempSync(join(parent, 'store-')))
  try {
    const roundLimitMs = chooseLimits({}, project.plan.chain.settings).timeoutMs
    const { grader, seal } = await openGradingContext(project, store, await startOf(store), {
      ...watcher,
      roundLimitMs,
    })
    return await use(grader, seal).finally(() => grader.installations.close())
  } finally {
    removePath(store.folder)
  }
}

export interface PlanValidation {
  project: Project
  seal: Seal
  preflight: Preflight
}

/** Does all that a run does before it calls the agent. */
export async function validatePlan(
  root: string,
  plan: Plan,
  from: string | undefined,
  watcher: ProgressOptions = {},
): Promise<PlanValidation> {
  const project = await openProject(root, plan)
  const startOf = (store: Store) => captureStart(root, store, project, from)
  return withGrader(project, watcher, startOf, async (grader, seal) => ({
    project,
    seal,
    preflight: await preflight(grader),
  }))
}

export interface StepVerification {
  step: string
  status: AcceptedStatus | 'failed' | 'waiting'
  verdict: Verdict
  /** What is still for a person to check. */
  tasks: string[]
}

/**
 * Grades the working tree as one step's work on top of a commit, with every earlier step's checks in force. Those of
 * them that need a person are taken as approved, unless `isUnapproved`.
 */
export async function verifyStep(
  root: string,
  plan: Plan,
  typed: string,
  { from, isUnapproved = false }: { from?: string; isUnapproved?: boolean },
  watcher: ProgressOptions = {},
): Promise<StepVerification> {
  const project = await openProject(root, plan)
  const { steps } = plan.chain
  const step = findStep(steps, typed, ({ id }) => id)
  const startOf = async (store: Store) => {
    if (from !== undefined || (await resolveCommit(root, 'HEAD')))
      return captureStart(root, store, project, from ?? 'HEAD')
    return { tree: await store.write(new Map()), ignores: {}, submodules: [], committed: {} }
  }
  return withGrader(
    project,
    watcher,
    async (store) => ({ ...(await startOf(store)), submodules: [] }),
    async (grader) => {
      const { store } = grader.runtime
      const files = await captureCheckout(root, store, project.isLeftOut)
      const tree = await store.write(files)
      const { survey } = await testStartTree(grader)
      const { verdict } = await gradeWithoutHistory(grader, {
        step,
        startResults: survey,
        base: grader.start.tree,
        tree,
        hasPerson: true,
        leftOut: await recordCheckoutLeftOut(store, project, { base: grader.start.tree, tree }),
      })
      const red = listIds(survey.failed).map(({ id }) => id)
      if (red.length > 0)
        verdict.notes.push(`Failing at ${from ?? 'HEAD'} already, and so not required: ${red.slice(0, 10).join(', ')}`)
      const earlier = tasksBefore(steps, step)
      if (!isUnapproved) verdict.notes.push(...earlier.map((task) => `Taken as approved by a person: ${task}`))
      const mask = createProjectMask(project, {})
      const tasks = [...(isUnapproved ? earlier : []), ...personTasksOf(step), ...doubtsOf(verdict)]
      return {
        step: step.id,
        status: tasks.length > 0 && verdict.failures.length === 0 ? 'waiting' : statusOf(verdict),
        verdict: maskEvent(verdict, mask),
        tasks: tasks.map(mask),
      }
    },
  )
}

/** What the steps before this one ask of a person, apart from those that have been replaced. */
function tasksBefore(steps: Step[], step: Step): string[] {
  const before = steps.slice(0, steps.indexOf(step))
  const replaced = new Set([...before, step].flatMap(({ replaces }) => replaces.steps))
  return before
    .filter(({ id }) => !replaced.has(id))
    .flatMap((earlier) => personTasksOf(earlier).map((task) => `${task} (step ${earlier.id})`))
}

function doubtsOf({ needsApproval, needsPerson }: Verdict): string[] {
  const edits = needsApproval && describeApproval(needsApproval)
  return [edits, needsPerson].flatMap((question) => question ?? [])
}
