import type { SavedAnswer } from '../../../ask/index.js'
import { findRun, readRun } from '../../../run/index.js'
import { clip, oneLine } from '../../../support/index.js'

/** An outcome on one line, for a message. */
export function briefOutcome(outcome: string): string {
  return outcome === '' ? 'no output' : clip(oneLine(outcome.replaceAll('\n', ' ↵ ')), 60)
}

/** Says what an answer has become in the plan. */
export function answerLine({ step, command, outcomes }: SavedAnswer): string {
  if (outcomes.length === 0) return oneLine(`Your words are now a part of step ${step}'s request. They are no check.`)
  return oneLine(`Step ${step} now checks: ${briefOutcome(command)} → ${outcomes.map(briefOutcome).join(' or ')}`)
}

/** Names the run, unless `resume` would find it anyway. */
export async function resumeCommand(run: string): Promise<string> {
  const latest = await findRun(process.cwd()).catch(() => undefined)
  return latest?.endsWith(`/${run}`) ? 'tieoff resume' : `tieoff resume ${run}`
}

/** Begins a sentence that says what the resume is for. A live run keeps to the plan that it began with. */
export async function resumeAdvice(run: string): Promise<string> {
  const { isLive } = readRun(await findRun(process.cwd(), run))
  const lead = isLive ? 'The run that is under way does not see this change. Once it has ended, run' : 'Run'
  return `${lead} \`${await resumeCommand(run)}\``
}
