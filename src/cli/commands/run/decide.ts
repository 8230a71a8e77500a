import { stateOfStep } from '../../../engine/index.js'
import { summarizeMasked } from '../../../report/index.js'
import { approveStep, findRun, openStep, rejectStep } from '../../../run/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

type Options = OutputOptions & { run?: string }

export async function approve(step: string, options: Options): Promise<void> {
  const run = await approveStep(await findRun(process.cwd(), options.run), step)
  const edits = stateOfStep(run.state, step).work?.by === 'person' ? ', with your edits' : ''
  const text = `Step ${step} is approved${edits}. Run \`tieoff resume\` to put it on the branch and go on.`
  printResult(options, summarizeMasked(run), () => text)
}

export async function reject(step: string, options: Options & { reason: string }): Promise<void> {
  const run = await rejectStep(await findRun(process.cwd(), options.run), step, options.reason)
  const text = `Step ${step} is rejected. Run \`tieoff resume\` to give the agent your reason.`
  printResult(options, summarizeMasked(run), () => text)
}

export async function open(step: string, options: Options): Promise<void> {
  const folder = await findRun(process.cwd(), options.run)
  const path = await withQuietProgress((progress) => openStep(folder, step, progress))
  // Only the path goes to stdout, for `cd "$(tieoff open 2)"`.
  process.stderr.write(
    `Step ${step}'s work is in the folder below, as uncommitted changes. \`tieoff resume\` grades any edits that you make there.\n`,
  )
  printResult(options, { path }, () => path)
}
