import { maskRun } from '../../../report/model/mask.js'
import { summarize } from '../../../report/model/summary.js'
import { styleFor } from '../../../report/text/style.js'
import { summaryText } from '../../../report/text/summary.js'
import { findRun, readRun } from '../../../run/run-folder.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

export async function status(id: string | undefined, options: OutputOptions): Promise<number> {
  const summary = summarize(maskRun(readRun(await findRun(process.cwd(), id))))
  printResult(options, summary, () => summaryText(summary, styleFor(process.stdout)))
  return exitCodes[summary.outcome]
}
