import type { AcceptedStatus, ProgressOptions } from '../engine/index.js'
import { type GradingContext, gradeWithoutHistory, testStartTree } from '../grading/index.js'
import { keepsBehaviour, type Plan, personTasksOf, type Step } from '../plan/index.js'
import { createProjectMask, findStep, maskEvent, openProject, type Project, withGrading } from '../project/index.js'
import {
  captureStart,
  describeApproval,
  resolveCommit,
  type Start,
  type Store,
  statusOf,
  type Verdict,
} from '../store/index.js'
import { listIds } from '../test-environment/index.js'
import { checkRunners } from './check-runners.js'
import { recordCheckoutLeftOut, snapshotCheckout } from './hand-edits.js'
import { readProbesInForce, requireProbes } from './stored-probes.js'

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
  options: ProgressOptions = {},
): Promise<StepVerification> {
  const project = await openProject(root, plan)
  const { steps } = plan.chain
  const step = findStep(steps, typed, ({ id }) => id)
  requireProbes(project, [step.id])
  const storeBase = (store: Store) => captureBase(project, store, from)
  const grade = (context: GradingContext) => gradeCheckout(project, context, step, from)
  const verdict = await withGrading(project, { ...options, checkRunners }, storeBase, grade)
  const earlier = tasksBefore(steps, step)
  if (!isUnapproved) verdict.notes.push(...earlier.map((task) => `Taken as approved by a person: ${task}`))
  const mask = createProjectMask(project, {})
  const tasks = [...(isUnapproved ? earlier : []), ...personTasksOf(step), ...tasksOfVerdict(verdict)]
  return {
    step: step.id,
    status: tasks.length > 0 && verdict.failures.length === 0 ? 'waiting' : statusOf(verdict),
    verdict: maskEvent(verdict, mask),
    tasks: tasks.map(mask),
  }
}

/** What `tieoff verify --json` prints, and the library's `verify` returns. */
export function summarizeVerification({ step, status, verdict, tasks }: StepVerification) {
  const { failures, proof, flaky, notes } = verdict
  return { step, status, failures, proof, flaky, notes, tasks }
}

/** In a repository with no commit, all of the checkout is the work. */
async function captureBase(project: Project, store: Store, from: string | undefined): Promise<Start> {
  const { root } = project
  if (from === undefined && !(await resolveCommit(root, 'HEAD')))
    return { tree: await store.write(new Map()), ignores: {}, submodules: [], committed: {} }
  return { ...(await captureStart(root, store, project, from ?? 'HEAD')), submodules: [] }
}

async function gradeCheckout(project: Project, context: GradingContext, step: Step, from = 'HEAD'): Promise<Verdict> {
  const { store } = context.runtime
  const work = { base: context.start.tree, tree: await snapshotCheckout(store, project) }
  const { startResults } = await testStartTree(context)
  const leftOut = await recordCheckoutLeftOut(store, project, work)
  const probes = keepsBehaviour(step) ? readProbesInForce(project, step) : undefined
  const { verdict } = await gradeWithoutHistory(context, {
    step,
    startResults,
    ...work,
    hasPerson: true,
    leftOut,
    probes,
  })
  const red = listIds(startResults.failed).map(({ id }) => id)
  if (red.length > 0)
    verdict.notes.push(`Failing at ${from} already, and so not required: ${red.slice(0, 10).join(', ')}`)
  return verdict
}

/** What the steps before this one ask of a person, apart from those that have been replaced. */
function tasksBefore(steps: Step[], step: Step): string[] {
  const before = steps.slice(0, steps.indexOf(step))
  const replaced = new Set([...before, step].flatMap(({ replaces }) => replaces.steps))
  return before
    .filter(({ id }) => !replaced.has(id))
    .flatMap((earlier) => personTasksOf(earlier).map((task) => `${task} (step ${earlier.id})`))
}

function tasksOfVerdict({ needsApproval, needsPerson }: Verdict): string[] {
  const edits = needsApproval && describeApproval(needsApproval)
  return [edits, needsPerson].flatMap((question) => question ?? [])
}
