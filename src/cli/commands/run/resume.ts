import { findRun, resumeRun } from '../../../run/index.js'
import { flagsOf, type RunOptions } from '../../flags/run-options.js'
import { runUnattended } from './night.js'

export async function resume(id: string | undefined, options: RunOptions, agentArgs: string[]): Promise<number> {
  const folder = await findRun(process.cwd(), id)
  return runUnattended(options, (watcher) => resumeRun(folder, flagsOf(options, agentArgs), watcher))
}
