import type { Step } from '../plan/index.js'
import { type Failure, type Files, type StartResults, suiteOwner, type TreeId, type Verdict } from '../store/index.js'
import { someOf } from '../support/index.js'
import { filesOf, groupIds, idSet, listIds, requiredSuites, testsWith } from '../test-environment/index.js'
import { testId } from '../test-results/index.js'
import { createCheckContext, hasFailed } from './checks/run-checks.js'
import {
  emptyVerdict,
  type GradeRequest,
  type GradingContext,
  type KeptStep,
  startGrading,
  stepsInForce,
  type TestedContext,
} from './context.js'
import { grade } from './grade.js'
import { judgeMergedStep } from './merged-steps.js'
import { emptyPrecheck, runOwnChecks } from './preflight/precheck.js'
import { testStartTree } from './preflight/start-results.js'
import { findNewErrors, type RedCommand, redShellCommand } from './red-commands.js'
import { verdictWithoutResults } from './required/step-test-files.js'
import { prepareLayers } from './trees/grading-trees.js'

/** A run's accepted work, put on top of the user's branch. That branch is the context's start tree. */
export interface CombinedWork {
  tree: TreeId
  /** The steps that it brings, with the verdicts that accepted them. */
  brought: { step: Step; verdict: Verdict; haveChecksChanged: boolean }[]
  /** The steps that the branch has already. */
  merged: Step[]
  /** Tests that the run has let go, by the plan or with a person's approval. */
  removedTests: string[]
  /** The tree that the run started from. */
  runStart: TreeId
  /** The linters and type checks of the test command that the run has required. */
  linters: string[]
}

const wholeWork: Step = {
  id: 'the accepted work',
  request: '',
  buildsOn: [],
  foundation: false,
  checks: [],
  files: [],
  replaces: { steps: [], patterns: [] },
}

/** Grades all the work as one more step, under the checks of the steps that it is made of. */
export async function gradeCombinedWork(
  opened: GradingContext,
  work: CombinedWork,
): Promise<Pick<Verdict, 'failures' | 'notes'>> {
  const { startResults: onBranch, always } = await testStartTree(opened)
  const startResults = withoutExcusesFor(work, onBranch)
  const redAlways = always.map(({ test }) => test)
  const context = {
    ...opened,
    startResults,
    chain: { ...opened.chain, steps: [...opened.chain.steps, wholeWork] },
    settings: { ...opened.settings, always: opened.settings.always.filter((each) => !redAlways.includes(each)) },
  }
  const request: GradeRequest = { step: wholeWork, base: context.start.tree, kept: [], startResults }
  for (const step of work.merged) {
    const { verdict } = await judgeMergedStep(context, { ...request, step })
    request.kept.push({ step: step.id, tree: request.base, verdict })
  }
  const combined = await context.runtime.store.files(work.tree)
  const files = findMergedDeliveries(work, combined)
  for (const { step, verdict, haveChecksChanged } of work.brought) {
    const required = haveChecksChanged ? verdictWithoutResults(context, step) : verdict
    request.kept.push({ step: step.id, tree: work.tree, verdict: requirementsOf(required, files) })
  }

  // A person has approved the work's edits to tests already.
  const verdict = await grade(context, request, {
    tree: work.tree,
    precheck: emptyPrecheck(),
    mayReview: true,
    mayBeUnchanged: true,
  })
  const redCommands = [...redAlways.map(redShellCommand), ...listRedTestCommands(context, work)]
  const newErrors = await findNewErrors(opened, redCommands, combined)
  const excused = [...redAlways, ...(await findBrokenByBranch(context, request, work, verdict.failures))]
  const failures = [
    ...verdict.failures.filter(({ test }) => !excused.includes(test)),
    ...findNewlyLostTests(verdict, work),
    ...newErrors,
  ]
  const redNames = [
    ...listIds(startResults.failed).map(({ id }) => id),
    ...excused,
    ...redCommands.map(({ name }) => name),
  ]
  const red = [...new Set(redNames)].filter((name) => !failures.some(({ test }) => test === name))
  const notes =
    red.length > 0 ? [`Failing on your branch without the work, and so not required: ${someOf(red, 5)}`] : []
  return { failures, notes }
}

/** A test that the work has made pass is red on the branch for want of that work, which excuses nothing. */
function withoutExcusesFor({ brought }: CombinedWork, onBranch: StartResults): StartResults {
  const mended = brought.flatMap(({ verdict }) => listIds(verdict.suite?.added ?? {}))
  const [ids, files] = [new Set(mended.map(({ id }) => id)), filesOf(mended)]
  return {
    ...onBranch,
    failed: groupIds(listIds(onBranch.failed).filter(({ id }) => !ids.has(id))),
    problems: onBranch.problems.filter(({ file }) => file === undefined || !files.has(file)),
  }
}

/** What is red on the branch and has only an exit code: linters of the test command, and a suite that gives no report. */
function listRedTestCommands(context: TestedContext, { linters }: CombinedWork): RedCommand[] {
  const { failed, parts: passing = [] } = context.startResults
  const suites = requiredSuites(context)
  const redParts = suites
    .flatMap(({ parts = [] }) => parts)
    .filter(({ command, isLinter }) => isLinter && linters.includes(command) && !passing.includes(command))
  const redSuites = suites.filter(({ dir, name }) => idSet(failed).has(testId(dir, name)))
  return [
    ...redParts.map(({ command, run }) => ({ name: command, run })),
    ...redSuites.map(
      (suite): RedCommand => ({
        name: testId(suite.dir, suite.name),
        run: (execContext) => suite.run(execContext, { all: true, files: [] }),
      }),
    ),
  ]
}

/** Sealed tests that came onto the branch with the work and have been changed since. Their merged version counts. */
function findMergedDeliveries({ brought }: CombinedWork, combined: Files): string[] {
  const delivered = new Map(brought.flatMap(({ verdict }) => Object.entries(verdict.delivers ?? {})))
  return [...delivered].filter(([path, entry]) => combined.get(path) !== entry).map(([path]) => path)
}

/** Only what a verdict says of the step's own checks carries over. What it says of the suite was about another tree. */
function requirementsOf({ tests, retired, sealed }: Verdict, staleFiles: string[]): KeptStep['verdict'] {
  const current = Object.entries(tests).filter(([file]) => !staleFiles.includes(file))
  const suite = { added: {}, removed: [] }
  const stale = { checks: [], files: staleFiles, cases: [] }
  return { ...emptyVerdict(), tests: Object.fromEntries(current), retired, sealed, suite, stale }
}

/** The failing checks that need no work, since they passed where the run started, and that fail on the branch by itself. */
async function findBrokenByBranch(
  context: GradingContext,
  request: GradeRequest,
  work: CombinedWork,
  failures: Failure[],
) {
  const grading = startGrading(context, request)
  const steps = stepsInForce(grading)
  const failingSteps = steps.filter(({ id }) => failures.some(({ step }) => step === id))
  if (failingSteps.length === 0) return []
  const findPassing = async (tree: TreeId) => {
    const snapshot = await context.runtime.store.files(tree)
    const prepared = await prepareLayers(grading, { snapshot, steps, extraSealed: grading.startResults.held })
    const passing: string[] = []
    for (const step of failingSteps) {
      const run = await runOwnChecks(grading, prepared, step, createCheckContext(grading, 'before', step.id))
      const cases = run.checkResults.flatMap((result) => result.cases.filter((each) => !hasFailed(each)))
      passing.push(...testsWith(run.results, 'passed').map(({ id }) => id), ...cases.map(({ name }) => name))
    }
    return passing
  }
  const [onBranch, atRunStart] = [await findPassing(request.base), await findPassing(work.runStart)]
  return failures.map(({ test }) => test).filter((test) => atRunStart.includes(test) && !onBranch.includes(test))
}

/** The approvals did not cover tests that the branch has gained since. */
function findNewlyLostTests({ needsApproval, suite }: Verdict, { removedTests }: CombinedWork): Failure[] {
  const isLost = ({ test }: Failure) => suite?.removed.includes(test) && !removedTests.includes(test)
  const message = 'passes on your branch, and no longer runs with the work'
  return (needsApproval?.failures ?? []).filter(isLost).map(({ test }) => ({ test, step: suiteOwner, message }))
}
