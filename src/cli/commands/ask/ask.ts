import { askPlan, summarizeAsking } from '../../../ask/index.js'
import { findPlan } from '../../../project/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { exitCodes, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

export async function ask(
  path: string | undefined,
  options: RunOptions & { jobs?: number },
  agentArgs: string[],
): Promise<number> {
  const { root, plan } = await findPlan(process.cwd(), path)
  const flags = { ...flagsOf(options, agentArgs), jobs: options.jobs }
  const asked = await withQuietProgress((progress) => askPlan(root, plan, flags, progress))
  const result = summarizeAsking(asked)
  printResult(options, result, () => JSON.stringify(result, null, 2))
  if (asked.open.length > 0) return exitCodes.waiting
  return asked.unexamined.length > 0 ? exitCodes.error : exitCodes.passed
}
