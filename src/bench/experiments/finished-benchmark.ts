import { isGraded, readBenchmark, readStudy, type StepHistory, type StepRow, type Study } from '../../measures/index.js'
import type { Store } from '../../store/index.js'
import { realPath } from '../../support/index.js'
import { lockResultsFolder, openResultsStore } from '../results-folder.js'

/** A benchmark that is locked for an experiment, and what the experiment has selected from its steps. */
export interface FinishedBenchmark<Selected> extends Study {
  folder: string
  store: Store
  selected: Selected[]
}

/** Runs an experiment on what `select` gives from each graded step of the finished attempts, with the folder locked. */
export async function withFinishedBenchmark<Selected, Result>(
  path: string,
  select: (row: StepRow, step: StepHistory) => Selected[],
  experiment: (finished: FinishedBenchmark<Selected>) => Promise<Result>,
): Promise<Result> {
  // Locking would make a benchmark in a folder that has none.
  readBenchmark(path)
  const folder = realPath(path)
  using _lock = lockResultsFolder(folder)
  const selected: Selected[] = []
  const study = readStudy(folder, (rows, { steps }) => {
    for (const [index, step] of steps.entries()) {
      const row = rows[index]
      if (row?.finished && isGraded(row)) selected.push(...select(row, step))
    }
  })
  return await experiment({ ...study, folder, store: openResultsStore(folder), selected })
}
