// Wrappers for a suite that make the real grader quicker when it proves a mined step.
import { posix } from 'node:path'
import { z } from 'zod'
import type { Suite, SuiteRun, TestSelection } from '../../runners/index.js'
import type { TestRef } from '../../test-environment/index.js'
import type { CommitRange } from '../steps/commit-range.js'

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
export function narrowRuns(files: string[], own: TestRef[], order: TestRef[]) {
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
