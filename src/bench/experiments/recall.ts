import type { ProgressOptions } from '../../engine/index.js'
import { keyOf, listGroups, type Recall, recallPath, type StepHistory, type StepRow } from '../../measures/index.js'
import type { BenchmarkChain, Store, TreeId } from '../../store/index.js'
import { InputError, Interrupted, writeJson } from '../../support/index.js'
import { withFinishedBenchmark } from './finished-benchmark.js'
import { countRecalled, readChange, referenceBlocks } from './recall-blocks.js'

/** A step's first round: later ones may have been told what the tests expect. */
interface FirstTry {
  row: StepRow
  request: string
  base: TreeId
  tree: TreeId
}

/** The memorisation probe: compares what the agents wrote with what the developers did, and writes `recall.json`. */
export function probeRecall(path: string, { onProgress, signal }: ProgressOptions): Promise<void> {
  return withFinishedBenchmark(path, firstTries, async ({ folder, benchmark, store, selected: tries }) => {
    const chains = new Map(benchmark.chains.map((chain) => [chain.id, chain]))
    const steps = listGroups(tries, ({ row }) => keyOf(row.chain, row.step))
    const recall: Recall = { format: 1, steps: [] }
    for (const [index, same] of steps.entries()) {
      if (signal?.aborted) throw new Interrupted()
      onProgress?.({ type: 'doing', activity: `comparing step ${index + 1} of ${steps.length}` })
      recall.steps.push(...(await probeStep(store, chains.get(same[0].row.chain), same)))
    }
    if (recall.steps.length === 0) {
      throw new InputError(
        `${folder} has no finished attempt at a chain with reference solutions. Benchmark a mined chain.`,
      )
    }
    writeJson(recallPath(folder), recall)
  })
}

function firstTries(row: StepRow, { request, gradings }: StepHistory): FirstTry[] {
  return gradings.slice(0, 1).map(({ base, tree }) => ({ row, request, base, tree }))
}

async function probeStep(store: Store, chain: BenchmarkChain | undefined, tries: [FirstTry, ...FirstTry[]]) {
  const [{ row, request }] = tries
  const earlier = chain?.steps?.[row.position - 2]
  const before = earlier === undefined ? chain?.start?.tree : chain?.references?.[earlier]
  const after = chain?.references?.[row.step]
  if (!before || !after) return []
  const blocks = referenceBlocks(await readChange(store, before, after), request)
  const steps: Recall['steps'] = []
  for (const same of listGroups(tries, ({ base, tree }) => keyOf(base, tree))) {
    const [{ base, tree }] = same
    const written = blocks.length > 0 ? (await readChange(store, base, tree)).after : ''
    const counts = { referenceBlocks: blocks.length, recalledBlocks: countRecalled(blocks, written) }
    steps.push(...same.map(({ row: { attemptId, step } }) => ({ attemptId, step, ...counts })))
  }
  return steps
}
