import type { RunCommands, SuggestedCommand } from './commands.js'
import { nameSteps } from './step-names.js'
import type { StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'

export function mayDecide({ takesDecisions }: Summary): boolean {
  return takesDecisions
}

/** Whether the run goes on only when the agent in the user's own session stops or submits. */
export function isAgentsTurn({ attended, outcome, steps }: Summary): boolean {
  return attended && outcome === 'waiting' && steps.every(({ status }) => status !== 'waiting')
}

/** The shortest way to finish, in the order in which to type it. */
export function commandsToFinish(summary: Summary, commands: RunCommands): SuggestedCommand[] {
  if (!mayDecide(summary)) return []
  const { steps, outcome } = summary
  const undecided = steps.filter(({ waitsFor, isDecisionStored }) => waitsFor && !isDecisionStored)
  const answers = undecided
    .filter(({ waitsFor }) => waitsFor === 'answer')
    .map(({ id }) => ({ command: commands.forStep('answer', id), note: '' }))
  const decisions = [...answers, ...approvals(undecided, summary, commands)]
  if (summary.running) return decisions
  const mayResume = (outcome !== 'passed' || steps.some(({ hasNewAnswers }) => hasNewAnswers)) && !isAgentsTurn(summary)
  const resume = mayResume ? [{ command: commands.forRun('resume'), note: resumeNote(summary) }] : []
  return [...decisions, ...resume, ...taking(summary, commands)]
}

function approvals(undecided: StepSummary[], { steps }: Summary, commands: RunCommands): SuggestedCommand[] {
  const byName = ({ id }: StepSummary, note: string) => ({ command: commands.forStep('approve', id), note })
  const waitingFor = (...reasons: StepSummary['waitsFor'][]) =>
    undecided.filter(({ waitsFor }) => reasons.includes(waitsFor))
  const plain = waitingFor('edits', 'confirmation', 'review')
  const all = { command: commands.forRun('approve --all'), note: nameSteps(plain, steps) }
  return [
    ...(plain.length > 1 && !commands.namesWork ? [all] : plain.map((step) => byName(step, 'if you agree'))),
    // `--all` passes over these.
    ...waitingFor('conflict').map((step) => byName(step, 'to keep its side of the conflict')),
    ...waitingFor('rejection').map((step) => byName(step, 'if you take your rejection back')),
  ]
}

function resumeNote({ attended, outcome, steps }: Summary): string {
  if (attended) return 'grade the checkout as it now stands'
  if (steps.some(({ hasNewAnswers }) => hasNewAnswers)) return 'grade the work by your new answers'
  const hasMoreToDo = outcome === 'error' || steps.some(({ status }) => status === 'waiting' || status === 'pending')
  return hasMoreToDo ? 'go on from here' : 'once you have mended or rejected what failed'
}

function taking({ take, attended, steps }: Summary, commands: RunCommands): SuggestedCommand[] {
  const willHaveWork = steps.some(({ status, decision }) => status === 'waiting' || decision === 'approved')
  if (attended || (take.length === 0 && !willHaveWork)) return []
  return [{ command: commands.forRun('take'), note: 'bring the accepted work onto your branch' }]
}

/** What else a person can do with a step that waits, shown once for the first of them. */
export function commandsToLookCloser(summary: Summary, commands: RunCommands): SuggestedCommand[] {
  const step = summary.steps.find(
    ({ waitsFor, isDecisionStored }) =>
      !isDecisionStored && waitsFor && waitsFor !== 'answer' && waitsFor !== 'confirmation',
  )
  if (!step || !mayDecide(summary)) return []
  const open = { command: commands.forStep('open', step.id), note: 'try it, or edit it' }
  return [
    { command: commands.forRun('review'), note: 'read and decide it all on one page' },
    { command: commands.forStep('diff', step.id), note: 'its whole change' },
    ...(summary.attended || summary.running ? [] : [open]),
    { command: commands.forStep('reject', step.id), note: 'send it back' },
  ]
}
