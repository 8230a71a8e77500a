import { join } from 'node:path'
import { SetupFailed } from '../../../environment/index.js'
import {
  collectRequiredTests,
  composeTrees,
  type GradingContext,
  gradeWithoutHistory,
  testStartTree,
} from '../../../grading/index.js'
import { chooseLimits, folderProject, openGradingContext } from '../../../project/index.js'
import { type Failure, modeOf, type StartResults, suiteOwner } from '../../../store/index.js'
import { CannotRunError, emptyFolder } from '../../../support/index.js'
import { listIds } from '../../../test-environment/index.js'
import { testParts } from '../export/chain-record.js'
import { openJob, type VerifierJob } from './job.js'
import { asUngradable } from './ungradable.js'

/** A step passes when it has no failures. Each `step` is a name in the task, or the suite. */
export interface Score {
  failures: Failure[]
  passed: Omit<Failure, 'message'>[]
}

/** Lends the grader for a job's chain. */
export async function withJobGrader<T>(
  { folder }: VerifierJob,
  use: (grader: GradingContext) => Promise<T>,
): Promise<T> {
  const { record, store, root } = openJob(folder)
  const { chain, sealed, surface, isPinned, start } = record
  const project = folderProject({
    path: join(folder, testParts.record),
    chain,
    sealed: Object.keys(sealed),
    problems: [],
    folder: {
      ...{ root, surface, isPinned, repository: record.folder, startFiles: [], commits: {} },
      modeOf: (path) => modeOf(sealed[path] ?? ''),
    },
  })
  const roundLimitMs = chooseLimits({}, chain.settings).timeoutMs
  const { grader } = await openGradingContext(project, store, start, { roundLimitMs }).catch(asUngradable)
  return use(grader).finally(() => grader.installations.close())
}

/**
 * Grades a tree as a step's work, with every earlier step in force. A verifier is not told what those left or found, so
 * the start tree stands for the step's base.
 */
export async function scoreJob(grader: GradingContext, job: VerifierJob): Promise<Score> {
  const { survey } = await testStartTree(grader).catch(asUngradable)
  try {
    return await scoreAfter(survey, grader, job)
  } catch (error) {
    if (error instanceof SetupFailed) await installStart(grader).catch(asUngradable)
    throw error
  }
}

/** The work can print what an outage would. It is one only if the start tree, with nothing downloaded, fails too. */
async function installStart(grader: GradingContext): Promise<void> {
  const { runtime: host, start, installations } = grader
  const files = await host.store.files(start.tree)
  const { forSetup: source, graded } = await composeTrees(grader, {
    snapshot: files,
    frozen: files,
    steps: [],
    extraSealed: {},
  })
  emptyFolder(installations.downloads)
  const laid = await installations.checkOut(source, graded, { fresh: true })
  if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
}

async function scoreAfter(
  survey: StartResults,
  grader: GradingContext,
  { folder, step: id, tree }: VerifierJob,
): Promise<Score> {
  const { steps } = grader.chain
  const step = steps.find((each) => each.id === id)
  if (!step) throw new CannotRunError(`The chain has no step ${id}.`)
  const { verdict, kept } = await gradeWithoutHistory(grader, {
    step,
    startResults: survey,
    base: grader.start.tree,
    tree,
  })

  const { tests: required } = collectRequiredTests(survey, kept, steps.slice(0, kept.length + 1))
  // An excuse needs the tree that the step really started from, where the test may have been sound.
  const unexcused = (kept.length > 0 ? verdict.flaky : []).map((test) => ({
    test,
    step: required.get(test)?.owner ?? suiteOwner,
    message: 'did not pass every time',
  }))
  const failures = [...verdict.failures, ...unexcused]
  const failing = new Set(failures.map(({ test }) => test))
  const own = new Set([...listIds(verdict.tests).map((test) => test.id), ...verdict.proof])
  const others = failures.length > 0 ? [] : [...required.values()].filter((test) => !own.has(test.id))
  const { names } = openJob(folder).record
  const named = <T extends { step: string }>(each: T) => ({ ...each, step: names[each.step] ?? each.step })
  return {
    failures: failures.map(named),
    passed: [
      ...[...own].filter((test) => !failing.has(test)).map((test) => ({ test, step: id })),
      ...others
        .filter((test) => !verdict.retired.includes(test.id))
        .map((test) => ({ test: test.id, step: test.owner })),
    ].map(named),
  }
}
