import { findPlan } from '../engine/project.js'
import { startRun } from '../engine/run.js'
import { runUnattended } from './night.js'
import { flagsOf, type RunOptions } from './run-options.js'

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
