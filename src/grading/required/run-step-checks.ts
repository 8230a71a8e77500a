import type { Step } from '../../plan/index.js'
import type { Failure, PreStepResults, Verdict } from '../../store/index.js'
import { type PreparedTree, testIdMatcher } from '../../test-environment/index.js'
import {
  type CheckResult,
  createCheckContext,
  type StepCheckContext,
  savedFilesKeyOf,
  shareCommandRuns,
} from '../checks/run-checks.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { FlakeCandidate } from '../failures/flaky.js'

export interface Found extends Failure {
  /** Set when the failure may turn out to be flaky. */
  suspect?: FlakeCandidate
}

interface Scene {
  stage: PreparedTree
  probe: PreStepResults
  /** The earlier steps whose checks are in force. */
  earlier: Step[]
}

type Outcome = Pick<Verdict, 'proof' | 'notes' | 'rewards' | 'findings' | 'sealed'> & { found: Found[] }

/** Runs the checks that are not test files: the step's own, then each earlier step's. */
export async function runStepChecks(grader: GradingContext, assignment: GradeRequest, scene: Scene): Promise<Outcome> {
  const { step } = assignment
  const { stage, probe, earlier } = scene
  const outcome: Outcome = { found: [], proof: [], notes: [] }
  const runChecks = shareCommandRuns()
  for (const owner of [step, ...earlier]) {
    const isOwn = owner === step
    const sitting = createCheckContext(assignment, isOwn ? 'own' : 'later', owner.id)
    const isRetired = testIdMatcher([step, ...earlier].flatMap((other) => patternsSince(grader, owner, other)))
    for (const judged of await runChecks(grader, stage, owner.checks, sitting)) {
      const { check, index } = judged
      await takeEvidence(grader, judged, sitting, outcome)
      for (const { name, failure, verifies } of judged.cases) {
        if (check.kind !== 'command' && isRetired(name)) continue
        const failedBefore = verifies ?? (probe.failedChecks.includes(index) && !probe.passedCases?.includes(name))
        const suspect = isOwn ? undefined : { step: owner, index, name }
        if (failure !== undefined) outcome.found.push({ test: name, step: owner.id, message: failure, suspect })
        else if (isOwn && failedBefore && !('drafted' in check && check.drafted)) outcome.proof.push(name)
      }
    }
  }
  return outcome
}

/** What `other` retires of `owner`'s cases: nothing, if it comes before it. */
function patternsSince({ chain: { steps } }: GradingContext, owner: Step, other: Step): string[] {
  return steps.indexOf(other) >= steps.indexOf(owner) ? other.replaces.patterns : []
}

/** Adds what a check gave beside its cases. */
async function takeEvidence(
  { runtime: host }: GradingContext,
  judged: CheckResult,
  sitting: StepCheckContext,
  outcome: Outcome,
): Promise<void> {
  const { check, rewards, findings, notes = [], seal = {} } = judged
  if (rewards && sitting.phase === 'own') outcome.rewards = { ...outcome.rewards, ...rewards }
  if (findings?.length) outcome.findings = [...(outcome.findings ?? []), ...findings]
  outcome.notes.push(...notes)
  const key = savedFilesKeyOf(sitting.owner, check)
  const files = { ...sitting.sealed?.[key] }
  for (const [name, content] of Object.entries(seal)) files[name] = await host.store.add(content)
  if (Object.keys(files).length > 0) outcome.sealed = { ...outcome.sealed, [key]: files }
}
