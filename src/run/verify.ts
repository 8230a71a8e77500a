import type { AcceptedStatus, ProgressOptions } from '../engine/index.js'
import { gradeWithoutHistory, type Preflight, preflight, testStartTree } from '../grading/index.js'
import { type Plan, personTasksOf, type Step } from '../plan/index.js'
import { createProjectMask, findStep, maskEvent, openProject, type Project, withGrader } from '../project/index.js'
import type { Seal } from '../sandbox/index.js'
import {
  captureCheckout,
  captureStart,
  describeApproval,
  resolveCommit,
  type Store,
  statusOf,
  type Verdict,
} from '../store/index.js'
import { listIds } from '../test-environment/index.js'
import { recordCheckoutLeftOut } from './hand-edits.js'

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
