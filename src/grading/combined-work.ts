import type { Step } from '../plan/index.js'
import { type Failure, type Files, suiteOwner, type TreeId, type Verdict } from '../store/index.js'
import { someOf } from '../support/index.js'
import { listIds, testsWith } from '../test-environment/index.js'
import { createCheckContext, hasFailed } from './checks/run-checks.js'
import {
  emptyVerdict,
  type GradeRequest,
  type GradingContext,
  type KeptStep,
  startGrading,
  stepsInForce,
} from './context.js'
import { grade } from './grade.js'
import { judgeMergedStep } from './merged-steps.js'
import { emptyProbe, runOwnChecks } from './preflight/probe.js'
import { testStartTree } from './preflight/start-results.js'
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
  const { startResults, always } = await testStartTree(opened)
  const redCommands = always.map(({ test }) => test)
  const context = {
    ...opened,
    startResults,
    chain: { ...opened.chain, steps: [...opened.chain.steps, wholeWork] },
    settings: { ...opened.settings, always: opened.settings.always.filter((each) => !redCommands.includes(each)) },
  }
  const request: GradeRequest = { step: wholeWork, base: context.start.tree, kept: [], startResults }
  for (const step of work.merged)
    request.kept.push({
      step: step.id,
      tree: request.base,
      verdict: await judgeMergedStep(context, { ...request, step }),
    })
  const files = findMergedDeliveries(work, await context.runtime.store.files(work.tree))
  for (const { step, verdict, haveChecksChanged } of work.brought) {
    const required = haveChecksChanged ? verdictWithoutResults(context, step) : verdict
    request.kept.push({ step: step.id, tree: work.tree, verdict: requirementsOf(required, files) })
  }

  // A person has approved the work's edits to tests already.
  const verdict = await grade(context, request, {
    tree: work.tree,
    probe: emptyProbe(),
    mayReview: true,
    mayBeUnchanged: true,
  })
  const excused = [...redCommands, ...(await findBrokenByBranch(context, request, work, verdict.failures))]
  const failures = [
    ...verdict.failures.filter(({ test }) => !excused.includes(test)),
    ...findNewlyLostTests(verdict, work),
  ]
  const red = [...new Set([...listIds(startResults.failed).map(({ id }) => id), ...excused])]
  const notes =
    red.length > 0 ? [`Failing on your branch without the work, and so not required: ${someOf(red, 5)}`] : []
  return { failures, notes }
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
