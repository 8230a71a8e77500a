import type { RecordedProgress } from '../../engine/index.js'
import { clip, count, formatDuration, oneLine } from '../../support/index.js'
import { failureLines, paint, statusMark, type TextStyle } from './style.js'

const endings: Record<string, string> = {
  'timed-out': 'The round reached its time limit, and was ended.',
  silent: 'The agent fell silent, and was ended.',
  hung: 'The agent had finished but did not exit, and was ended.',
  'over-budget': 'The budget is spent, so the round was ended.',
  'context-overflow': 'The agent ran out of context.',
  crashed: 'The agent exited with an error.',
}

/** The lines that an event adds to a run's progress. */
export function eventLines({ event, step }: RecordedProgress, style: TextStyle): string[] {
  const { colors, width } = style
  const line = (text: string) => clip(oneLine(text), width - 2)
  switch (event.type) {
    case 'round-started': {
      const laterRound = `round ${event.round}${event.feedback === 'named' ? ', with the failures named' : ''}`
      return [colors.bold(line(`Step ${event.step}: ${event.round === 1 ? step?.title : laterRound}`))]
    }
    case 'round-ended':
      return [endings[event.ending], event.claim && `The agent says: ${event.claim}`].flatMap((text) =>
        text ? `  ${line(text)}` : [],
      )
    case 'limited':
      return [`  ${paint('waiting', line(`Waiting ${formatDuration(event.waitMs)}: ${event.message}`), style)}`]
    case 'round-abandoned':
      return [`Step ${event.step}: the round was cut short${event.ref ? `; its work is saved as ${event.ref}` : ''}`]
    case 'mended':
      return [`Step ${event.step}: taking your edits from its opened checkout`]
    case 'reapplied': {
      const conflicts = event.conflicts.length > 0 ? `, with conflicts in ${event.conflicts.join(', ')}` : ''
      return [line(`Step ${event.step}: reapplied to the latest accepted work${conflicts}`)]
    }
    case 'graded': {
      const { failures } = event.verdict
      const status = step?.status
      if (failures.length === 0)
        return status === 'waiting' ? [`${statusMark(status, style)} Step ${event.step} waits for a person`] : []
      const lead = `${step?.isClaimedDone ? 'Not done' : `Step ${event.step}`}: ${count(failures.length, 'failure')}${status === 'failed' ? '; the step is set aside' : ''}`
      return [`${statusMark('failed', style)} ${paint('failed', lead, style)}`, ...failureLines(failures, style, 3, 3)]
    }
    case 'kept': {
      const status = step?.status ?? 'failed'
      return [`${statusMark(status, style)} ${paint(status, `Step ${event.step}: ${status}`, style)}`]
    }
    default:
      return []
  }
}
