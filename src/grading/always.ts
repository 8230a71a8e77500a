import { type Failure, type Survey, suiteOwner } from '../store/verdict.js'
import type { Grader } from './assignment.js'
import { runChecks } from './checks.js'
import type { Layout } from './layout.js'
import { alwaysStage } from './stages.js'

/** Runs the plan's `always` commands on the tree just as the agent left it. */
export async function runAlways(
  grader: Grader,
  layout: Layout,
  survey?: Survey,
): Promise<{ failures: Failure[]; slowestMs: number }> {
  const checks = grader.chain.settings.always.map((command) => ({ kind: 'command' as const, command, keeps: true }))
  if (checks.length === 0) return { failures: [], slowestMs: 0 }
  const stage = await alwaysStage(grader, layout, survey)
  const judged = await runChecks(grader, stage, checks, { moment: 'own', owner: suiteOwner, base: grader.start.tree })
  const failures = judged
    .flatMap(({ cases }) => cases)
    .flatMap(({ name, failure }) => (failure === undefined ? [] : { test: name, step: suiteOwner, message: failure }))
  if (stage.buildFailure)
    failures.unshift({ test: `build: ${grader.chain.settings.build}`, step: suiteOwner, message: stage.buildFailure })
  return { failures, slowestMs: stage.slowestMs }
}
