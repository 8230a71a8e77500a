import { findRun, readRun } from '../engine/runs.js'
import { maskRun } from '../report/mask.js'
import { styleFor } from '../report/style.js'
import { summarize } from '../report/summary.js'
import { summaryText } from '../report/summary-text.js'
import { exitCodes, type OutputOptions, printResult } from './output.js'

export async function status(id: string | undefined, options: OutputOptions): Promise<number> {
  const summary = summarize(maskRun(readRun(await findRun(process.cwd(), id))))
  printResult(options, summary, () => summaryText(summary, styleFor(process.stdout)))
  return exitCodes[summary.outcome]
}
