import { asSuites } from '../runners/started-by.js'
import { type Failure, type Survey, suiteOwner } from '../store/verdict.js'
import type { Grader } from './assignment.js'
import { hasFailed, runChecks } from './checks.js'
import { idSet } from './ids.js'
import type { Layout } from './layout.js'
import { projectOf } from './project.js'
import type { Stage } from './stage.js'
import { alwaysStage } from './stages.js'

/** As much of the survey as is known before `always` has had its first run. */
type Red = Pick<Survey, 'failed' | 'problems'>

/** Runs the plan's `always` commands on the tree just as the agent left it. */
export async function runAlways(
  grader: Grader,
  layout: Layout,
  start: Survey | Red,
): Promise<{ failures: Failure[]; slowestMs: number }> {
  const checks = grader.chain.settings.always.map((command) => ({ kind: 'command' as const, command, keeps: true }))
  if (checks.length === 0) return { failures: [], slowestMs: 0 }
  const stage = await alwaysStage(grader, layout, 'slowestMs' in start ? start : undefined)
  const judged = await runChecks(grader, stage, checks, { moment: 'own', owner: suiteOwner, base: grader.start.tree })
  const failures: Failure[] = []
  if (stage.buildFailure)
    failures.push({ test: `build: ${grader.chain.settings.build}`, step: suiteOwner, message: stage.buildFailure })
  for (const { index, cases } of judged) {
    const failed = cases.find(hasFailed)
    if (!failed || (await failsOnlyOldTests(grader, stage, checks[index]?.command ?? '', start))) continue
    failures.push({ test: failed.name, step: suiteOwner, message: failed.failure ?? '' })
  }
  return { failures, slowestMs: stage.slowestMs }
}

/** What was red at the start is not required, so a command that runs it is judged by its report, not its exit code. */
async function failsOnlyOldTests(grader: Grader, stage: Stage, command: string, start: Red): Promise<boolean> {
  const red = new Set([...idSet(start.failed), ...start.problems.flatMap(({ file }) => file ?? [])])
  if (red.size === 0) return false
  const failed: string[] = []
  for (const suite of await asSuites(command, projectOf(grader.host.store, stage.files))) {
    const run = await stage.enter((site) => suite.run(site, { all: true, files: [] }))
    if (run.kind !== 'ran') return false
    const { tests, problems } = run.report
    failed.push(...tests.flatMap(({ id, outcome }) => (outcome === 'failed' ? id : [])))
    failed.push(...problems.map(({ file = '' }) => file))
  }
  return failed.length > 0 && failed.every((name) => red.has(name))
}
