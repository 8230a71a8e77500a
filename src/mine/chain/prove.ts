import { applyPatch } from '../../engine/index.js'
import { type GradingContext, gradeWithoutHistory, testStartTree } from '../../grading/index.js'
import { readChainFolder, type Step, testFilesOf } from '../../plan/index.js'
import { openChainFolder, openGrading } from '../../project/index.js'
import type { Verdict } from '../../store/index.js'
import { wrapSuites } from '../../test-environment/index.js'
import { EnvironmentPool } from '../environment/pool.js'
import type { CommitRange } from '../steps/commit-range.js'
import type { MinedStep } from './build-steps.js'
import { cacheRuns, narrowRuns } from './proof-shortcuts.js'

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
  const pool = new EnvironmentPool(range.options.jobs, () => openGrading(project, store, start, options))
  try {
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
  } finally {
    await pool.close()
  }
}
