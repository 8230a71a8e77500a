import type { Step } from '../../plan/index.js'
import type { Failure, PreStepResults } from '../../store/index.js'
import { groupIds, idSet, listIds, runTests, type SuiteResults, type TestsToRun } from '../../test-environment/index.js'
import { createCheckContext, hasFailed } from '../checks/run-checks.js'
import type { GradeRequest, GradingContext } from '../context.js'
import type { CheckRun } from '../preflight/preview.js'
import { prepareBaseTree, tryChecks } from '../preflight/probe.js'
import type { GradingTrees } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'

const mostRunsBefore = 5

/** Baselines and browser QA have their own ways of telling chance from proof. */
function withRepeatableChecks(step: Step): Step {
  return { ...step, checks: step.checks.filter(({ kind }) => kind === 'tests' || kind === 'command') }
}

/** How long to repeat a probe for, where there is no agent's round to do it in. */
export const briefDeadline = (): AbortSignal => AbortSignal.timeout(20_000)

/**
 * Runs a step's failing checks again on the tree that it starts from, until `stop`. One that passes even once can no
 * longer verify the step. It gives `probe` itself if none did.
 */
export async function repeatProbe(
  first: GradingContext,
  assignment: GradeRequest,
  probe: PreStepResults,
  stop: AbortSignal,
): Promise<PreStepResults> {
  const hasFailedCommand = probe.failedChecks.some((index) => assignment.step.checks[index]?.kind === 'command')
  if (!hasFailedCommand && listIds(probe.failed).length + probe.broken.length === 0) return probe
  const host = { ...first.runtime, signal: AbortSignal.any([first.runtime.signal, stop]) }
  const step = withRepeatableChecks(assignment.step)
  const sitting = createCheckContext(assignment, 'before', step.id)
  let known = probe
  try {
    const { grader, stage } = await prepareBaseTree({ ...first, runtime: host }, assignment)
    for (let run = 1; run < mostRunsBefore && !stop.aborted; run++)
      known = withPasses(known, assignment.step, await tryChecks(grader, stage, step, assignment.startResults, sitting))
  } catch (error) {
    if (!stop.aborted || first.runtime.signal.aborted) throw error
  }
  return known
}

function withPasses(probe: PreStepResults, step: Step, { results, judged }: CheckRun): PreStepResults {
  const known = new Set([...idSet(probe.passed), ...(probe.passedCases ?? [])])
  const tests = [...results.tests.values()].filter(({ id, outcome }) => /passed|flaky/.test(outcome) && !known.has(id))
  const commands = judged
    .filter(({ check }) => probe.failedChecks.includes(step.checks.indexOf(check)))
    .flatMap(({ cases }) => cases.filter((each) => !hasFailed(each) && !known.has(each.name)))
  if (tests.length + commands.length === 0) return probe
  return {
    ...probe,
    passed: groupIds([...listIds(probe.passed), ...tests]),
    passedCases: [...(probe.passedCases ?? []), ...commands.map(({ name }) => name)],
  }
}

/**
 * Runs the checks that would verify a step once more, just as they ran when they failed before it. `wanted` is how its
 * tests have passed already, beside the whole suite.
 */
export async function confirmProof(
  grader: GradingContext,
  assignment: GradeRequest,
  { layout, wanted, proof }: { layout: GradingTrees; wanted: TestsToRun; proof: string[] },
): Promise<Failure[]> {
  const step = withRepeatableChecks(assignment.step)
  const sitting = createCheckContext(assignment, 'own', step.id)
  // A new stage, since the first run may have written to the dependencies.
  const stage = await prepareForChecks(grader, layout, assignment.startResults)
  const { results, judged } = await tryChecks(grader, stage, step, assignment.startResults, sitting)
  const failures = judged
    .flatMap(({ cases }) => cases.filter(hasFailed))
    .map(({ name, failure }) => ({ test: name, step: step.id, message: `passed once, and then failed:\n${failure}` }))
  const passes = ({ tests }: SuiteResults, id: string) => tests.get(id)?.outcome === 'passed'
  const failed = proof.filter((id) => !passes(results, id))
  if (failed.length === 0) return failures

  // A test that needs others to run before it is proof only if it failed beside them too.
  const again = await runTests(grader, stage, wanted)
  const before = await prepareBaseTree(grader, assignment)
  const earlier = await runTests(before.grader, before.stage, wanted)
  for (const id of failed.filter((each) =>
    again.tests.has(each) ? passes(earlier, each) || !passes(again, each) : results.tests.has(each),
  )) {
    const message = `passed beside the other tests, but fails when its file is run alone:\n${results.tests.get(id)?.message ?? ''}`
    failures.push({ test: id, step: step.id, message: message.trim() })
  }
  return failures
}
