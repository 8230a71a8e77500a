import { type OutlineStep, suiteOwner } from '../../../store/index.js'
import { clip, clipMiddle, clipStart, count, oneLine } from '../../../support/index.js'
import { type AttemptState, isKept, type KeptWork, type StepState, stateOfStep } from '../../state.js'
import { hasChangedNothing, type Status, stepStatuses } from '../../status.js'
import { quote } from '../quote.js'
import { briefWording as wording } from '../wording.js'

const shortestQuote = 200
const mostAnswers = 3
const mostMissing = 10
// A shorter line of feedback, such as a number, would match ordinary words.
const shortestFeedback = 8

/**
 * The steps whose work is in the tree, in about `room` characters. Each may take a share of the room that the later ones
 * leave, so the latest is the fullest. With `since`, only those that had a round after that event.
 */
export function doneStepsText(state: AttemptState, room: number, since?: number): string | undefined {
  const isNew = ({ step }: KeptWork) =>
    since === undefined || (stateOfStep(state, step).rounds.at(-1)?.sequence ?? 0) > since
  const steps = state.kept.filter(isNew)
  const entries: string[] = []
  let left = room
  for (const kept of steps.toReversed()) {
    const entry = describeDoneStep(state, kept, Math.max(Math.floor(left / 5), shortestQuote))
    if (entry.length > left && entries.length > 0) break
    entries.unshift(entry)
    left -= entry.length
  }
  if (entries.length === 0) return undefined
  const omitted = steps.length - entries.length
  const note = omitted > 0 ? ` For ${count(omitted, 'older request')}, see \`git log\`.` : ''
  return [wording.done, wording.doneLead + note, ...entries].join('\n\n')
}

function describeDoneStep(state: AttemptState, kept: KeptWork, limit: number): string {
  const step = state.launch.outline.steps.find(({ id }) => id === kept.step)
  const stepState = stateOfStep(state, kept.step)
  const answers = stepState.answers.slice(-mostAnswers)
  const share = Math.floor(limit / Math.max(answers.length, 1))
  const half = Math.floor(limit / 2)
  const [first, last] = closingMessages(stepState, step)
  const closing = last
    ? { 'Its first closing message': clipMiddle(first ?? '', half), 'Its last': clipMiddle(last, half) }
    : { 'Its closing message': clipMiddle(first ?? '', limit) }
  const quotations: [label: string, text: string][] = [
    [`Step ${kept.step} (${describeStanding(kept)})`, clip(step?.request ?? '', limit)],
    ...answers.flatMap(({ question, answer }): [string, string][] => [
      ['It asked', clipStart(question, Math.floor(share / 2))],
      ['A person answered', clip(answer, share)],
    ]),
    ...Object.entries(closing),
  ]
  return quotations.flatMap(([label, text]) => (text ? `${label}:\n${quote(text)}` : [])).join('\n\n')
}

function describeStanding({ status, isProvisional }: KeptWork): string {
  if (status === 'merged') return 'done, and merged before this run'
  if (status === 'failed') return 'in the tree, though it did not pass'
  return isProvisional ? 'done, and provisional until a person approves' : 'done'
}

/** The first says what was built, and the last often only what was repaired. A repair may have quoted a sealed check. */
function closingMessages({ rounds, gradings }: StepState, step: OutlineStep | undefined): string[] {
  const closing = rounds.filter(({ question }) => question === undefined)
  const messages = [...closing.slice(0, 1), ...closing.slice(1).slice(-1)].map(({ claim, sequence }) => {
    const seen = gradings.filter((grading) => grading.sequence < sequence).flatMap(({ verdict }) => verdict.failures)
    const failures = seen.filter((failure) => failure.step !== suiteOwner)
    const names = failures.flatMap(({ test }) => test.split(/ > |::/))
    const lines = failures.flatMap(({ message }) => message.split('\n')).map((line) => line.trim())
    const checks = failures.length > 0 ? (step?.checks ?? []).map(({ name }) => name) : []
    const feedback = [...names, ...checks, ...lines.filter((line) => line.length >= shortestFeedback)].filter(Boolean)
    const ownLines = claim.split('\n').filter((line) => !feedback.some((piece) => line.includes(piece)))
    return ownLines.join('\n').trim()
  })
  return [...new Set(messages)].filter(Boolean)
}

const whyMissing: Partial<Record<Status, string>> = {
  failed: 'failed',
  waiting: 'waits for a person',
  blocked: 'is blocked',
}

/** The steps before this one in the plan whose work is not in the tree. Of too many, those that it comes after stay. */
export function missingStepsText(state: AttemptState, id: string): string | undefined {
  const statuses = stepStatuses(state)
  const position = statuses.findIndex(({ step }) => step.id === id)
  const after = statuses[position]?.step.after ?? []
  const missing = statuses
    .slice(0, position)
    .filter(({ step, status }) => !isKept(state, step.id) && !(status === 'waiting' && hasChangedNothing(state, step)))
  const byWeight = missing.toSorted((a, b) => Number(after.includes(a.step.id)) - Number(after.includes(b.step.id)))
  const shown = byWeight.slice(-mostMissing)
  if (shown.length === 0) return undefined
  const entries = shown.map(({ step, status }) => {
    const request = clip(oneLine(step.request), shortestQuote)
    return `Step ${step.id} ${whyMissing[status] ?? 'is not done yet'}:\n${quote(request)}`
  })
  const note = missing.length > shown.length ? ` That goes for ${missing.length - shown.length} more as well.` : ''
  return [wording.missing, wording.missingLead + note, ...entries].join('\n\n')
}
