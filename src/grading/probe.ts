import type { Step } from '../chain/chain.js'
import type { Files } from '../store/files.js'
import type { Probe, Survey } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { type Judged, runChecks } from './checks.js'
import { groupIds } from './ids.js'
import { frozenTree, layOut, stepsInForce } from './layout.js'
import { ownFilesOf } from './own-files.js'
import { type Results, runTests } from './run-tests.js'
import { checkStage } from './stages.js'

export interface Tried {
  results: Results
  judged: Judged[]
}

/** Runs one step's own checks on a tree, with the sealed files of `steps`. */
export async function tryChecks(
  grader: Grader,
  step: Step,
  survey: Survey,
  on: { files: Files; frozen: Files; steps: Step[] },
) {
  const stage = await checkStage(grader, await layOut(grader, on.files, on.frozen, on.steps), survey)
  const files = ownFilesOf(grader, step, survey).map(({ file }) => file)
  // Checks run even where the build fails, so that one which always passes is still seen to.
  const tried: Tried = {
    results: await runTests(grader, stage, { whole: [], files }),
    judged: await runChecks(grader, stage, step.checks),
  }
  return tried
}

/** Learns which of a step's checks fail on the tree that it starts from. Only those can verify it. */
export async function probe(grader: Grader, { step, base, kept, survey }: Assignment): Promise<Probe> {
  const on = {
    files: await grader.host.store.files(base),
    frozen: await frozenTree(grader, kept),
    steps: stepsInForce(grader, kept, step),
  }
  const { results, judged } = await tryChecks(grader, step, survey, on)
  const files = ownFilesOf(grader, step, survey).map(({ file }) => file)
  const tests = [...results.tests.values()]
  const having = (...outcomes: string[]) => groupIds(tests.filter(({ outcome }) => outcomes.includes(outcome)))
  const isBroken = (file: string) =>
    results.problems.some((problem) =>
      problem.file ? problem.file === file : problem.suite.canRun(file) && !tests.some((test) => test.file === file),
    )
  return {
    passed: having('passed', 'flaky'),
    failed: having('failed'),
    skipped: having('skipped'),
    broken: files.filter(isBroken),
    failedChecks: judged.filter(({ failure }) => failure !== undefined).map(({ index }) => index),
  }
}
