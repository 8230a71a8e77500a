import { defaultJobs, runWorker } from '../../../bench/index.js'
import type { Progress, RecordedProgress } from '../../../engine/index.js'
import { clip, oneLine, plainText } from '../../../support/index.js'
import { type SandboxOption, sandboxChoiceOf } from '../../flags/agent.js'
import { type ServerFlags, temporalServerOf } from '../../flags/temporal.js'
import { attemptName } from '../../terminal/bench-progress.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { withProgress } from '../../terminal/progress.js'

export interface WorkerFlags extends OutputOptions, ServerFlags, SandboxOption {
  temporal: string
  jobs?: number
}

export async function worker(flags: WorkerFlags): Promise<void> {
  const { jobs = defaultJobs() } = flags
  let rounds = 0
  await withProgress(({ signal }, view) => {
    const onProgress = (progress: Progress) => {
      const name = progress.attempt ? attemptName(progress.attempt) : ''
      if (progress.type === 'warning') view.warnOnce(progress.message)
      if (progress.type !== 'recorded') return
      const line = describeEvent(progress)
      if (progress.event.type === 'round-ended') rounds++
      if (line) view.print([`${name}: ${clip(oneLine(plainText(line)), 300)}`])
      view.show('Worker', `rounds played: ${rounds}`)
    }
    view.show('Worker', 'starting')
    return runWorker(temporalServerOf(flags.temporal, flags), {
      ...sandboxChoiceOf(flags),
      jobs,
      signal,
      onProgress,
      onReady({ address, queue }) {
        view.print([`Ready for steps from the queue "${queue}" at ${address}, ${jobs} at a time. Ctrl-C stops.`])
        view.show('Worker', 'waiting for steps')
      },
    })
  })
  printResult(flags, { rounds }, () => `Stopped. Rounds played here: ${rounds}.`)
}

function describeEvent({ event }: RecordedProgress): string | undefined {
  if (event.type === 'round-started') return `step ${event.step}, round ${event.round}`
  if (event.type === 'graded') return `step ${event.step} ${event.verdict.failures.length > 0 ? 'failed' : 'passed'}`
  if (event.type === 'limited') return `waiting: ${event.message}`
  return event.type === 'halted' && !event.stopped ? event.message : undefined
}
