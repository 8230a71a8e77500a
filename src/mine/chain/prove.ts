import { posix } from 'node:path'
import { z } from 'zod'
import { applyPatch } from '../../engine/index.js'
import { type GradingContext, gradeWithoutHistory, testStartTree } from '../../grading/index.js'
import { readChainFolder, type Step, testFilesOf } from '../../plan/index.js'
import { openChainFolder, openGrading } from '../../project/index.js'
import type { Suite, SuiteRun, TestSelection } from '../../runners/index.js'
import type { Verdict } from '../../store/index.js'
import { type TestRef, wrapSuites } from '../../test-environment/index.js'
import { EnvironmentPool } from '../environment/pool.js'
import type { CommitRange } from '../steps/commit-range.js'
import type { MinedStep } from './build-steps.js'

/** What the real grader made of one step's reference, and of no work at all. */
export interface StepProof {
  step: MinedStep
  reference: Verdict
  noWork: Verdict
}

/** Reads the draft folder back as a benchmark would, and grades each step twice. */
export async function proveChain(range: CommitRange, mined: MinedStep[], onStep: () => void): Promise<StepProof[]> {
  const { testRunner, trees, progress } = range
  const { store } = trees
  const runs = await Promise.all(mined.map(async ({ span }) => testRunner.run('finding', await trees.of(span.end))))
  const plan = await readChainFolder(range.draftFolder)
  plan.chain.settings.checkTimeoutMs = testRunner.limitMs
  const { project, start } = await openChainFolder(plan, store)
  await testRunner.pool.close()
  const options = { signal: progress.signal, onProgress: progress.onProgress, roundLimitMs: testRunner.limitMs }
  await using pool = new EnvironmentPool(range.options.jobs, () => openGrading(project, store, start, options))
  const references = [start.tree]
  for (const { reference } of plan.chain.steps) {
    const base = references.at(-1) as string
    references.push(await pool.use(({ sealed }) => applyPatch(store, sealed.get(reference?.patch ?? '') ?? '', base)))
  }
  const { startResults } = await pool.use((context) =>
    testStartTree(wrapSuites(context, cacheRuns(range, ['start', start.tree], true))),
  )
  const proveStep = async (context: GradingContext, step: Step, index: number): Promise<StepProof> => {
    const minedStep = mined[index] as MinedStep
    const [base, tree] = references.slice(index, index + 2) as [string, string]
    const key = [plan.folder.surface, base, tree, plan.folder.commits[step.id]]
    const narrow = narrowRuns(testFilesOf(step), minedStep.own, [...(runs[index]?.tests.values() ?? [])])
    const forNoWork = wrapSuites(wrapSuites(context, cacheRuns(range, ['no work', key], false)), narrow)
    const noWork = await gradeWithoutHistory(forNoWork, { step, startResults, base, tree: base })
    const forReference = wrapSuites(context, cacheRuns(range, ['reference', key], true))
    const reference = await gradeWithoutHistory(forReference, { step, startResults, base, tree })
    onStep()
    return { step: minedStep, reference: reference.verdict, noWork: noWork.verdict }
  }
  const proofs = plan.chain.steps.map((step, index) => pool.use((context) => proveStep(context, step, index)))
  return await Promise.all(proofs)
}

// The wrappers for a suite that follow make the real grader quicker when it proves a mined step.

const suiteRun = z.custom<SuiteRun>((value) => z.object({ kind: z.literal('ran') }).safeParse(value).success)

/**
 * `trees` is a key for the code and the tests. The grader repeats a run to excuse a flaky test, and unless
 * `allowsRepeats` is set such a repeat gets the cached result.
 */
export function cacheRuns({ cache, testRunner, progress }: CommitRange, trees: unknown, allowsRepeats: boolean) {
  let count = 0
  return (suite: Suite): Suite => ({
    ...suite,
    run(execContext, selection) {
      const selected = allowsRepeats ? [selection.all || selection.files, count++] : selection.tests
      const key = ['proof', testRunner.key, trees, suite.name, suite.dir, selected]
      const compute = async (): Promise<SuiteRun> => {
        const run = await progress.timeRun('proof', () => suite.run(execContext, selection))
        if (run.kind !== 'ran') return run
        // A title may hold the checkout's path, which is another one next time.
        const tests = run.report.tests.map((test) => ({ ...test, id: test.id.replaceAll(execContext.root, '.') }))
        return { ...run, report: { ...run.report, tests } }
      }
      // A time-out or a missing runner may not happen again in the next `tieoff mine`.
      return cache.getOrCompute(key, suiteRun, compute, ({ kind }) => (kind === 'ran' ? 'disk' : 'memory'))
    },
  })
}

/** Leaves out what cannot change whether a step's `own` tests fail. `order` is how the whole suite ran on its reference. */
function narrowRuns(files: string[], own: TestRef[], order: TestRef[]) {
  const firstOwn = order.findIndex(({ id }) => own.some((test) => test.id === id))
  const narrow = ({ runner, canRun }: Suite, selection: TestSelection): TestSelection | undefined => {
    if (runner?.isolation === 'file') return { all: false, files: files.filter(canRun) }
    if (runner?.isolation === 'folder') {
      const folders = files.map(posix.dirname)
      const beside = order.map(({ file }) => file).filter((file) => folders.includes(posix.dirname(file)))
      return { all: false, files: [...new Set([...files, ...beside])].filter(canRun) }
    }
    // In one process, any earlier test may leave behind just what a later one lacks.
    const tests = order.slice(0, firstOwn + 1).map(({ id }) => id)
    return runner?.selectsTests ? { ...selection, tests } : undefined
  }
  return (suite: Suite): Suite => ({
    ...suite,
    async run(execContext, selection) {
      const narrower = narrow(suite, selection)
      const run = narrower && (await suite.run(execContext, narrower))
      // One failure is proof enough. A pass says nothing of the step's later tests.
      const isUndecided =
        narrower?.tests &&
        run?.kind === 'ran' &&
        run.report.tests.some(({ id, outcome }) => id === order[firstOwn]?.id && outcome !== 'failed')
      return run && !isUndecided ? run : suite.run(execContext, selection)
    },
  })
}
