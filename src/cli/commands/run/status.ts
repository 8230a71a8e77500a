import { activityLines, readActivities, styleFor, summarizeMasked, summaryText } from '../../../report/index.js'
import { findRun, readRun } from '../../../run/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

export async function status(id: string | undefined, options: OutputOptions): Promise<number> {
  const run = readRun(await findRun(process.cwd(), id))
  const summary = summarizeMasked(run)
  const activities = readActivities(run)
  const blocks = () => [
    summaryText(summary, styleFor(process.stdout), id !== undefined),
    activityLines(activities).join('\n'),
  ]
  printResult(options, activities.length > 0 ? { ...summary, activities } : summary, () =>
    blocks().filter(Boolean).join('\n\n'),
  )
  return exitCodes[summary.outcome]
}
