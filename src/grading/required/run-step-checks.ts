import { checkKindOf, isDrafted, type Step } from '../../plan/index.js'
import type { PreStepResults, Store, TreeId, Verdict } from '../../store/index.js'
import { type PreparedTree, testIdMatcher } from '../../test-environment/index.js'
import { createExampleRunner } from '../checks/example-runner.js'
import {
  type CheckResult,
  createCheckContext,
  type StepCheckContext,
  savedFilesKeyOf,
  shareCommandRuns,
} from '../checks/run-checks.js'
import { type Grading, stepsBefore, stepsInForce, withExamplesInForce } from '../context.js'
import type { RerunnableFailure } from '../failures/flaky.js'
import { type OwnedInput, selectInputs } from '../probes/select-inputs.js'

interface StepChecksRun extends Pick<Verdict, 'proof' | 'notes' | 'rewards' | 'findings' | 'sealed' | 'needsPerson'> {
  failures: RerunnableFailure[]
}

export interface GradedWork {
  tree: TreeId
  /** How the step's checks fared before the work. */
  precheck: PreStepResults
  /** What `keeps: behaviour` compares: the step's own probes, then those of the earlier steps. */
  probes?: OwnedInput[]
  /** Whether the plan's examiner was to write probes for this work, and could not. */
  hasExaminerFailed?: boolean
}

/** Runs the checks that are not test files: the step's own, then those of each earlier step that is in force. */
export async function runStepChecks(
  grading: Grading,
  prepared: PreparedTree,
  { precheck, tree, probes = [], hasExaminerFailed }: GradedWork,
  earlierSteps: Step[],
): Promise<StepChecksRun> {
  const run: StepChecksRun = { failures: [], proof: [], notes: [] }
  const runChecks = shareCommandRuns()
  const owners = [grading.step, ...earlierSteps]
  const examples = createExampleRunner(owners.flatMap((owner) => withExamplesInForce(grading, owner).checks))
  const work = { tree, probes: selectInputs(probes, stepsInForce(grading, grading.step)), hasExaminerFailed }
  for (const owner of owners) {
    const isOwn = owner === grading.step
    const checkContext = { ...createCheckContext(grading, isOwn ? 'own' : 'later', owner.id), ...(isOwn && { work }) }
    // A step retires nothing of a step that comes after it.
    const before = new Set(stepsBefore(grading, owner))
    const isRetired = testIdMatcher(owners.flatMap((other) => (before.has(other) ? [] : other.replaces.patterns)))
    const step = withExamplesInForce(grading, owner)
    for (const result of await runChecks(grading, prepared, step.checks, checkContext, examples)) {
      const { check, index } = result
      await addEvidence(run, result, checkContext, grading.runtime.store)
      for (const { name, failure, verifies } of result.cases) {
        if (checkKindOf(check).hasNamedCases && isRetired(name)) continue
        const failedBefore =
          verifies ??
          (precheck.failedChecks.includes(owner.checks.indexOf(check)) && !precheck.passedCases?.includes(name))
        const rerun = { step, index, name }
        if (failure !== undefined) run.failures.push({ test: name, step: owner.id, message: failure, rerun })
        else if (isOwn && failedBefore && !isDrafted(check)) run.proof.push(name)
      }
    }
  }
  return run
}

/** Adds what a check gave beside its cases. */
async function addEvidence(run: StepChecksRun, result: CheckResult, checkContext: StepCheckContext, store: Store) {
  const { check, rewards, findings, notes = [], seal = {} } = result
  if (rewards && checkContext.phase === 'own') run.rewards = { ...run.rewards, ...rewards }
  if (findings?.length) run.findings = [...(run.findings ?? []), ...findings]
  run.notes.push(...notes)
  if (result.needsPerson) run.needsPerson = result.needsPerson
  const key = savedFilesKeyOf(checkContext.owner, check)
  const files = { ...checkContext.sealed?.[key] }
  for (const [name, content] of Object.entries(seal)) files[name] = await store.add(content)
  if (Object.keys(files).length > 0) run.sealed = { ...run.sealed, [key]: files }
}
