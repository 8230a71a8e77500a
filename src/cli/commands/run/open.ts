import { findRun, openStep } from '../../../run/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withProgress } from '../../terminal/with-progress.js'

export async function open(step: string, options: OutputOptions & { run?: string }): Promise<number> {
  const folder = await findRun(process.cwd(), options.run)
  const path = await withProgress((progress) => openStep(folder, step, progress), { quiet: true })
  // Only the path goes to stdout, for `cd "$(tieoff open 2)"`.
  process.stderr.write(
    `Step ${step}'s work is in the folder below, as uncommitted changes. \`tieoff resume\` grades any edits that you make there.\n`,
  )
  printResult(options, { path }, () => path)
  return exitCodes.passed
}
