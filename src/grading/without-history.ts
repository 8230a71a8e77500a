import type { Step } from '../plan/index.js'
import { runners } from '../runners/index.js'
import type { StartResults, TreeId, Verdict } from '../store/index.js'
import { suiteFor } from '../test-environment/index.js'
import { emptyVerdict, type GradeRequest, type GradingContext, type KeptStep } from './context.js'
import type { WorkHistory } from './faults/work-faults.js'
import { grade } from './grade.js'
import { emptyProbe, probe } from './preflight/probe.js'
import { briefDeadline, repeatProbe } from './required/confirm-proof.js'
import { type StepTestFile, stepTestFiles } from './required/step-test-files.js'

export interface WorkWithoutHistory extends WorkHistory {
  step: Step
  startResults: StartResults
  base: TreeId
  tree: TreeId
  /** Whether a person is there to approve the agent's edits to tests, and to be told what verifies the step. */
  hasPerson?: boolean
}

/**
 * Grades a tree as one step's work where no journal tells what the earlier steps found, as `verify`, the miner and an
 * exported task must. The checks of all those steps are in force.
 */
export async function gradeWithoutHistory(
  grader: GradingContext,
  work: WorkWithoutHistory,
): Promise<{ verdict: Verdict; kept: KeptStep[] }> {
  const { step, startResults: survey, base, tree } = work
  const { steps } = grader.chain
  const kept: KeptStep[] = []
  const assign = (each: Step): GradeRequest => ({ step: each, base, kept: [...kept], startResults: survey })
  for (const earlier of steps.slice(0, steps.indexOf(step))) {
    const tests = Object.fromEntries(stepTestFiles(grader, earlier, survey).map(({ file }) => [file, []]))
    const verdict = changesRequirements(grader, earlier, survey)
      ? await verdictOn({ ...grader, hiddenTestsOnly: true }, assign(earlier), { tree })
      : { ...emptyVerdict(), tests }
    kept.push({ step: earlier.id, tree, verdict: { ...verdict, failures: [] } })
  }
  return { verdict: await verdictOn(grader, assign(step), work), kept }
}

async function verdictOn(
  grader: GradingContext,
  assignment: GradeRequest,
  { tree, leftOut, hasPerson = false }: Pick<WorkWithoutHistory, 'tree' | 'leftOut' | 'hasPerson'>,
): Promise<Verdict> {
  // A mined step lists its tests, so a probe has nothing to add.
  const probed = assignment.step.ledger ? emptyProbe() : await probe(grader, assignment)
  const repeated = hasPerson ? await repeatProbe(grader, assignment, probed, briefDeadline()) : probed
  return grade(grader, assignment, { tree, leftOut, probe: repeated, mayReview: hasPerson })
}

/** Whether only a grading can tell what a step requires from then on. Otherwise that is every test in its files. */
function changesRequirements(grader: GradingContext, step: Step, survey: StartResults): boolean {
  if (step.ledger) return false
  const others = grader.chain.steps
    .filter((other) => other !== step)
    .flatMap((other) => stepTestFiles(grader, other, survey))
  const shared = [
    ...[survey.passed, survey.failed, survey.skipped].flatMap(Object.keys),
    ...others.map(({ file }) => file),
  ]
  // The report of any other command may name no files.
  const isDriven = (file: string) => runners.some(({ name }) => name === suiteFor(grader, file)?.name)
  const isPlain = ({ file, only }: StepTestFile) => only === undefined && !shared.includes(file) && isDriven(file)
  return step.replaces.patterns.length > 0 || !stepTestFiles(grader, step, survey).every(isPlain)
}
