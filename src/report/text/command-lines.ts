import type { RunCommands, SuggestedCommand } from '../model/commands.js'
import { commandsToFinish, commandsToLookCloser, isAgentsTurn } from '../model/next-commands.js'
import type { Summary } from '../model/summary.js'
import type { TextStyle } from './style.js'

/** Commands with their notes as shell comments, so that a whole line can be pasted. */
export function commandLines(commands: SuggestedCommand[], { colors, width }: TextStyle): string[] {
  const column = Math.max(0, ...commands.map(({ command, note }) => (note ? command.length : 0)))
  const isAligned = commands.every(({ note }) => column + note.length + 6 <= width)
  return commands.map(({ command, note }) => {
    if (!note) return `  ${colors.bold(command)}`
    const gap = ' '.repeat(isAligned ? column - command.length : 0)
    return `  ${colors.bold(command)}${gap}  ${colors.dim(`# ${note}`)}`
  })
}

/** The end of a summary: what a person can type now. */
export function nextCommandLines(summary: Summary, commands: RunCommands, style: TextStyle): string[] {
  const { steps, running } = summary
  const isWaiting = steps.some(({ status }) => status === 'waiting')
  if (running && !summary.takesDecisions) return isWaiting ? ['You can approve and answer once the run has ended.'] : []
  const section = (lead: string, some: SuggestedCommand[]) =>
    some.length > 0 ? [lead, ...commandLines(some, style)] : []
  const due = isAgentsTurn(summary) && steps.find(({ status }) => status === 'pending')
  return [
    ...(due ? [`Step ${due.id} is not verified yet. It is graded when the agent stops, or submits it.`] : []),
    ...section('To look closer at any step, or to say no:', commandsToLookCloser(summary, commands)),
    ...section('Next:', commandsToFinish(summary, commands)),
  ]
}
