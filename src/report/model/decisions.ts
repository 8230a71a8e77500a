// What needs a person, with its evidence. Every format draws this one model.

import { describeApproval, type Failure, nameOfEditKind } from '../../store/index.js'
import { clip, oneLine, someOf } from '../../support/index.js'
import { closingMessage, reasonForEdits } from './closing-message.js'
import type { RunCommands, SuggestedCommand } from './commands.js'
import { mayDecide } from './next-commands.js'
import { capitalize, nameSteps } from './step-names.js'
import type { EditsSummary, StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'

export type DecisionPart =
  /** A sentence of tieoff's or of the plan's, in which code spans are code. */
  | { kind: 'sentence'; text: string }
  /** The agent's or a person's own words. No format may shorten them. */
  | { kind: 'quote'; label: string; text: string }
  /** Edits of one kind to one file. `lines` begin with `+` or `-`. */
  | { kind: 'edit'; label: string; where: string; lines: string[] }
  | { kind: 'failures'; failures: Failure[] }

/** A step that has failed or waits. */
export interface Decision {
  step: StepSummary
  /** `Step 2 failed`, or `Step 2 waits for you`. */
  heading: string
  /** The first line of the request. */
  title: string
  parts: DecisionPart[]
  /** Which steps it holds up, if any. */
  consequence: string
  commands: SuggestedCommand[]
}

const messageRoom = 600

export function listDecisions(summary: Summary, commands: RunCommands): Decision[] {
  const stopped = summary.steps.filter(({ status }) => status === 'failed' || status === 'waiting')
  return stopped.map((step) => ({
    step,
    heading: `Step ${oneLine(step.id)} ${step.status === 'failed' ? 'failed' : 'waits for you'}`,
    title: clip(oneLine(step.request.split('\n')[0] ?? ''), 200),
    parts: decisionParts(step, summary, commands),
    consequence: describeConsequence(step, summary.steps),
    commands: mayDecide(summary) ? commandsFor(step, summary, commands) : [],
  }))
}

export function decisionParts(step: StepSummary, summary: Summary, commands: RunCommands): DecisionPart[] {
  return step.status === 'failed' ? failedParts(step, summary, commands) : waitingParts(step)
}

const sentences = (...texts: (string | false | null | undefined)[]): DecisionPart[] =>
  texts.flatMap((text) => (text ? { kind: 'sentence' as const, text } : []))

const quoted = (label: string, text: string): DecisionPart[] => (text ? [{ kind: 'quote', label, text }] : [])

function failedParts({ failures, advice, refs, restsOn }: StepSummary, { steps }: Summary, commands: RunCommands) {
  const saved = refs.at(-1)
  return [
    { kind: 'failures' as const, failures },
    ...sentences(
      advice && commands.inMessage(advice),
      restsOn.length > 0 && `It was tried on the unapproved work of ${nameSteps(restsOn, steps)}.`,
      saved && `Its work is saved as ${saved}`,
    ),
  ]
}

function waitingParts(step: StepSummary): DecisionPart[] {
  const { question, needsApproval, tasks, waitsFor } = step
  if (question !== null) return quoted('The agent asks', question)
  const asked = sentences(...tasks)
  if (needsApproval) {
    const reason = quoted('The agent says', reasonForEdits(step, messageRoom))
    return [
      ...(reason.length > 0 ? reason : sentences('The agent gave no reason.')),
      ...editParts(needsApproval),
      ...asked,
    ]
  }
  if (waitsFor !== 'confirmation' && waitsFor !== 'rejection') return asked
  const said = quoted('The agent says', closingMessage(step, 2 * messageRoom))
  return [...(said.length > 0 ? said : sentences('The agent said nothing.')), ...asked]
}

/** The edits that wait for approval, each kind apart from the others. */
function editParts(edits: EditsSummary): DecisionPart[] {
  if (edits.changes.length > 0)
    return edits.changes.map(({ kind, path, tests, diff }) => ({
      kind: 'edit',
      label: nameOfEditKind(kind),
      where: [path, someOf(tests, 3)].filter(Boolean).join(': '),
      lines: changedLines(diff),
    }))
  // An older journal has only the diff.
  const files = edits.diff.split(/^(?=diff --git )/m).filter((file) => file.trim() !== '')
  const fileParts = files.map((file): DecisionPart => {
    const where = /^diff --git "?a\/.*?"? "?b\/(.*?)"?$/m.exec(file)?.[1] ?? someOf(edits.paths, 3)
    return { kind: 'edit', label: 'Edited', where, lines: changedLines(file) }
  })
  return [...sentences(describeApproval(edits)), ...fileParts]
}

function changedLines(diff: string): string[] {
  const hunks = diff.slice(Math.max(diff.search(/^@@/m), 0))
  return hunks.split('\n').filter((line) => line.startsWith('+') || line.startsWith('-'))
}

export function heldUpBy({ id }: StepSummary, steps: StepSummary[]): Record<'blocked' | 'resting', StepSummary[]> {
  return {
    blocked: steps.filter(({ blockedBy }) => blockedBy === id),
    resting: steps.filter(({ restsOn, pendingCommit }) => pendingCommit !== null && restsOn.includes(id)),
  }
}

export function describeConsequence(step: StepSummary, steps: StepSummary[]): string {
  const { blocked, resting } = heldUpBy(step, steps)
  const blocks = blocked.length > 0 && `It blocks ${nameSteps(blocked, steps)}.`
  const rests =
    resting.length > 0 && `${capitalize(nameSteps(resting, steps))} ${resting.length === 1 ? 'rests' : 'rest'} on it.`
  return [blocks, rests].filter(Boolean).join(' ')
}

function commandsFor({ id, status, waitsFor }: StepSummary, { attended }: Summary, commands: RunCommands) {
  const suggest = (verb: Parameters<RunCommands['forStep']>[0], note: string) => ({
    command: commands.forStep(verb, id),
    note,
  })
  const open = (note: string) => (attended ? [] : [suggest('open', note)])
  if (status === 'failed')
    return [
      suggest('diff', 'see its work'),
      ...open('mend it by hand'),
      suggest('reject', 'or let the agent try again'),
    ]
  if (waitsFor === 'answer') return [suggest('answer', '')]
  if (waitsFor === 'confirmation')
    return [suggest('approve', 'confirm that'), suggest('reject', 'if there is work to do')]
  if (waitsFor === 'conflict') return [suggest('approve', 'keep its side'), ...open('or settle it by hand')]
  return [suggest('approve', '')]
}

/** The questions that a person has answered, and what the agent assumed, whatever became of the step. */
export function statementsOf({ answers, assumptions }: StepSummary): { label: string; text: string }[] {
  return [
    ...answers.flatMap(({ question, answer }) => [
      { label: 'The agent asked', text: question },
      { label: 'The answer was', text: answer },
    ]),
    ...assumptions.map((text) => ({ label: 'The agent assumed', text })),
  ]
}
