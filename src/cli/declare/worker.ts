import { withSandboxFlag } from '../flags/agent.js'
import { withServerFlags } from '../flags/temporal.js'
import { positive } from '../flags/values.js'
import type { Declaring } from './declaring.js'

export function declareWorker({ command, exit }: Declaring): void {
  const worker = command('worker', 'perform the steps of benchmarks that are run with --temporal')
    .requiredOption('--temporal <address>', 'the Temporal server, as HOST:PORT')
    .option('--jobs <n>', 'steps at a time (default: the cores, up to 4)', positive)
  withServerFlags(withSandboxFlag(worker)).action(async (options) =>
    exit((await import('../commands/measure/worker.js')).worker(options)),
  )
}
