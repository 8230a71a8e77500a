import type { ProgressOptions } from '../../engine/index.js'
import { ProgressView } from './progress-view.js'

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Shows progress while `work` runs. The first Ctrl-C asks it to stop, and the second ends tieoff at once. */
export async function withProgress<T>(
  work: (progress: ProgressOptions, view: ProgressView) => Promise<T>,
  { quiet = false } = {},
): Promise<T> {
  const view = new ProgressView(quiet)
  const controller = new AbortController()
  const onSignal = (signal: NodeJS.Signals) => {
    if (controller.signal.aborted && signal === 'SIGINT') {
      view.stop()
      process.exit(130)
    }
    view.print(['Stopping, and saving the work. Press Ctrl-C again to stop at once.'])
    controller.abort()
  }
  for (const signal of signals) process.on(signal, onSignal)
  try {
    return await work({ onProgress: view.onProgress, signal: controller.signal }, view)
  } finally {
    view.stop()
    for (const signal of signals) process.off(signal, onSignal)
  }
}
