import { join } from 'node:path'
import { baselineRunner } from '../../../baseline/index.js'
import { SetupFailed } from '../../../environment/index.js'
import {
  collectRequiredTests,
  type GradingContext,
  gradeWithoutHistory,
  testStartTree,
} from '../../../grading/index.js'
import { chooseLimits, folderProject, type GradingOptions, openGrading } from '../../../project/index.js'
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

/** Opens a grading context on a job's chain. Dispose of it after. */
export async function openJobGrading({ folder }: VerifierJob, options: Pick<GradingOptions, 'adaptRuntime'> = {}) {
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
  // The export refuses every other kind of check that needs a runner from above grading/.
  const checkRunners = { baseline: async () => baselineRunner }
  return openGrading(project, store, start, { ...options, roundLimitMs, checkRunners }).catch(asUngradable)
}

/**
 * Grades a tree as a step's work, with every earlier step in force. A verifier is not told what those left or found, so
 * the start tree stands for the step's base.
 */
export async function scoreJob(grading: GradingContext, job: VerifierJob): Promise<Score> {
  const { startResults } = await testStartTree(grading).catch(asUngradable)
  try {
    return await gradeJob(grading, job, startResults)
  } catch (error) {
    if (error instanceof SetupFailed) await installStart(grading).catch(asUngradable)
    throw error
  }
}

/** The work can print what an outage would. It is one only if the start tree, with nothing downloaded, fails too. */
async function installStart({ startFiles, installations }: GradingContext): Promise<void> {
  emptyFolder(installations.downloads)
  const checkout = await installations.checkOut(startFiles, startFiles, { fresh: true })
  if (checkout.kind === 'failed') throw new SetupFailed(checkout.failure)
}

async function gradeJob(grading: GradingContext, job: VerifierJob, startResults: StartResults): Promise<Score> {
  const { folder, step: id, tree } = job
  const { steps } = grading.chain
  const step = steps.find((each) => each.id === id)
  if (!step) throw new CannotRunError(`The chain has no step ${id}.`)
  const { verdict, kept } = await gradeWithoutHistory(grading, { step, startResults, base: grading.start.tree, tree })

  const { tests: required } = collectRequiredTests(startResults, kept, steps.slice(0, kept.length + 1))
  // An excuse needs the tree that the step really started from, where the test may have been sound.
  const unexcused = (kept.length > 0 ? verdict.flaky : []).map((test) => ({
    test,
    step: required.get(test)?.owner ?? suiteOwner,
    message: 'did not pass every time',
  }))
  const failures = [...verdict.failures, ...unexcused]
  const failing = new Set(failures.map(({ test }) => test))
  const own = new Set([...listIds(verdict.tests).map((test) => test.id), ...verdict.proof])
  const isKept = (test: string) => !own.has(test) && !verdict.retired.includes(test)
  const others = failures.length > 0 ? [] : [...required.values()].filter((test) => isKept(test.id))
  const passed = [
    ...[...own].filter((test) => !failing.has(test)).map((test) => ({ test, step: id })),
    ...others.map((test) => ({ test: test.id, step: test.owner })),
  ]
  const { names } = openJob(folder).record
  const named = <T extends { step: string }>(each: T) => ({ ...each, step: names[each.step] ?? each.step })
  return { failures: failures.map(named), passed: passed.map(named) }
}
