import { resumeRun } from '../engine/run.js'
import { findRun } from '../engine/runs.js'
import { runUnattended } from './night.js'
import { flagsOf, type RunOptions } from './run-options.js'

export async function resume(id: string | undefined, options: RunOptions, agentArgs: string[]): Promise<number> {
  const folder = await findRun(process.cwd(), id)
  return runUnattended(options, (watcher) => resumeRun(folder, flagsOf(options, agentArgs), watcher))
}
