import type { SavedAnswer } from '../../../ask/index.js'
import { findRun } from '../../../run/index.js'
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
