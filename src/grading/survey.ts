import type { Failure, Survey } from '../store/verdict.js'
import { formatDuration } from '../support/duration.js'
import { CannotRunError } from '../support/errors.js'
import { runAlways } from './always.js'
import type { Grader } from './assignment.js'
import { groupIds } from './ids.js'
import { layOut } from './layout.js'
import { runTests } from './run-tests.js'
import { checkStage } from './stages.js'

/** Runs `setup`, `build`, the suite and `always` on the start tree. `always` lists the commands that already fail. */
export async function surveyStart(grader: Grader): Promise<{ survey: Survey; always: Failure[] }> {
  const start = await grader.host.store.files(grader.start.tree)
  const layout = await layOut(grader, start, start, [])
  const stage = await checkStage(grader, layout, undefined)
  await stage.enter(async () => {})
  if (stage.buildFailure) {
    throw new CannotRunError(
      `The plan's build fails before any step: \`${grader.chain.settings.build}\` ${stage.buildFailure}`,
    )
  }
  const whole = grader.suites.filter(({ required }) => required)
  const results = await runTests(grader, stage, { whole, files: [] })
  if (results.timedOut) {
    const limit = formatDuration(stage.limitMs)
    throw new CannotRunError(
      `The suite did not finish within ${limit} before any step. Set \`check-timeout\` or \`suite\` in the plan.`,
    )
  }
  const always = await runAlways(grader, layout)
  const having = (...outcomes: string[]) =>
    groupIds([...results.tests.values()].filter(({ outcome }) => outcomes.includes(outcome)))
  const survey: Survey = {
    suites: whole.map(({ name, dir }) => (dir ? `${name} in ${dir}` : name)),
    passed: having('passed', 'flaky'),
    failed: having('failed'),
    skipped: having('skipped'),
    problems: results.problems.map(({ file, message }) => ({ file, message })),
    slowestMs: Math.max(stage.slowestMs, always.slowestMs),
  }
  return { survey, always: always.failures }
}
