import { isGraded, readBenchmark, readStudy, type StepHistory, type StepRow, type Study } from '../../measures/index.js'
import type { Store } from '../../store/index.js'
import { realPath } from '../../support/index.js'
import { lockResultsFolder, openResultsStore } from '../results-folder.js'

/** A benchmark that has been taken for an experiment. */
export interface FinishedBenchmark<Taken> extends Study {
  folder: string
  store: Store
  taken: Taken[]
}

/** Runs an experiment on what `take` picks from each graded step of the finished attempts, with the folder locked. */
export async function withFinishedBenchmark<Taken, Result>(
  path: string,
  take: (row: StepRow, step: StepHistory) => Taken[],
  experiment: (finished: FinishedBenchmark<Taken>) => Promise<Result>,
): Promise<Result> {
  readBenchmark(path)
  const folder = realPath(path)
  const lock = lockResultsFolder(folder)
  try {
    const taken: Taken[] = []
    const study = readStudy(folder, (rows, { steps }) => {
      for (const [index, step] of steps.entries()) {
        const row = rows[index]
        if (row?.finished && isGraded(row)) taken.push(...take(row, step))
      }
    })
    return await experiment({ ...study, folder, store: openResultsStore(folder), taken })
  } finally {
    lock.release()
  }
}
