import type { Step } from '../chain/chain.js'
import type { Failure, Probe } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { hasFailed, sittingOf } from './checks.js'
import { groupIds, idSet, listIds } from './ids.js'
import { stageBefore, tryChecks } from './probe.js'
import { type Results, runTests, type Wanted } from './run-tests.js'
import type { Stage } from './stage.js'

const mostRunsBefore = 5

/** Baselines and browser QA have their own ways of telling chance from proof. */
function withRepeatableChecks(step: Step): Step {
  return { ...step, checks: step.checks.filter(({ kind }) => kind === 'tests' || kind === 'command') }
}

/**
 * Runs a step's failing checks again on the tree that it starts from, for as long as `isWanted`. One that passes even
 * once can no longer verify the step.
 */
export async function repeatProbe(
  first: Grader,
  assignment: Assignment,
  probe: Probe,
  isWanted: () => boolean,
): Promise<Probe> {
  const step = withRepeatableChecks(assignment.step)
  const hasFailedCommand = probe.failedChecks.some((index) => assignment.step.checks[index]?.kind === 'command')
  if (!hasFailedCommand && listIds(probe.failed).length + probe.broken.length === 0) return probe
  const { grader, stage } = await stageBefore(first, assignment)
  const known = new Set([...idSet(probe.passed), ...(probe.passedCases ?? [])])
  const failedCommands = new Set(probe.failedChecks.map((index) => assignment.step.checks[index]))
  for (let run = 1; run < mostRunsBefore && isWanted(); run++) {
    const sitting = sittingOf(assignment, 'before', step.id)
    const { results, judged } = await tryChecks(grader, stage, step, assignment.survey, sitting)
    const tests = [...results.tests.values()].filter(
      ({ id, outcome }) => /passed|flaky/.test(outcome) && !known.has(id),
    )
    const commands = judged.filter(({ check, cases }) => failedCommands.has(check) && !cases.some(hasFailed))
    if (tests.length + commands.length === 0) continue
    const passed = [...listIds(probe.passed), ...tests]
    const passedCases = [
      ...(probe.passedCases ?? []),
      ...commands.flatMap(({ cases }) => cases.map(({ name }) => name)),
    ]
    probe = { ...probe, passed: groupIds(passed), passedCases }
    for (const { id } of tests) known.add(id)
    for (const { check } of commands) failedCommands.delete(check)
  }
  return probe
}

/**
 * Runs the checks that would verify a step once more, just as they ran when they failed before it. `wanted` is how its
 * tests have passed already, beside the whole suite.
 */
export async function confirmProof(
  grader: Grader,
  assignment: Assignment,
  { stage, wanted, proof }: { stage: Stage; wanted: Wanted; proof: string[] },
): Promise<Failure[]> {
  const step = withRepeatableChecks(assignment.step)
  const sitting = sittingOf(assignment, 'own', step.id)
  const { results, judged } = await tryChecks(grader, stage, step, assignment.survey, sitting)
  const failures = judged
    .flatMap(({ cases }) => cases.filter(hasFailed))
    .map(({ name, failure }) => ({ test: name, step: step.id, message: `passed once, and then failed:\n${failure}` }))
  const passes = ({ tests }: Results, id: string) => tests.get(id)?.outcome === 'passed'
  const failed = proof.filter((id) => !passes(results, id))
  if (failed.length === 0) return failures

  // A test that needs others to run before it is proof only if it failed beside them too.
  const again = await runTests(grader, stage, wanted)
  const before = await stageBefore(grader, assignment)
  const earlier = await runTests(before.grader, before.stage, wanted)
  for (const id of failed.filter((each) =>
    again.tests.has(each) ? passes(earlier, each) || !passes(again, each) : results.tests.has(each),
  )) {
    const message = `passed beside the other tests, but fails when its file is run alone:\n${results.tests.get(id)?.message ?? ''}`
    failures.push({ test: id, step: step.id, message: message.trim() })
  }
  return failures
}
