import { posix } from 'node:path'
import { z } from 'zod'
import { applyPatch } from '../../engine/index.js'
import { type GradingContext, gradeWithoutHistory, testFilesOf, testStartTree } from '../../grading/index.js'
import { readChainFolder, type Step } from '../../plan/index.js'
import { openChainFolder, openGradingContext } from '../../project/index.js'
import type { Suite, SuiteRun, TestSelection } from '../../runners/index.js'
import type { Verdict } from '../../store/index.js'
import type { TestRef } from '../../test-environment/index.js'
import { Pool, quietly } from '../pool.js'
import type { CommitRange } from '../steps/commit-range.js'
import type { MinedStep } from './build-steps.js'

/** What the real grader made of one step's reference, and of no work at all. */
export interface StepProof {
  step: MinedStep
  reference: Verdict
  noWork: Verdict
}

const suiteRun = z.custom<SuiteRun>(
  (value) => z.object({ kind: z.enum(['ran', 'timed-out']) }).safeParse(value).success,
)

/** Reads the draft folder back as a benchmark would, and grades each step twice. */
export async function proveChain(context: CommitRange, mined: MinedStep[], onStep: () => void): Promise<StepProof[]> {
  const { testRunner } = context
  const { store } = context.trees
  const runs = await Promise.all(
    mined.map(async ({ span }) => testRunner.run('finding', await context.trees.of(span.end))),
  )
  const read = await readChainFolder(context.draftFolder)
  const plan = {
    ...read,
    chain: { ...read.chain, settings: { ...read.chain.settings, checkTimeoutMs: testRunner.limitMs } },
  }
  const { project, start } = await openChainFolder(plan, store)
  const { steps } = plan.chain
  await testRunner.pool.close()
  const options = { ...quietly(context.progress.options), roundLimitMs: testRunner.limitMs }
  const pool = new Pool(
    context.options.jobs,
    async () => (await openGradingContext(project, store, start, options)).grader,
  )

  /** `scene` says which code is under which tests. A grading repeats a run to excuse a flaky test, which only matters for the reference. */
  const remembering = (grader: GradingContext, scene: unknown[], mayRepeat = true): GradingContext => {
    let count = 0
    const remembered = (suite: Suite): Suite => ({
      ...suite,
      run: (site, selection) =>
        context.cache.getOrCompute(
          [
            'proof',
            testRunner.key,
            scene,
            suite.name,
            suite.dir,
            mayRepeat ? [selection.all || selection.files, count++] : selection.tests,
          ],
          suiteRun,
          async () => {
            const run = await context.progress.timeRun('proof', () => suite.run(site, selection))
            return JSON.parse(
              JSON.stringify(run, (name, value) => (name === 'id' ? value.replaceAll(site.root, '.') : value)),
            )
          },
        ),
    })
    return { ...grader, suites: grader.suites.map(remembered) }
  }

  try {
    const trees = [start.tree]
    for (const step of steps)
      trees.push(
        await pool.use(({ sealed }) =>
          applyPatch(store, sealed.get(step.reference?.patch ?? '') ?? '', trees.at(-1) as string),
        ),
      )
    const { survey } = await pool.use((grader) => testStartTree(remembering(grader, ['survey', start.tree])))
    const proveStep = async (grader: GradingContext, step: Step, index: number): Promise<StepProof> => {
      const [base, tree] = trees.slice(index, index + 2) as [string, string]
      const at = (purpose: string) =>
        remembering(
          grader,
          [purpose, plan.folder.surface, base, tree, plan.folder.commits[step.id]],
          purpose === 'reference',
        )
      const idle = narrowed(at('nothing'), step, mined[index] as MinedStep, [...(runs[index]?.tests.values() ?? [])])
      const { verdict: noWork } = await gradeWithoutHistory(idle, { step, startResults: survey, base, tree: base })
      const { verdict: reference } = await gradeWithoutHistory(at('reference'), {
        step,
        startResults: survey,
        base,
        tree,
      })
      onStep()
      return { step: mined[index] as MinedStep, reference, noWork }
    }
    return await Promise.all(steps.map((step, index) => pool.use((grader) => proveStep(grader, step, index))))
  } finally {
    await pool.close()
  }
}

/** Leaves out what cannot change whether a step's own tests fail. `order` is how the whole suite ran on its reference. */
function narrowed(grader: GradingContext, step: Step, { own }: MinedStep, order: TestRef[]): GradingContext {
  const files = testFilesOf(step)
  const isOwn = ({ id }: TestRef) => own.some((test) => test.id === id)
  const selectionFor = ({ name, canRun }: Suite, selection: TestSelection): TestSelection | undefined => {
    // Each file has a process of its own.
    if (/^(Vitest|Jest|node:test|cargo test)$/.test(name)) return { all: false, files: files.filter(canRun) }
    // Each package has.
    if (name === 'go test') {
      const folders = files.map(posix.dirname)
      const beside = order.map(({ file }) => file).filter((file) => folders.includes(posix.dirname(file)))
      return { all: false, files: [...new Set([...files, ...beside])].filter(canRun) }
    }
    // Every file is loaded, and any earlier test may leave behind just what a later one lacks.
    const tests = order.slice(0, order.findIndex(isOwn) + 1).map(({ id }) => id)
    return name === 'pytest' ? { ...selection, tests } : undefined
  }
  const narrow = (suite: Suite): Suite => ({
    ...suite,
    async run(site, selection) {
      const narrower = selectionFor(suite, selection)
      const run = narrower && (await suite.run(site, narrower))
      // One failure is proof enough. A pass says nothing of the step's later tests.
      const first = order.find(isOwn)?.id
      const isOpen =
        narrower?.tests &&
        run?.kind === 'ran' &&
        run.report.tests.some(({ id, outcome }) => id === first && outcome !== 'failed')
      return run && !isOpen ? run : suite.run(site, selection)
    },
  })
  return { ...grader, suites: grader.suites.map(narrow) }
}
