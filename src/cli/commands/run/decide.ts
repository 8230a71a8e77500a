import { stateOfStep } from '../../../engine/index.js'
import { summarizeMasked } from '../../../report/index.js'
import { approveStep, findRun, rejectStep } from '../../../run/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'

type Options = OutputOptions & { run?: string }

export async function approve(step: string, options: Options): Promise<number> {
  const run = await approveStep(await findRun(process.cwd(), options.run), step)
  const edits = stateOfStep(run.state, step).work?.by === 'person' ? ', with your edits' : ''
  const text = `Step ${step} is approved${edits}. Run \`tieoff resume\` to put it on the branch and go on.`
  printResult(options, summarizeMasked(run), () => text)
  return exitCodes.passed
}

export async function reject(step: string, options: Options & { reason: string }): Promise<number> {
  const run = await rejectStep(await findRun(process.cwd(), options.run), step, options.reason)
  const text = `Step ${step} is rejected. Run \`tieoff resume\` to give the agent your reason.`
  printResult(options, summarizeMasked(run), () => text)
  return exitCodes.passed
}
