import { requestWithoutAnswers } from '../../plan/index.js'
import type { ChangeSummary, OutlineStep } from '../../store/index.js'
import { CannotRunError, oneLine, plainText } from '../../support/index.js'
import { describeDependency } from '../change/dependencies.js'
import { type AttemptState, type StepState, stateOfStep } from '../state.js'
import { findClosingMessage, mayQuoteSealedCheck } from './closing-message.js'
import { ticketOfId, writeSubject } from './subject.js'
import { formatTrailer, trailerOf, withoutMarkers } from './trailer.js'

const mostDependencies = 20

/**
 * The message of a step's commit. It must come out the same each time, so that making the commit again gives the same one.
 * Its texts come from the journal, which has masked their secrets.
 */
export function writeCommitMessage(state: AttemptState, id: string, change: ChangeSummary): string {
  const step = findOutlineStep(state, id)
  const stepState = stateOfStep(state, id)
  const paths = change.files.map(({ path }) => path)
  // Answers may be added once the work is committed.
  const request = plainText(requestWithoutAnswers(step.request)).trim()
  const subject = writeSubject({ id, request }, paths, state.started.commitStyle)
  const isRequestInSubject = subject.toLowerCase().endsWith(request.toLowerCase().replace(/\.$/, ''))
  const ticket = ticketOfId(id)
  const closingMessage = findClosingMessage(stepState)
  const paragraphs = [
    subject,
    !isRequestInSubject && request,
    ...listAnswers(stepState),
    closingMessage && `The agent's summary:\n${closingMessage}`,
    listDependencies(change),
  ]
  const keys = { ...step.keys, checks: stepState.work?.firstChecksKey ?? step.keys.checks }
  const trailers = [
    ticket && !`${subject}\n${request}`.includes(ticket) && `Refs: ${ticket}`,
    formatTrailer(trailerOf(state.launch.outline, { ...step, keys })),
  ]
  return `${joinParagraphs(paragraphs)}\n\n${trailers.filter(Boolean).join('\n')}`
}

/** The message of work that is saved under a ref. It has no trailer, so merging it by hand does not finish the step. */
export function writeUnacceptedMessage(state: AttemptState, id: string, why: string): string {
  // The round that was cut short may be that of a step which has left the plan since.
  const request = state.launch.outline.steps.find((step) => step.id === id)?.request ?? ''
  return joinParagraphs([`Work on step ${oneLine(id)}`, requestWithoutAnswers(request).trim(), `Not accepted: ${why}.`])
}

function listAnswers(step: StepState): string[] {
  return step.answers.map(({ question, answer }) => {
    const askedAt = step.rounds.findLast((round) => round.question === question)?.sequence ?? 0
    if (mayQuoteSealedCheck(step, askedAt)) return `Answer to the agent's question: ${answer.trim()}`
    return `Question: ${question.trim()}\nAnswer: ${answer.trim()}`
  })
}

function listDependencies({ dependencies }: ChangeSummary): string | undefined {
  if (dependencies.length === 0) return undefined
  const lines = dependencies.map((each) => oneLine(`- ${describeDependency(each)} (${each.manifest})`))
  const more = lines.length > mostDependencies ? [`- and ${lines.length - mostDependencies} more`] : []
  return ['Dependencies:', ...lines.slice(0, mostDependencies), ...more].join('\n')
}

/** Git takes a line of three dashes for the end of the message, and would not see the trailer after it. */
function joinParagraphs(paragraphs: (string | false | undefined)[]): string {
  return withoutMarkers(plainText(paragraphs.filter(Boolean).join('\n\n'))).replace(/^---(?=\s|$)/gm, ' ---')
}

function findOutlineStep({ launch }: AttemptState, id: string): OutlineStep {
  const step = launch.outline.steps.find((each) => each.id === id)
  if (!step) throw new CannotRunError(`Step ${id} is no longer in the plan.`)
  return step
}
