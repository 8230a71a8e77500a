import type { Step } from '../../plan/index.js'
import type { Files, PreStepResults } from '../../store/index.js'
import { runTests, type TestRef } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { composeTrees, type GradingTrees, sealedFilesInForce, stepsInForce } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'
import { collectRequiredTests } from './required-tests.js'
import type { RequirementInputs } from './step-requirements.js'
import { picksOut, stepTestFiles } from './step-test-files.js'

/** A snapshot, and the test surface to grade it under. */
export interface Submission {
  snapshot: Files
  frozen: Files
  /** The paths at which `frozen` has the agent's version. */
  adopted: string[]
  /** Whether a person will see the agent's edits. */
  isReviewed: boolean
  /** The paths that the step has changed. */
  changed: string[]
  probe: PreStepResults
}

export async function gatherRequirementInputs(
  grader: GradingContext,
  assignment: GradeRequest,
  submission: Submission,
  layout: GradingTrees,
): Promise<RequirementInputs> {
  const { step, kept, startResults: survey } = assignment
  const steps = stepsInForce(grader, kept, step)
  const ledger = collectRequiredTests(survey, kept, steps)
  const ownFiles = stepTestFiles(grader, step, survey)
  const absent = grader.chain.steps.filter((other) => !steps.includes(other))

  /** Runs `other`'s version of the files that it shares with the step, where another version is laid, to name its tests. */
  const testsOf = async (other: Step): Promise<TestRef[]> => {
    const shared = other.files
      .filter(
        ({ from, to }) => ownFiles.some(({ file }) => file === to) && grader.sealed.get(from) !== layout.sealed.get(to),
      )
      .map(({ to }) => to)
    if (shared.length === 0) return []
    const last = [...steps.filter((each) => each !== other), other]
    const stage = await prepareForChecks(
      grader,
      await composeTrees(grader, { ...submission, steps: last, extraSealed: survey.held }),
      survey,
    )
    const { tests } = await runTests(grader, stage, { whole: [], files: shared })
    return [...tests.values()].filter(({ id, file }) => shared.includes(file) && !ledger.known.has(id))
  }
  // A newer version of a file holds the tests of the steps before it, even of those that were set aside.
  const foreign = new Set<string>()
  const position = (other: Step) => grader.chain.steps.indexOf(other)
  for (const other of absent.filter((each) => position(each) < position(step))) {
    for (const { id } of await testsOf(other)) foreign.add(id)
  }

  const laidBefore = sealedFilesInForce(grader, stepsInForce(grader, kept), survey.held)
  return {
    step,
    startResults: survey,
    earlier: ledger,
    ownFiles,
    probe: submission.probe,
    isForeign: ({ id, file }) => foreign.has(id) || absent.some((other) => picksOut(other, file, id)),
    displaced: await testsOf(step),
    adopted: new Set(submission.adopted.filter((path) => !layout.sealed.has(path))),
    renewed: new Set(step.files.map(({ to }) => to).filter((to) => layout.sealed.get(to) !== laidBefore.get(to))),
    // A test inside a source file moves with its code.
    mayLoseTests: (file) =>
      !layout.sealed.has(file) &&
      (submission.isReviewed ||
        (!grader.hiddenTestsOnly && !grader.surface.has(file) && submission.changed.includes(file))),
    isFrozen: (file) => grader.surface.has(file) && !layout.sealed.has(file),
    isInTree: (file) => layout.graded.has(file),
  }
}
