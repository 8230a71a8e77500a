import { clip, oneLine, someOf } from '../../support/index.js'
import type { StepSummary } from './summary.js'

/** What to say of a failure that a repair left exactly as it was. */
export function suspectCheckText({ id, doubted, history }: StepSummary): string | undefined {
  const [first] = doubted
  // A repair that crashed says nothing about the check.
  if (!first || history.at(-1)?.ending === 'crashed') return undefined
  const mend =
    first.step === id ? 'mend it' : `name it in the Replaces cell of step ${id}, where the request outdates it`
  return `Step ${id}: ${clip(oneLine(first.test), 60)} failed the same way after the repair, so the check itself may be wrong. If so, ${mend}; \`tieoff resume\` then regrades the saved work.`
}

/** What a person should know of a run, though it stopped nothing. */
export function cautions(steps: StepSummary[]): string[] {
  const accepted = steps.filter(({ commit }) => commit !== null)
  const listed = (label: string, items: string[]) =>
    items.length > 0 ? [`${label}: ${someOf([...new Set(items)], 8)}`] : []
  const notes = steps.flatMap(({ id, notes }) => notes.map((note) => `Step ${id}: ${oneLine(note)}`))
  const edited = accepted.flatMap(({ id, editedTests }) => editedTests.map((path) => `${path} (step ${id})`))
  const flaky = steps.flatMap((step) => step.flaky)
  const leftOut = (isStored: boolean) =>
    steps.flatMap((step) =>
      step.leftOut.flatMap((file) => (file.isStored === isStored ? `${file.path} (step ${step.id})` : [])),
    )
  return [
    ...listed('Existing tests that the agent changed', edited),
    ...listed('Excused as flaky', flaky),
    ...listed('Ignored, and so not delivered (`tieoff open STEP` has them)', leftOut(true)),
    ...listed("Ignored, and kept only in the run's workspace", leftOut(false)),
    ...notes.slice(0, 2),
    ...steps.flatMap((step) => suspectCheckText(step) ?? []).slice(0, 1),
  ]
}
