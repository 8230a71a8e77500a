import type { Failure, Files, StartResults } from '../../store/index.js'
import { CannotRunError, formatDuration } from '../../support/index.js'
import { groupIds, runTests, suiteFor } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { runAlways } from '../delivered/always.js'
import { partsOfTestCommand } from '../delivered/test-command-parts.js'
import { describeDeadSuite } from '../delivered/unguarded.js'
import { ensureServed } from '../failures/outages.js'
import { namedTestFiles } from '../required/step-test-files.js'
import { composeTrees } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'

/** Runs `setup`, `build`, the suite and `always` on the start tree. `always` lists the commands that already fail. */
export async function testStartTree(grader: GradingContext): Promise<{ survey: StartResults; always: Failure[] }> {
  const start = await grader.runtime.store.files(grader.start.tree)
  const layout = await composeTrees(grader, { snapshot: start, frozen: start, steps: [], extraSealed: {} })
  const stage = await prepareForChecks(grader, layout, undefined)
  await stage.use(async () => {})
  ensureServed(stage)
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
  const having = (...outcomes: string[]) =>
    groupIds([...results.tests.values()].filter(({ outcome }) => outcomes.includes(outcome)))
  const red = { failed: having('failed'), problems: results.problems.map(({ file, message }) => ({ file, message })) }
  const rewritten = [...stage.tampered]
  const tests = [...results.tests.values()]
  const hasTests = tests.length > 0 || [...start.keys()].some((path) => whole.some((suite) => suite.isTestFile(path)))
  const isDead = hasTests && tests.every(({ outcome }) => outcome === 'failed' || outcome === 'skipped')
  const causes = tests.map(
    ({ id, outcome, message = '' }) => `${id} ${outcome === 'skipped' ? 'was skipped' : 'failed'}: ${message}`,
  )
  const parts = grader.hiddenTestsOnly ? [] : await partsOfTestCommand(grader)
  const always = await runAlways(grader, layout, red, { parts })
  const commands = parts.map(({ command }) => command)
  const survey: StartResults = {
    suites: whole.map(({ name, dir }) => (dir ? `${name} in ${dir}` : name)),
    passed: having('passed', 'flaky'),
    ...red,
    skipped: having('skipped'),
    held: {},
    rewritten,
    parts: commands.filter((command) => !always.failures.some(({ test }) => test === command)),
    ...(isDead && { whyDead: describeDeadSuite(red, causes) }),
    slowestMs: Math.max(stage.slowestMs, always.slowestMs),
  }
  return {
    survey: await withHeldTests(grader, start, survey),
    always: always.failures.filter(({ test }) => !commands.includes(test)),
  }
}

/** A committed test file that a check names is sealed, but those of its tests that pass already are still the suite's. */
async function withHeldTests(grader: GradingContext, start: Files, survey: StartResults): Promise<StartResults> {
  const named = new Set(grader.chain.steps.flatMap((step) => namedTestFiles(grader, step).map(({ file }) => file)))
  let held = Object.entries(grader.start.committed).filter(
    ([file]) => named.has(file) && suiteFor(grader, file)?.required,
  )
  // Again without those that are dropped, since the rest must stand without them.
  while (held.length > 0) {
    const files = held.map(([file]) => file)
    const layout = await composeTrees(grader, {
      snapshot: start,
      frozen: start,
      steps: [],
      extraSealed: Object.fromEntries(held),
    })
    const stage = await prepareForChecks(grader, layout, survey, { isQuick: true })
    const { tests, problems } = await runTests(grader, stage, { whole: [], files })
    const passed = [...tests.values()].filter(({ file, outcome }) => outcome === 'passed' && files.includes(file))
    const isSound = (file: string) =>
      passed.some((test) => test.file === file) && !problems.some((problem) => (problem.file ?? file) === file)
    if (stage.buildFailure) break
    if (files.every(isSound))
      return { ...survey, held: Object.fromEntries(held), passed: { ...survey.passed, ...groupIds(passed) } }
    held = held.filter(([file]) => isSound(file))
  }
  return survey
}
