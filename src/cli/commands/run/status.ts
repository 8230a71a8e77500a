import { styleFor, summarizeMasked, summaryText } from '../../../report/index.js'
import { findRun, readRun } from '../../../run/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

export async function status(id: string | undefined, options: OutputOptions): Promise<number> {
  const summary = summarizeMasked(readRun(await findRun(process.cwd(), id)))
  printResult(options, summary, () => summaryText(summary, styleFor(process.stdout), id !== undefined))
  return exitCodes[summary.outcome]
}
