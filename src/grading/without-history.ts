import type { Step } from '../plan/index.js'
import type { TreeId, Verdict } from '../store/index.js'
import { suiteFor } from '../test-environment/index.js'
import {
  type GradeRequest,
  type GradingContext,
  type KeptStep,
  stepsBefore,
  type TestedContext,
  testsAtStart,
} from './context.js'
import type { WorkHistory } from './faults/work-faults.js'
import { grade } from './grade.js'
import { briefDeadline, emptyPrecheck, precheck, repeatPrecheck } from './preflight/precheck.js'
import type { OwnedInput } from './probes/select-inputs.js'
import { type StepTestFile, stepTestFiles, verdictWithoutResults } from './required/step-test-files.js'

export interface WorkWithoutHistory extends WorkHistory, Pick<GradeRequest, 'step' | 'base' | 'startResults'> {
  tree: TreeId
  /** Whether a person is there to approve the agent's edits to tests, and to be told what verifies the step. */
  hasPerson?: boolean
  probes?: OwnedInput[]
}

/**
 * Grades a tree as one step's work where no journal tells what the earlier steps found, as `verify`, the miner and an
 * exported task must. The checks of all those steps are in force.
 */
export async function gradeWithoutHistory(opened: GradingContext, work: WorkWithoutHistory) {
  const { step, startResults, base, tree } = work
  const context = { ...opened, startResults }
  const kept: KeptStep[] = []
  const requestFor = (each: Step): GradeRequest => ({ step: each, base, kept: [...kept], startResults })
  for (const earlier of stepsBefore(context, step)) {
    const verdict = changesRequirements(context, earlier)
      ? await precheckAndGrade({ ...context, hiddenTestsOnly: true }, requestFor(earlier), { tree })
      : verdictWithoutResults(context, earlier)
    kept.push({ step: earlier.id, tree, verdict: { ...verdict, failures: [] } })
  }
  return { verdict: await precheckAndGrade(context, requestFor(step), work), kept }
}

async function precheckAndGrade(
  context: GradingContext,
  request: GradeRequest,
  { tree, leftOut, probes, hasPerson = false }: Pick<WorkWithoutHistory, 'tree' | 'leftOut' | 'probes' | 'hasPerson'>,
): Promise<Verdict> {
  // A mined step lists its tests, so a precheck has nothing to add.
  const prechecked = request.step.ledger ? emptyPrecheck() : await precheck(context, request)
  const repeated = hasPerson ? await repeatPrecheck(context, request, prechecked, briefDeadline()) : prechecked
  return grade(context, request, {
    tree,
    leftOut,
    probes,
    precheck: repeated,
    mayReview: hasPerson,
    mayBeUnchanged: hasPerson,
  })
}

/** Whether only a grading can tell what a step requires from then on. Otherwise that is every test in its files. */
function changesRequirements(context: TestedContext, step: Step): boolean {
  if (step.ledger) return false
  const others = context.chain.steps.filter((other) => other !== step).flatMap((other) => stepTestFiles(context, other))
  const shared = [...testsAtStart(context).flatMap(Object.keys), ...others.map(({ file }) => file)]
  // The report of any other command may name no files.
  const isDriven = (file: string) => suiteFor(context, file)?.runner !== undefined
  const isPlain = ({ file, only }: StepTestFile) => only === undefined && !shared.includes(file) && isDriven(file)
  return step.replaces.patterns.length > 0 || !stepTestFiles(context, step).every(isPlain)
}
