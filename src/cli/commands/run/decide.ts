import { stateOfStep } from '../../../engine/index.js'
import { RunCommands, summarizeMasked } from '../../../report/index.js'
import { answerStep, approveSteps, findRun, openStep, type Run, rejectStep } from '../../../run/index.js'
import { InputError, plainText } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

type Options = OutputOptions & { run?: string; seen?: string }

const soon = ({ state }: Run) =>
  state.limited
    ? 'The run is waiting for a rate limit. Once the round that it interrupted has ended, it'
    : 'The run goes on, and after its current round or grading it'

export async function approve(steps: string[], options: Options & { all?: boolean }): Promise<void> {
  if (options.all && steps.length > 0) throw new InputError('Name the steps to approve, or give --all, but not both.')
  const run = await approveSteps(await findRun(process.cwd(), options.run), options.all ? 'all' : steps, options.seen)
  const { approved, passedOver, state } = run
  const next = run.isLive
    ? `${soon(run)} puts the work on the branch.`
    : 'Run `tieoff resume` to put the work on the branch and go on.'
  const lines = [
    ...approved.map(
      (id) => `Step ${id} is approved${stateOfStep(state, id).work?.by === 'person' ? ', with your edits' : ''}.`,
    ),
    ...passedOver.map(({ advice }) => advice),
    approved.length > 0 ? next : 'Nothing was approved, since no step waits for just that.',
  ]
  printDecision(options, run, lines.join('\n'))
}

export async function answerAgent(step: string, options: Options & { text: string }): Promise<void> {
  const run = await answerStep(await findRun(process.cwd(), options.run), step, options.text, options.seen)
  const text = `Step ${step} is answered. ${whenAgentGets(run, 'answer')}`
  printDecision(options, run, text)
}

export async function reject(step: string, options: Options & { reason: string }): Promise<void> {
  const run = await rejectStep(await findRun(process.cwd(), options.run), step, options.reason, options.seen)
  const text = `Step ${step} is rejected. ${whenAgentGets(run, 'reason')}`
  printDecision(options, run, text)
}

function whenAgentGets(run: Run, what: string): string {
  return run.isLive
    ? `${soon(run)} gives the agent your ${what}.`
    : `Run \`tieoff resume\` to give the agent your ${what}.`
}

/** If the run was named, so is it in the commands that the message suggests. */
function printDecision(options: Options, run: Run, message: string): void {
  const summary = summarizeMasked(run)
  const commands = new RunCommands(summary, options.run !== undefined)
  printResult(options, summary, () => plainText(commands.inMessage(message)))
}

export async function open(step: string, options: Options): Promise<void> {
  const folder = await findRun(process.cwd(), options.run)
  const path = await withQuietProgress((progress) => openStep(folder, step, progress))
  const resume = options.run === undefined ? 'tieoff resume' : `tieoff resume ${options.run}`
  // Only the path goes to stdout, for `cd "$(tieoff open 2)"`.
  process.stderr.write(
    `Step ${step}'s work is in the folder below, as uncommitted changes. \`${resume}\` grades any edits that you make there.\n`,
  )
  printResult(options, { path }, () => path)
}
