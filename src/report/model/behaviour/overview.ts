// What a person should see of a run's probes and open questions, and the count of the rest.

import { clip, count, oneLine, someOf } from '../../../support/index.js'
import type { RunCommands } from '../commands.js'
import { mayDecide } from '../next-commands.js'
import { capitalize, nameSteps } from '../step-names.js'
import type { StepSummary } from '../step-summary.js'
import type { Summary } from '../summary.js'
import { changeCard, type InputCard, questionCard } from './cards.js'
import { overviewQuestions } from './open-questions.js'
import { type BehaviourChange, type StepBehaviour, summarizeProbes } from './step-behaviour.js'
import { isSurprising, surprises } from './surprise.js'

export interface BehaviourOverview {
  /** The surprising changes of the whole run, the most surprising first. */
  changes: InputCard[]
  /** Sentences that count what has no card. Code spans in them are code. */
  notes: string[]
  questions: InputCard[]
  questionNotes: string[]
}

const mostNotesOfKind = 3

export function overviewBehaviour(
  summary: Summary,
  commands: RunCommands,
  most: { changes: number; questions: number },
): BehaviourOverview {
  const all = summary.voided ? [] : summary.steps
  // What such work changed is on no branch.
  const isSetAside = ({ status, awaitsRegrading }: StepSummary) =>
    status === 'failed' || status === 'blocked' || awaitsRegrading
  const steps = all.map((step) => (isSetAside(step) ? withoutResults(step) : step))
  const offered = mayDecide(summary) ? commands : undefined
  const surprising = steps
    .flatMap((step) => step.changes.filter(needsLook).map((change, place) => ({ step, change, place })))
    // Among changes of one kind, each step gets a turn before any has a second.
    .sort((a, b) => surprises.indexOf(a.change.surprise) - surprises.indexOf(b.change.surprise) || a.place - b.place)
  const unshown = surprising.slice(most.changes)
  const withUnshown = steps.filter((step) => unshown.some((entry) => entry.step === step))
  const more = `Not shown: ${count(unshown.length, 'more change')} worth a look, in ${nameSteps(withUnshown, steps)}.`
  const questions = overviewQuestions(steps, commands, most.questions)
  return {
    changes: surprising.slice(0, most.changes).map(({ step, change }) => changeCard(step.id, change, offered)),
    notes: [...(unshown.length > 0 ? [more] : []), ...tallyNotes(steps, commands), ...probeNotes(steps)],
    questions: questions.shown.map(({ step, question }) => questionCard(step.id, question, offered)),
    questionNotes: questions.notes,
  }
}

function withoutResults(step: StepSummary): StepSummary {
  const examinerQuestions = step.examinerQuestions.map((question) => ({ ...question, gives: null }))
  return { ...step, ...summarizeProbes([], step), examinerQuestions }
}

const needsLook = (change: BehaviourChange) => isSurprising(change) && !change.isAnswered

function tallyNotes(steps: StepSummary[], commands: RunCommands): string[] {
  const probed = steps.filter(({ probes, changes }) => probes.ran + changes.length > 0)
  if (probed.length === 0) return []
  const sum = (amountOf: (step: StepSummary) => number) => probed.reduce((total, step) => total + amountOf(step), 0)
  const changes = probed.flatMap((step) => step.changes)
  const unseen = changes.filter(({ isAnswered }) => !isAnswered)
  const parts = [
    [unseen.filter(isSurprising).length, 'changed in a way worth a look'],
    [unseen.filter(({ surprise }) => surprise === 'expected').length, 'changed as expected'],
    [unseen.filter(({ surprise }) => surprise === 'now-works').length, 'began to work'],
    [changes.length - unseen.length, 'changed and got your answer'],
    [sum(({ probes }) => probes.unchanged), 'did not change'],
  ] as const
  const counts = parts.flatMap(([amount, what]) => (amount > 0 ? `${amount} ${what}` : []))
  const changed = probed.filter((step) => step.changes.length > 0)
  const example = changed.length === 1 ? changed[0]?.id : undefined
  const whole = `\`${commands.forStep('diff', example ?? 'STEP')}\` shows every change whole.`
  const tally = `Probes of ${nameSteps(probed, steps)}: ${counts.join(', ') || 'none gave a steady result'}.`
  return [changed.length > 0 ? `${tally} ${whole}` : tally]
}

/** What would otherwise be taken for "nothing changed". */
function probeNotes(steps: StepSummary[]): string[] {
  const named = (some: StepSummary[]) => nameSteps(some, steps)
  const total = (some: StepSummary[], listOf: (step: StepSummary) => unknown[]) => some.flatMap(listOf).length
  const idle = steps.filter(({ probes }) => probes.expectedToChange.length > 0)
  const unsteady = steps.filter(({ probes }) => probes.unsteady.length > 0)
  const problems = [...new Set(steps.flatMap(({ probes }) => probes.problem ?? []))].map((problem) => {
    const some = steps.filter(({ probes }) => probes.problem === problem)
    return `${capitalize(named(some))}: ${clip(oneLine(problem), 300)}`
  })
  const moreProblems = problems.length - mostNotesOfKind
  return [
    idle.length > 0 &&
      `Expected to change, and did not: ${count(
        total(idle, ({ probes }) => probes.expectedToChange),
        'probe',
      )} of ${named(idle)}.`,
    unsteady.length > 0 &&
      `No whole, steady result: ${count(
        total(unsteady, ({ probes }) => probes.unsteady),
        'probe',
      )} of ${named(unsteady)}.`,
    ...problems.slice(0, mostNotesOfKind),
    moreProblems > 0 && `And ${count(moreProblems, 'more problem')} with probes.`,
  ].flatMap((note) => note || [])
}

/** One step's probes in a few words, with no input or outcome, or nothing if it had none. */
export function describeProbes({ changes, probes }: Pick<StepBehaviour, 'changes' | 'probes'>): string {
  const earlier = changes.flatMap(({ probeOf }) => probeOf ?? [])
  const own = changes.length - earlier.length
  const broken = changes.filter(({ surprise }) => surprise === 'now-fails').length
  const unexpected = changes.filter(({ surprise }) => surprise === 'unexpected').length
  const owners = [...new Set(earlier)]
  return [
    probes.ran > 0 && `${own} of ${count(probes.ran, 'probe')} changed`,
    earlier.length > 0 &&
      `changed ${count(earlier.length, 'probe')} of step${owners.length > 1 ? 's' : ''} ${someOf(owners, 3)}`,
    broken > 0 && `${broken} now ${broken === 1 ? 'fails' : 'fail'}`,
    unexpected > 0 && `${unexpected} unexpected`,
    probes.unsteady.length > 0 && `${probes.unsteady.length} unsteady`,
  ]
    .filter(Boolean)
    .join('; ')
}

/** The probes of one step that are not among its changes, and still need a word. */
export function probeRemarks({ probes }: StepBehaviour): { label: string; text: string }[] {
  return [
    ...probes.expectedToChange.map((text) => ({ label: 'Expected to change, and did not', text })),
    ...probes.unsteady.map(({ command, reason }) => ({
      label: 'No whole, steady result',
      text: `${command}\n(it ${reason})`,
    })),
    ...(probes.problem === null ? [] : [{ label: 'Problem with the probes', text: probes.problem }]),
  ]
}
