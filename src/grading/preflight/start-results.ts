import { runsOnlyLinters } from '../../runners/index.js'
import type { Failure, StartResults } from '../../store/index.js'
import { CannotRunError, formatDuration } from '../../support/index.js'
import {
  groupByOutcome,
  groupIds,
  hasProblem,
  listSuiteFiles,
  requiredSuites,
  runTestsOn,
  type SuiteResults,
  suiteFor,
  suiteLabel,
  testsWith,
  viewTree,
} from '../../test-environment/index.js'
import { failureGist } from '../../test-results/index.js'
import type { GradingContext } from '../context.js'
import { findTestCommandParts, runAlways } from '../delivered/always.js'
import { runRedAlways } from '../delivered/red-always.js'
import { describeCauses } from '../failures/condense-failures.js'
import { suiteFailure } from '../failures/report-failures.js'
import { ensureServed } from '../failures/unrunnable.js'
import { namedTestFiles } from '../required/step-test-files.js'
import { composeTrees, prepareForAlways, prepareForChecks, prepareLayers } from '../trees/grading-trees.js'
import { tryEndToEndSuites } from './end-to-end-trial.js'
import { explainRedTests } from './red-tests/explain.js'

/** Runs `setup`, `build`, the suite and `always` on the start tree. `always` lists the commands that already fail. */
export async function testStartTree(context: GradingContext) {
  const trees = await composeTrees(context)
  const prepared = await prepareForChecks(context, trees)
  await prepared.start()
  ensureServed(prepared)
  if (prepared.buildFailure) {
    throw new CannotRunError(
      `The plan's build fails before any step: \`${context.settings.build}\` ${prepared.buildFailure}\nMend it, or take \`build\` out of the plan if the tests do not need it.`,
    )
  }
  const suites = requiredSuites({ suites: context.suites })
  const results = await runTestsOn(prepared, { whole: suites.filter(({ mayBeLeftOut }) => !mayBeLeftOut) })
  if (results.timedOut) {
    const limit = formatDuration(prepared.limitMs)
    throw new CannotRunError(
      `The suite did not finish within ${limit} before any step. Set \`check-timeout\` or \`suite\` in the plan.`,
    )
  }
  const { cures = [], halt } = context.hiddenTestsOnly ? {} : await explainRedTests(prepared, results)
  const leftOut = await tryEndToEndSuites(prepared, suites, results)
  const { passed, failed, skipped } = groupByOutcome(results)
  const problems = results.problems.map(({ file, message }) => ({ file, message }))
  const parts = context.hiddenTestsOnly ? [] : await findTestCommandParts(context)
  const always = await runAlways(context, trees, { parts, failingAtStart: { failed, problems } })
  const commands = parts.map(({ command }) => command)
  const red = always.failures.filter(({ test }) => !commands.includes(test))
  const redAlways = await readRedAlways(context, red)
  const whyDead = whyNoTestPasses(context, results, leftOut[0]?.reason)
  const startResults = await runCommittedTests(context, {
    suites: suites.map(suiteLabel).filter((label) => !leftOut.some(({ suite }) => suite === label)),
    ...(leftOut.length > 0 && { leftOut }),
    passed,
    failed,
    problems,
    skipped,
    held: {},
    rewritten: [...prepared.tampered],
    parts: commands.filter((command) => !always.failures.some(({ test }) => test === command)),
    ...(redAlways && { redAlways }),
    ...(whyDead && { whyDead }),
    ...(halt && { halt }),
    slowestMs: Math.max(prepared.slowestMs, always.slowestMs),
  })
  return {
    startResults,
    always: red,
    redCauses: [...describeCauses(failuresIn(results)), ...cures],
  }
}

/** The errors of the linters in `always` that fail. Another command may be a gate, and a benchmark's chain excuses none. */
async function readRedAlways(context: GradingContext, failures: Failure[]) {
  const project = viewTree(context.runtime.store, context.startFiles)
  const commands: string[] = []
  for (const command of context.settings.always.filter((each) => failures.some(({ test }) => test === each)))
    if (await runsOnlyLinters(command, project)) commands.push(command)
  if (commands.length === 0 || context.hiddenTestsOnly) return undefined
  const prepared = await prepareForAlways(context, await composeTrees(context))
  return (await runRedAlways(prepared, Object.fromEntries(commands.map((command) => [command, {}])))).stillRed
}

function failuresIn(results: SuiteResults): Failure[] {
  return [
    ...results.problems.map(({ file = 'the run', message, details }) => suiteFailure(file, details ?? message)),
    ...testsWith(results, 'failed').map(({ id, message = 'failed' }) => suiteFailure(id, message)),
  ]
}

/** If the project has tests and none passes, what the first of them says. */
function whyNoTestPasses(context: GradingContext, results: SuiteResults, whyLeftOut?: string): string | undefined {
  const hasTests = results.tests.size > 0 || listSuiteFiles(context, context.startFiles).length > 0
  if (!hasTests || testsWith(results, 'passed', 'flaky').length > 0) return undefined
  const problems = results.problems.map(
    ({ file, message, details }) => `${file ?? 'the runner'}: ${details ?? message}`,
  )
  const tests = [...results.tests.values()].map(
    ({ id, outcome, message = '' }) => `${id} ${outcome === 'skipped' ? 'was skipped' : 'failed'}: ${message}`,
  )
  const [cause = whyLeftOut] = [...problems, ...tests]
  return cause && failureGist(cause, 500)
}

/** A committed test file that a check names is sealed, but those of its tests that pass already are still the suite's. */
async function runCommittedTests(context: GradingContext, startResults: StartResults): Promise<StartResults> {
  const named = new Set(context.chain.steps.flatMap((step) => namedTestFiles(context, step).map(({ file }) => file)))
  const isOfSuite = (file: string) => named.has(file) && suiteFor(context, file)?.required
  let committed = Object.entries(context.start.committed).filter(([file]) => isOfSuite(file))
  // Again without those that are dropped, since the rest must stand without them.
  while (committed.length > 0) {
    const held = Object.fromEntries(committed)
    const files = committed.map(([file]) => file)
    const prepared = await prepareLayers({ ...context, startResults }, { extraSealed: held }, { isQuick: true })
    const results = await runTestsOn(prepared, { files })
    const passed = testsWith(results, 'passed').filter(({ file }) => files.includes(file))
    const isSound = (file: string) => passed.some((test) => test.file === file) && !hasProblem(results, file)
    if (prepared.buildFailure) break
    if (files.every(isSound)) return { ...startResults, held, passed: { ...startResults.passed, ...groupIds(passed) } }
    committed = committed.filter(([file]) => isSound(file))
  }
  return startResults
}
