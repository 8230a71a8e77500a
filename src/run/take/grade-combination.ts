import { relative } from 'node:path'
import { acceptedSteps, buildOutline, type ProgressOptions } from '../../engine/index.js'
import { type CombinedWork, emptyVerdict, gradeCombinedWork } from '../../grading/index.js'
import {
  collectSecrets,
  createRunMask,
  maskEvent,
  openGrading,
  type Project,
  storeSealedFiles,
} from '../../project/index.js'
import {
  type ChainOutline,
  captureStart,
  listChangedPaths,
  type OutlineStep,
  type Start,
  Store,
  type Verdict,
} from '../../store/index.js'
import { InputError } from '../../support/index.js'
import { checkRunners } from '../check-runners.js'
import { type Run, storePath } from '../run-folder.js'
import type { AcceptedWork } from './steps-to-take.js'

export interface CombinationToGrade {
  head: string | undefined
  /** The commit that holds the user's branch and the work. */
  tip: string
  /** The steps whose checks must pass. Those of steps that the branch has already are required only where they still do. */
  required: AcceptedWork[]
}

/** Whether the run has graded this very tree, under the plan as it now stands. Without a plan, only the tree is compared. */
export async function isGradedAlready(
  { folder, state }: Run,
  project: Project | undefined,
  tip: string,
): Promise<boolean> {
  const { root, plan } = state.started
  const differing = await listChangedPaths(root, acceptedSteps(state).at(-1)?.commit ?? tip, tip)
  if (differing.some((path) => path !== relative(root, plan))) return false
  if (!project) return true
  const [then, now] = [state.launch.outline, await readOutline(project, new Store(storePath(folder)))]
  const isUnchanged = (step: OutlineStep) => (findInOutline(now, step) ?? step).keys.checks === step.keys.checks
  const accepted = then.steps.filter(({ id }) => acceptedSteps(state).some(({ step }) => step === id))
  return now.settingsKey === then.settingsKey && accepted.every(isUnchanged)
}

export async function gradeCombination(
  { folder, state }: Run,
  project: Project,
  { head, tip, required }: CombinationToGrade,
  options: ProgressOptions,
): Promise<Pick<Verdict, 'failures' | 'notes'>> {
  const { root, plan } = project
  // The run's own store has the files that its checks saved, such as browser replays.
  const store = new Store(storePath(folder))
  const outline = await readOutline(project, store)
  refuseNewAnswers(required, outline, (old, now) => now.words?.some((words) => !old.words?.includes(words)) ?? false)
  const plannedAs = (step: OutlineStep) => plan.chain.steps.find(({ id }) => id === findInOutline(outline, step)?.id)
  const brought = required.flatMap(({ step, verdict }) => {
    const planned = plannedAs(step)
    const haveChecksChanged = writtenChecksKeyOf(findInOutline(outline, step) ?? step) !== writtenChecksKeyOf(step)
    return planned ? [{ step: planned, verdict, haveChecksChanged }] : []
  })
  const isMerged = ({ id }: OutlineStep) =>
    state.kept.some(({ step, isProvisional }) => step === id && !isProvisional) &&
    !required.some(({ step }) => step.id === id)
  const work: CombinedWork = {
    tree: (await captureStart(root, store, project, tip)).tree,
    brought,
    merged: state.launch.outline.steps.filter(isMerged).flatMap((step) => plannedAs(step) ?? []),
    removedTests: required.flatMap(({ verdict }) => [...verdict.retired, ...(verdict.suite?.removed ?? [])]),
    runStart: state.started.start.tree,
    linters: [...(state.surveyed?.survey.parts ?? []), ...required.flatMap(({ verdict }) => verdict.linters ?? [])],
  }

  const start = head ? await captureStart(root, store, project, head) : await emptyStart(store)
  const roundLimitMs = state.launch.limits.timeoutMs
  const context = await openGrading(project, store, start, { ...options, checkRunners, roundLimitMs })
  const graded = await gradeCombinedWork(context, work).finally(context[Symbol.dispose])
  const failing = required.filter(({ step }) => graded.failures.some((failure) => failure.step === plannedAs(step)?.id))
  refuseNewAnswers(failing, outline, (old, now) => old.answers !== now.answers)
  const unplanned = required.filter(({ step }) => step.checks?.length && !plannedAs(step))
  graded.notes.push(
    ...unplanned.map(({ step }) => `Step ${step.id} is no longer in the plan, so its checks did not run.`),
  )
  return maskEvent({ ...emptyVerdict(), ...graded }, createRunMask(folder, collectSecrets(project, {})))
}

type Keys = OutlineStep['keys']

/** A resume would redo such a step, and work that has been taken must be reverted before it can be taken again. */
function refuseNewAnswers(work: AcceptedWork[], outline: ChainOutline, isNew: (old: Keys, now: Keys) => boolean): void {
  const found = work.find(({ step }) => isNew(step.keys, (findInOutline(outline, step) ?? step).keys))
  if (found)
    throw new InputError(
      `Step ${found.step.id} has a new answer that its work may not meet. Run \`tieoff resume\` first.`,
    )
}

/** Answers have no say in which tests a verdict requires. */
const writtenChecksKeyOf = ({ keys }: OutlineStep) => keys.written ?? keys.checks

async function readOutline(project: Project, store: Store): Promise<ChainOutline> {
  return buildOutline(project, await storeSealedFiles(project, store), false)
}

/** A step of the run in today's plan, where it may have been renumbered. */
function findInOutline({ steps }: ChainOutline, { id, keys }: OutlineStep): OutlineStep | undefined {
  const equal = steps.filter((step) => step.keys.request === keys.request)
  return equal.find((step) => step.id === id) ?? equal[0]
}

async function emptyStart(store: Store): Promise<Start> {
  return { tree: await store.write(new Map()), ignores: {}, submodules: [], committed: {} }
}
