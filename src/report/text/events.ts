import type { RecordedProgress, RoundReason, Status } from '../../engine/index.js'
import { condenseFailures } from '../../grading/index.js'
import type { EventOf } from '../../store/index.js'
import { clip, count, formatDuration, oneLine } from '../../support/index.js'
import { describeProbes } from '../model/behaviour/overview.js'
import { summarizeProbes } from '../model/behaviour/step-behaviour.js'
import { describeRefusal } from '../model/refused-decisions.js'
import { nameSteps } from '../model/step-names.js'
import { claimGist, editsNoun } from '../model/wording.js'
import { failureLines, paint, statusMark, type TextStyle } from './style.js'
import { labelledLines, wholeLines } from './wrap.js'

const endings: Record<string, string> = {
  'timed-out': 'The round reached its time limit, and was ended.',
  silent: 'The agent fell silent, and was ended.',
  hung: 'The agent had finished but did not exit, and was ended.',
  'over-budget': 'The budget is spent, so the round was ended.',
  'context-overflow': 'The agent ran out of context.',
  crashed: 'The agent exited with an error.',
}

const roundReasons: Record<RoundReason, string> = {
  answer: 'with your answer',
  rejection: 'with your reason for rejecting it',
  conflict: 'to settle a conflict',
  'new-request': 'with the new request',
}

/** The lines that an event adds to a run's progress. */
export function eventLines({ event, step }: RecordedProgress, style: TextStyle): string[] {
  const { colors, width } = style
  const line = (text: string) => clip(oneLine(text), width - 2)
  switch (event.type) {
    case 'round-started': {
      const repair = event.feedback === 'named' && 'with the failures named'
      const purpose = step?.roundReason ? roundReasons[step.roundReason] : repair
      const laterRound = `round ${event.round}${purpose ? `, ${purpose}` : ''}`
      return [colors.bold(line(`Step ${event.step}: ${event.round === 1 ? step?.title : laterRound}`))]
    }
    case 'round-ended':
      return roundEndLines(event, style)
    case 'limited':
      return [`  ${paint('waiting', line(`Waiting ${formatDuration(event.waitMs)}: ${event.message}`), style)}`]
    case 'round-abandoned':
      return [`Step ${event.step}: the round was cut short${event.ref ? `; its work is saved as ${event.ref}` : ''}`]
    case 'approved':
    case 'rejected':
    case 'answered':
      return [line(`Step ${event.step}: ${event.type} by you`)]
    case 'decision-refused':
      return wholeLines(oneLine(describeRefusal(event.step, event)), '', style)
    case 'mended':
      return [`Step ${event.step}: taking your edits from its opened checkout`]
    case 'reapplied': {
      if (event.tree === event.base && event.conflicts.length === 0) return []
      const conflicts = event.conflicts.length > 0 ? `, with conflicts in ${event.conflicts.join(', ')}` : ''
      return [line(`Step ${event.step}: reapplied to the latest work that has passed${conflicts}`)]
    }
    case 'graded':
      return verdictLines(event, step, style)
    case 'examined':
      return event.problem ? [`  ${line(event.problem)}`] : []
    case 'compared': {
      const tally = describeProbes(summarizeProbes(event.results, { id: event.step, request: '' }))
      const text = [tally, event.problem].filter(Boolean).join('. ')
      // A resume compares finished steps, with no line above to name them.
      return text ? wholeLines(clip(oneLine(`Step ${event.step}: ${text}`), 2 * width), '  ', style) : []
    }
    case 'kept': {
      const status = step?.status ?? 'failed'
      return [statusLine(status, `Step ${event.step}: ${status}`, style)]
    }
    case 'kept-provisionally': {
      // A step that waits was announced with its verdict, and every resume keeps the provisional ones anew.
      if (step?.status !== 'provisional' || step.isGradedEarlier) return []
      const text = `Step ${event.step}: provisional, rests on ${nameSteps(step.restsOn ?? [])}`
      return [statusLine('provisional', line(text), style)]
    }
    case 'skipped':
      return [
        statusLine('merged', `Step ${event.step}: merged before this run`, style),
        ...event.verdict.notes.flatMap((note) => wholeLines(note, '  ', style)),
      ]
    default:
      return []
  }
}

function statusLine(status: Status, text: string, style: TextStyle): string {
  return `${statusMark(status, style)} ${paint(status, text, style)}`
}

function roundEndLines(event: EventOf<'round-ended'>, style: TextStyle): string[] {
  const { step, ending, question, assumptions = [] } = event
  const gist = question === undefined && claimGist(event)
  const brief = [endings[ending], gist && `The agent says: ${gist}`]
  const lines = [
    ...brief.flatMap((text) => (text ? `  ${clip(text, style.width - 2)}` : [])),
    ...assumptions.flatMap((text) => labelledLines('The agent assumed', text, '  ', style)),
  ]
  if (question === undefined) return lines
  const asks = labelledLines('The agent asks', question, '  ', style)
  return [...lines, ...asks, statusLine('waiting', `Step ${step} waits for an answer`, style)]
}

function verdictLines(event: EventOf<'graded'>, step: RecordedProgress['step'], style: TextStyle): string[] {
  const { needsApproval, failures } = event.verdict
  if (failures.length === 0) {
    const purpose = needsApproval ? ` to approve its ${editsNoun(needsApproval.changes ?? [])}` : ''
    const waits = statusLine('waiting', `Step ${event.step} waits for a person${purpose}`, style)
    return step?.status === 'waiting' ? [waits] : []
  }
  const lead = step?.isClaimedDone ? 'Not done' : `Step ${event.step}`
  const fate = step?.status === 'failed' ? '; the step is set aside' : ''
  const headline = statusLine('failed', `${lead}: ${count(condenseFailures(failures).length, 'failure')}${fate}`, style)
  return [headline, ...failureLines(failures, style, 3, 3)]
}
