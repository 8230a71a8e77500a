import { type Step, testChecksOf } from '../../plan/index.js'
import type { PreStepResults } from '../../store/index.js'
import { namesTest, runTestsOn, type TestRef } from '../../test-environment/index.js'
import { type Grading, stepsBefore, stepsInForce } from '../context.js'
import type { StepEdits } from '../protection/step-edits.js'
import { type GradingTrees, prepareLayers, sealedFilesInForce, type TreeLayers } from '../trees/grading-trees.js'
import { collectRequiredTests } from './required-tests.js'
import type { RequirementInputs } from './step-requirements.js'
import { stepTestFiles } from './step-test-files.js'

/** A step's work, under one version of the test surface. */
export interface SubmittedTrees {
  /** With the suites that this version calls for. */
  grading: Grading
  edits: StepEdits
  precheck: PreStepResults
  /** Whether the whole test surface is taken as the agent left it, for a person to approve. */
  isReviewed: boolean
  /** Whether the unapproved edits of earlier steps are taken back in it. */
  lacksEarlierEdits: boolean
  /** The paths of the test surface that are graded in the agent's version. */
  adopted: string[]
  layers: TreeLayers
  trees: GradingTrees
}

export async function gatherRequirementInputs(submitted: SubmittedTrees): Promise<RequirementInputs> {
  const { grading, edits, precheck, isReviewed, adopted, layers, trees } = submitted
  const { step, kept, startResults, surface, chain } = grading
  const steps = stepsInForce(grading, step)
  const earlier = collectRequiredTests(startResults, kept, steps)
  const ownFiles = stepTestFiles(grading, step)
  const notInForce = chain.steps.filter((other) => !steps.includes(other))

  /** Where another version of a file that `other` shares with the step is graded, runs its own to learn its tests. */
  const findTestsOf = async (other: Step): Promise<TestRef[]> => {
    const files = other.files
      .filter(({ from, to }) => grading.sealed.get(from) !== trees.sealed.get(to))
      .map(({ to }) => to)
      .filter((path) => ownFiles.some(({ file }) => file === path))
    if (files.length === 0) return []
    const withOtherLast = [...steps.filter((each) => each !== other), other]
    const { tests } = await runTestsOn(await prepareLayers(grading, { ...layers, steps: withOtherLast }), { files })
    return [...tests.values()].filter(({ id, file }) => files.includes(file) && !earlier.known.has(id))
  }
  // A newer version of a file holds the tests of the steps before it, even of those that were set aside.
  const foreign = new Set<string>()
  for (const other of stepsBefore(grading, step).filter((each) => notInForce.includes(each)))
    for (const { id } of await findTestsOf(other)) foreign.add(id)

  const sealedBefore = sealedFilesInForce(grading, stepsInForce(grading), startResults.held)
  // A test inside a source file moves with its code.
  const isChangedSource = (file: string) =>
    !grading.hiddenTestsOnly && !surface.has(file) && edits.changed.includes(file)
  return {
    step,
    startResults,
    earlier,
    ownFiles,
    precheck,
    isForeign: ({ id, file }) => foreign.has(id) || notInForce.some((other) => picksOut(other, file, id)),
    displaced: await findTestsOf(step),
    adopted: new Set(adopted.filter((path) => !trees.sealed.has(path))),
    lacksEarlierEdits: submitted.lacksEarlierEdits,
    renewed: new Set(step.files.map(({ to }) => to).filter((to) => trees.sealed.get(to) !== sealedBefore.get(to))),
    mayLoseTests: (file) => !trees.sealed.has(file) && (isReviewed || isChangedSource(file)),
    isFrozen: (file) => surface.has(file) && !trees.sealed.has(file),
    isInTree: (file) => trees.graded.has(file),
  }
}

/** Whether a step's checks pick a test out by name, rather than by its file. */
function picksOut(step: Step, file: string, id: string): boolean {
  if (step.required) return step.required.includes(id)
  return testChecksOf(step).some(({ only, files }) => only && files.includes(file) && namesTest(only, id))
}
