import { findPlan } from '../../../project/index.js'
import { startRun } from '../../../run/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { runUnattended } from './night.js'

export async function run(
  path: string | undefined,
  options: RunOptions & { from?: string },
  agentArgs: string[],
): Promise<number> {
  const { root, plan } = await findPlan(process.cwd(), path)
  return runUnattended(options, (watcher) =>
    startRun(root, plan, { ...flagsOf(options, agentArgs), from: options.from }, watcher),
  )
}
